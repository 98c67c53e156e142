import numpy as np
import pytest
from support import add_noise, build_task_operator, draw_uniform

import pnp
from pnp.config.registry import TASKS


@pytest.mark.parametrize("task", TASKS.list_names())
@pytest.mark.parametrize("intensity", [0, 0.4])
def test_constant_image_needs_no_iteration(task, intensity):
    op, x = build_task_operator(task, (17, 19)), np.full((17, 19, 3), intensity)
    result = pnp.restore(op(x), op, "l2")
    assert result.history == []
    np.testing.assert_allclose(result.image, x, atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "has_weights"),
    [*((task, False) for task in ("denoise", "inpaint", "deblur", "superres", "demosaic")), ("deblur", True)],
)
def test_tiled_result_equals_untiled(task, has_weights, camera, monkeypatch):
    gray = camera[60:316:2, 150:406:2]
    x = np.dstack([gray, gray.T, gray[::-1]])[:125, :111]
    op = build_task_operator(task, x.shape[:2])
    y = add_noise(op(x), 0.02)
    noise = {"name": "gaussian", "sigma": 0.01 + 0.03 * draw_uniform(*y.shape) if has_weights else 0.02}
    untiled = pnp.restore(y, op, "l2", noise=noise, scale=1).image
    monkeypatch.setattr("pnp.solving.tiling.MAX_TILE_SIZE", 64)
    tiled = pnp.restore(y, op, "l2", noise=noise, scale=1)
    assert tiled.history[-1]["tile"] == 3
    np.testing.assert_allclose(tiled.image, untiled, atol=5e-3)
