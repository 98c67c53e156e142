import numpy as np
import pytest
from support import add_noise, build_task_operator, compute_psnr

import pnp


@pytest.mark.slow
@pytest.mark.parametrize(("task", "sigma"), [("spc", 0), ("inpaint", 0), ("denoise", 0.1), ("deblur", 0.01)])
def test_order_matches_true_psnr(camera, task, sigma):
    x = camera[60:252:2, 150:342:2]
    op = build_task_operator(task, x.shape)
    rows = pnp.rank(add_noise(op(x), sigma), op, ["l2", "cnn", "tv"], sigma=sigma)
    true_psnrs = [compute_psnr(row.image, x) for row in rows]
    assert true_psnrs[0] == max(true_psnrs)
    assert true_psnrs[2] < true_psnrs[1] + 0.3
    assert rows[0].gap == 0
    assert 0 < rows[2].gap_standard_error < rows[2].gap
    if task in ("spc", "denoise"):
        np.testing.assert_allclose([row.psnr for row in rows], true_psnrs, atol=1)
    else:
        assert rows[0].psnr is None


@pytest.mark.slow
def test_auto_method_restores_with_first_ranked(photo):
    y, op = add_noise(photo, 0.1), pnp.Identity(photo.shape)
    best, result = pnp.rank(y, op)[0], pnp.restore(y, op, "auto")
    assert result.method == best.method
    np.testing.assert_array_equal(result.image, best.image)
