import numpy as np
import pytest
import scipy.ndimage
import skimage.data
from noise_support import GRAY_IMAGE, denoise_image, draw_point_sources
from support import compute_psnr

import pnp


def denoise_with_anscombe(y, gain, sigma):
    """Return the network's estimate from the stabilized counts, through the asymptotically unbiased inverse."""
    stabilized = 2 * np.sqrt(np.maximum(y / gain + 3 / 8 + (sigma / gain) ** 2, 0))
    peak = stabilized.max()
    mean = peak * pnp.prior("cnn").denoise(stabilized / peak, 1 / peak)
    return gain * (mean**2 / 4 - 1 / 8 - (sigma / gain) ** 2)


@pytest.mark.slow
@pytest.mark.parametrize("peak", [1, 3, 30, "point_sources"])
def test_estimated_gain_matches_oracle_anscombe(rng, peak):
    x, gain, sigma = (
        (draw_point_sources(rng, 2.5), 0.01, 0.005) if peak == "point_sources" else (GRAY_IMAGE, 1 / peak, 0)
    )
    y = gain * rng.poisson(x / gain) + sigma * rng.standard_normal(x.shape)
    result = denoise_image(y)
    assert result.noise.name == "poisson"
    assert result.noise.gain == pytest.approx(gain, rel=0.15)
    assert compute_psnr(result.image, x) > compute_psnr(denoise_with_anscombe(y, gain, sigma), x) - 0.5


@pytest.fixture
def offset_counts(rng):
    return 100 + 2.5 * rng.poisson(60 * GRAY_IMAGE) + 4 * rng.standard_normal(GRAY_IMAGE.shape)


def test_gain_and_dark_level_are_estimated(offset_counts):
    noise = denoise_image(offset_counts, "l2", noise={"name": "poisson", "sigma": 4}).noise
    assert (noise.gain, noise.dark) == pytest.approx((2.5, 100), rel=0.1)


@pytest.mark.slow
def test_blind_result_matches_known_dark_level(offset_counts):
    blind = denoise_image(offset_counts).image
    oracle = denoise_image(offset_counts, noise={"name": "poisson", "gain": 2.5, "sigma": 4, "dark": 100}).image
    assert compute_psnr((blind - 100) / 150, GRAY_IMAGE) > compute_psnr((oracle - 100) / 150, GRAY_IMAGE) - 0.2


@pytest.mark.parametrize("noise_name", ["gaussian", "poisson"])
def test_scattered_texture_is_distinguished_from_counts(rng, noise_name):
    x = scipy.ndimage.gaussian_filter(skimage.data.grass()[:160, :160] / 255 * np.linspace(0.1, 1, 160), 0.8)
    op = pnp.Mask(rng.random(x.shape) < 0.3)
    y = op(rng.poisson(20 * x) if noise_name == "poisson" else x)
    assert pnp.restore(y, op, "l2").noise.name == noise_name
