"""The tuned methods on operators that tuning never used."""

import numpy as np
import pytest
from scipy import ndimage
from support import add_noise, compute_psnr, draw_uniform

import pnp
from pnp.operators.blur_kernels import BLUR_KERNELS

pytestmark = pytest.mark.slow


def measure_psnr(x, op, method, sigma):
    return compute_psnr(pnp.restore(add_noise(op(x), sigma), op, method, sigma=sigma).image, x)


def test_psnr_increases_as_noise_decreases(camera):
    x = camera[100:164, 200:264]
    op = pnp.Blur(x.shape, BLUR_KERNELS["gaussian"](16, None))
    scores = [measure_psnr(x, op, "cnn", sigma) for sigma in (0.01, 0.001, 0)]
    assert scores == sorted(scores)
    assert scores[-1] > measure_psnr(x, op, "tv", 0)


def test_quantization_counts_as_noise_in_deblurring(camera):
    x = camera[100:164, 200:264]
    op = pnp.Blur(x.shape, BLUR_KERNELS["gaussian"](16, None))
    result = pnp.restore(np.round(255 * op(x)) / 255, op, sigma=0)
    assert result.sigma == pytest.approx(1 / 255 / 12**0.5, rel=0.01)
    assert compute_psnr(result.image, x) > measure_psnr(x, op, "cnn", 0.01)


def test_cnn_beats_tv_on_lensless_camera(camera):
    x = np.pad(camera[100:196:4, 200:296:4], 20)
    op = pnp.Blur(x.shape, ndimage.gaussian_filter(np.pad(1.0 * (draw_uniform(48, 48) < 0.05), 8), 0.7))
    y = add_noise(op(x), 0.001 * op(x).max())
    assert compute_psnr(pnp.restore(y, op).image, x) > compute_psnr(pnp.restore(y, op, "tv").image, x) > 35


def test_cnn_beats_tv_on_mild_blur_with_strong_noise(camera):
    x = camera[100:164, 200:264]
    op = pnp.Blur(x.shape, BLUR_KERNELS["shake"](5, np.random.default_rng(0)))
    assert measure_psnr(x, op, "cnn", 0.15) > measure_psnr(x, op, "tv", 0.15)


def test_cnn_beats_l2_on_structured_patterns(camera):
    x = camera[80:208:2, 180:308:2]
    op = pnp.SinglePixel(x.shape, 0.3, patterns="hadamard", order="cake")
    assert measure_psnr(x, op, "cnn", 0) > measure_psnr(x, op, "l2", 0) + 2


@pytest.mark.parametrize("method", ["l2", "tv", "lp", "wavelet"])
def test_demosaicing_beats_initial_estimate(color_photo, method):
    initial, restored = pnp.compare(color_photo, "demosaic", ["guess", method], sigma=0.02)["psnr"]
    assert restored > initial
