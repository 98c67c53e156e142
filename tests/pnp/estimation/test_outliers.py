import numpy as np
import pytest
import scipy.ndimage
from noise_support import GRAY_IMAGE, denoise_image, draw_point_sources
from support import add_noise, compute_psnr

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("fraction", "sigma"), [(0.05, 0), (0.05, 0.03), (0.3, 0)])
def test_salt_and_pepper_is_counted_and_imputed(rng, fraction, sigma):
    x = GRAY_IMAGE[:64, 64:]
    is_outlier = rng.random(x.shape) < fraction
    y = np.where(is_outlier, rng.random(x.shape) < 0.5, add_noise(x, sigma))
    result = denoise_image(y)
    assert result.noise.name == "impulse"
    assert result.untrusted.wrong == pytest.approx(is_outlier.sum(), rel=0.08)
    assert compute_psnr(result.image, x) > compute_psnr(scipy.ndimage.median_filter(y, 3), x) + 4


def test_random_valued_impulses_are_imputed(rng):
    x = GRAY_IMAGE
    y = np.where(rng.random(x.shape) < 0.05, rng.random(x.shape), x)
    assert compute_psnr(denoise_image(y, "tv").image, x) > compute_psnr(scipy.ndimage.median_filter(y, 3), x) + 3


@pytest.mark.parametrize("width", [0.7, 1.5])
def test_point_sources_are_not_outliers(rng, width):
    x = draw_point_sources(rng, width)
    result = denoise_image(add_noise(x, 0.01))
    assert not result.untrusted.wrong
    assert compute_psnr(result.image, x) > 43
