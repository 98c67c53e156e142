import numpy as np
import pytest
from skimage.transform import iradon, radon
from support import compute_psnr

import pnp

ANGLES = np.linspace(0, 180, 24, endpoint=False) + 1.5


@pytest.mark.parametrize("dtype", [pytest.param(np.float32, marks=pytest.mark.slow), np.float64])
def test_matches_scikit_image(photo, dtype):
    expected = radon(photo, ANGLES, circle=False)
    actual = pnp.Radon(photo.shape, ANGLES)(photo.astype(dtype))
    assert np.linalg.norm(actual - expected) < 0.005 * np.linalg.norm(expected)


@pytest.mark.slow
def test_initial_estimate_is_filtered_back_projection(photo):
    x = photo[:44, :44]
    op = pnp.Radon(x.shape, ANGLES)
    expected = iradon(op(x), ANGLES, filter_name="hann", circle=False)
    assert compute_psnr(op.guess(op.parse_measurements(op(x)))[0, 0], expected) > 35


@pytest.mark.slow
def test_fbp_method_is_a_baseline(photo):
    x = photo[:44, :44]
    psnr = pnp.compare(x, pnp.Radon(x.shape, ANGLES), ["fbp", "l2"])["psnr"]
    expected = iradon(radon(x, ANGLES, circle=False), ANGLES, filter_name="hann", circle=False)
    assert psnr[0] == pytest.approx(compute_psnr(expected.clip(0, 1), x), abs=0.5) and psnr[1] > psnr[0]


def test_anisotropic_pixels_are_rejected():
    with pytest.raises(pnp.InputError, match="only square pixels"):
        pnp.Radon(pnp.Space((4, 4), spacing=(1, 2)), ANGLES)
