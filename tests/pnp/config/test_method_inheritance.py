"""Methods that derive from another through `base`."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest
from support import add_noise, build_task_operator

import pnp
from pnp.config.plans import build_plan
from pnp.config.registry import METHODS, TASKS

BASE_METHODS = [{"base": "tv"}, {"prior": "tv"}, {"base": "tv", "solver": "irls"}, {"base": "l2+hqs"}]
NESTED_METHOD = {"base": {"base": "tv", "strength": 2}, "strength": 3, "tasks": {"deblur": {"strength": 5}}}


def restore_crop(photo, task, method, **options):
    x = np.dstack([photo, photo[::-1], 1 - photo])[:20, :22]
    op = build_task_operator(task, x.shape[:2])
    return pnp.restore(add_noise(op(x), 0.03), op, method, sigma=0.03, **options).image


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS.builtin_names)
@pytest.mark.parametrize("base", BASE_METHODS)
def test_strength_multiplies_base_strength(photo, task, base):
    restore_with = partial(restore_crop, photo, task, solver={"iterations": 10})
    unscaled, doubled = restore_with(base), restore_with(base, strength=2)
    np.testing.assert_array_equal(restore_with(base | {"strength": 1}), unscaled)
    np.testing.assert_allclose(restore_with(base | {"strength": 2}), doubled, atol=1e-6)
    assert not np.array_equal(doubled, unscaled)


def test_strengths_multiply_along_base_chain():
    tuned_strength = METHODS["tv"]["tasks"]["random"]["strength"]
    assert build_plan(NESTED_METHOD, "random").strength == pytest.approx(6 * tuned_strength)


def test_task_strength_overrides_method_strength():
    tuned_strength = METHODS["tv"]["tasks"]["deblur"]["strength"]
    assert build_plan(NESTED_METHOD, "deblur").strength == pytest.approx(10 * tuned_strength)


@pytest.mark.slow
def test_tuning_derived_method_preserves_other_tasks(cli, photo):
    Path("half.yaml").write_text("base: tv\nstrength: 0.5\n")
    cli("tune", "methods=[half.yaml]", "task=inpaint", "data=photos", "data.crop=24", "budget=2")
    for task in ("denoise", "deblur"):
        tuned, original = restore_crop(photo, task, "tuned/half.yaml"), restore_crop(photo, task, "half.yaml")
        np.testing.assert_array_equal(tuned, original)


@pytest.mark.slow
@pytest.mark.parametrize("key", ["base", "start"])
def test_cyclic_method_is_rejected(cli, key):
    Path("a.yaml").write_text(f"prior: tv\n{key}: a.yaml\n")
    assert f"back to itself through `{key}`" in cli.refused("compare", "methods=[a.yaml]")
