import numpy as np
import pytest
import skimage.data
from noise_support import COLOR_IMAGE, GRAY_IMAGE, denoise_image, draw_correlated_noise
from support import add_noise

from pnp.estimation.noise_network import BAND_EDGES
from pnp.estimation.noise_sample import build_noise_sample
from pnp.estimation.noise_spectrum import MEDIAN, predict_noise
from pnp.noise.gaussian import Gaussian


@pytest.fixture(params=["white", "correlated", "counts"])
def noisy_image(request, rng):
    if request.param == "counts":
        return rng.normal(rng.poisson(50 * GRAY_IMAGE), 1) / 50
    if request.param == "correlated":
        return GRAY_IMAGE + draw_correlated_noise(rng, GRAY_IMAGE.shape, 0.03)
    return add_noise(COLOR_IMAGE[:64, :64], 0.04)


@pytest.mark.parametrize(("gain", "offset"), [(4095, 100), (1e-6, 0), (3, -7)])
def test_estimate_is_equivariant_under_gain_and_offset(noisy_image, gain, offset):
    expected, result = (denoise_image(y, "l2") for y in (noisy_image, gain * noisy_image + offset))
    assert result.noise.name == expected.noise.name
    assert result.sigma == pytest.approx(gain * expected.sigma, rel=2e-3)
    assert result.noise.sigma_interval == pytest.approx(gain * np.array(expected.noise.sigma_interval), rel=2e-3)


def test_estimate_is_continuous_in_the_data(noisy_image):
    expected_sigma = denoise_image(noisy_image, "l2").sigma
    assert denoise_image(add_noise(noisy_image, 1e-5), "l2").sigma == pytest.approx(expected_sigma, rel=0.02)


def test_interval_contains_the_true_sigma_and_is_informative(rng):
    images = [getattr(skimage.data, name)()[100:196, 100:196] / 255 for name in ("camera", "coins", "coffee", "brick")]
    ratios = np.array(
        [
            np.divide(denoise_image(rng.normal(image, sigma), "l2").noise.sigma_interval, sigma)
            for image in images
            for sigma in (0.03, 0.06, 0.1)
        ]
    )
    assert np.mean((ratios[:, 0] < 1) & (ratios[:, 1] > 1)) > 0.8
    assert np.median(ratios[:, 1] / ratios[:, 0]) < 1.5


def test_impulse_noise_has_the_interval_of_its_inliers(rng):
    noise = denoise_image(np.where(rng.random(GRAY_IMAGE.shape) < 0.02, 2, add_noise(GRAY_IMAGE, 0.05)), "l2").noise
    assert noise.name == "impulse"
    assert noise.sigma_interval[0] < 0.05 < noise.sigma_interval[1]


def test_stated_noise_has_no_interval():
    assert denoise_image(add_noise(GRAY_IMAGE, 0.05), "l2", sigma=0.05).noise.sigma_interval is None


def test_interval_does_not_affect_equality():
    noise = denoise_image(add_noise(GRAY_IMAGE, 0.05), "l2").noise
    assert noise.sigma_interval and noise == Gaussian(noise.sigma)


def test_predicted_spectrum_matches_the_periodogram_of_the_noise(rng):
    noise = draw_correlated_noise(rng, GRAY_IMAGE.shape, 0.04)
    planes = (GRAY_IMAGE + noise)[None]
    sample = build_noise_sample(planes, planes, np.ones(planes.shape, bool), 1)
    frequencies = np.hypot(*np.meshgrid(*[np.fft.fftfreq(128)] * 2))
    power = np.abs(np.fft.fft2(noise, norm="ortho")) ** 2
    expected = [
        power[(frequencies < BAND_EDGES[n]) & (frequencies >= BAND_EDGES[n + 1])].mean() ** 0.5 for n in (1, 2, 3)
    ]
    np.testing.assert_allclose(sample.scale * predict_noise(sample).sigmas[MEDIAN, 0, 1:4], expected, rtol=0.25)


@pytest.mark.parametrize("padding", [0.0, np.nan])
def test_padding_does_not_change_the_estimate(padding):
    y = np.pad(add_noise(GRAY_IMAGE, 0.05), 40, constant_values=padding)
    assert denoise_image(y, "l2", solver={"iterations": 1}).sigma == pytest.approx(0.05, rel=0.1)
