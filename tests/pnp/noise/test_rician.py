import numpy as np
import pytest
import torch
from noise_support import GRAY_IMAGE, VOLUME, VolumeBlur, compute_rmse, denoise_image
from scipy import stats

import pnp
from pnp.noise.rician import Rician

SIGMA = 0.08
IS_OBJECT = np.hypot(*np.ogrid[-32:32, -32:32]) < 22
IMAGE = GRAY_IMAGE[::2, ::2] * IS_OBJECT
IS_BACKGROUND = np.hypot(*np.ogrid[-32:32, -32:32]) > 27


def draw_magnitude(clean):
    return stats.rice.rvs(clean / SIGMA, scale=SIGMA, random_state=0)


@pytest.mark.parametrize("snr", [0, 0.52, 1, 2.5, 8, 25])
def test_distribution_matches_scipy(snr, rng):
    noise, expected = Rician(SIGMA), stats.rice(snr, scale=SIGMA)
    clean = torch.full((5000,), snr * SIGMA, dtype=torch.float64)
    assert float(noise.compute_mean(clean)[0]) == pytest.approx(expected.mean(), rel=1e-3)
    assert float(noise.variance(clean)[0]) == pytest.approx(expected.var(), rel=2e-3)
    assert float(noise.invert_mean(noise.compute_mean(clean))[0]) == pytest.approx(snr * SIGMA, abs=1e-6)
    assert stats.kstest(noise.draw(clean, rng), expected.cdf).pvalue > 0.01


@pytest.mark.parametrize("snr", [0, 0.52, 1, 2.5, 8, 50])
def test_stabilizer_has_unit_variance_and_an_unbiased_inverse(snr):
    y = torch.from_numpy(stats.rice.ppf((np.arange(4000) + 0.5) / 4000, snr, scale=SIGMA))
    stabilizer = Rician(SIGMA).curve(y)
    assert float(stabilizer.forward(y).std()) == pytest.approx(1, abs=0.065)
    assert float(stabilizer.inverse(stabilizer.forward(y).mean())) == pytest.approx(snr * SIGMA, abs=0.03 * SIGMA)


@pytest.mark.parametrize(("image", "tolerance"), [(IMAGE, 0.03), (GRAY_IMAGE + 0.2, 0.1)], ids=["background", "none"])
def test_sigma_is_estimated(image, tolerance):
    assert denoise_image(draw_magnitude(image), "l2", noise="rician").noise.sigma == pytest.approx(SIGMA, rel=tolerance)


@pytest.mark.parametrize(
    ("op", "fidelity"),
    [
        (pnp.Identity(IMAGE.shape), None),
        (pnp.Identity(IMAGE.shape), "huber"),
        (pnp.Blur(IMAGE.shape, np.ones((3, 3))), None),
        (pnp.Mask(np.random.default_rng(0).random(IMAGE.shape) < 0.8), None),
    ],
)
def test_restoration_removes_the_bias_of_the_background(op, fidelity):
    noise = {"name": "rician", "sigma": SIGMA, "fidelity": fidelity}
    image = pnp.restore(draw_magnitude(op(IMAGE).clip(0)), op, "tv", noise=noise).image
    assert abs(image[IS_BACKGROUND].mean()) < stats.rayleigh.mean(scale=SIGMA) / 3
    assert compute_rmse(image, IMAGE) < SIGMA


def test_volume_is_stabilized_or_refused():
    volume = np.where(VOLUME > 0.35, VOLUME, 0)
    y, space = draw_magnitude(volume), pnp.Space(volume.shape)
    result = pnp.restore(y, pnp.Identity(space), "tv", noise="rician")
    assert result.noise.sigma == pytest.approx(SIGMA, rel=0.05)
    assert compute_rmse(result.image, volume) < compute_rmse(y, volume) / 2
    with pytest.raises(pnp.InputError, match="noise=rician requires"):
        pnp.restore(y, VolumeBlur(space), "tv", noise="rician")


def test_ranking_follows_the_true_error():
    rows = pnp.rank(draw_magnitude(IMAGE), pnp.Identity(IMAGE.shape), ["l2", "tv"], noise=Rician(SIGMA))
    assert compute_rmse(rows[0].image, IMAGE) < compute_rmse(rows[1].image, IMAGE)


@pytest.mark.parametrize("value", [0, 1])
def test_constant_image_is_unchanged(value):
    np.testing.assert_allclose(denoise_image(np.full((20, 20), value), "l2", noise="rician").image, value, atol=1e-6)
