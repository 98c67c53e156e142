import numpy as np
import pandas as pd
import pytest
import torch
from noise_support import GRAY_IMAGE, compute_rmse, denoise_image
from scipy import special, stats

import pnp
from pnp.noise.speckle import Speckle

IMAGE = GRAY_IMAGE + 0.02


def draw_intensity(clean, looks):
    return stats.gamma.rvs(looks, scale=clean / looks, random_state=0)


@pytest.mark.parametrize("looks", [1, 4.4])
def test_distribution_matches_scipy(looks, rng):
    clean, expected = torch.full((5000,), 0.3), stats.gamma(looks, scale=0.3 / looks)
    assert float(Speckle(looks).variance(clean)[0]) == pytest.approx(expected.var())
    assert stats.kstest(Speckle(looks).draw(clean, rng), expected.cdf).pvalue > 0.01


@pytest.mark.parametrize("looks", [1, 2, 16])
@pytest.mark.parametrize("intensity", [1e-3, 50])
def test_stabilizer_has_the_stated_noise_and_an_unbiased_inverse(looks, intensity):
    y = torch.from_numpy(draw_intensity(np.full((200, 200), intensity), looks))[None, None]
    stabilizer = Speckle(looks).curve(y)
    assert float(stabilizer.forward(y).std()) == pytest.approx(stabilizer.noise.sigma, rel=0.02)
    assert float(stabilizer.inverse(stabilizer.forward(y).mean())) == pytest.approx(intensity, rel=0.02)
    if looks == 16:
        assert stabilizer.noise.sigma**2 == pytest.approx(special.polygamma(1, looks), rel=0.01)


@pytest.mark.parametrize("looks", [1, 4])
def test_looks_are_estimated_and_speckle_is_removed(looks):
    y = draw_intensity(IMAGE, looks)
    result = denoise_image(y, noise="speckle")
    log_image = denoise_image(np.log(y), noise={"sigma": stats.loggamma.std(looks), "outliers": False}).image
    homomorphic_estimate = looks * np.exp(log_image - stats.loggamma.mean(looks))
    assert result.noise.looks == pytest.approx(looks, rel=0.15)
    assert result.untrusted.wrong == 0
    assert compute_rmse(result.image, IMAGE) < 1.03 * compute_rmse(homomorphic_estimate, IMAGE)


def test_deblurring_preserves_the_mean_intensity():
    image = IMAGE[::2, ::2]
    op = pnp.Blur(image.shape, np.ones((3, 3)))
    y = draw_intensity(op(image), 4)
    restored = pnp.restore(y, op, "tv", noise=Speckle(4)).image
    assert restored.mean() == pytest.approx(image.mean(), rel=0.04)
    assert compute_rmse(restored, image) < compute_rmse(y, image) / 2


def test_ranking_follows_the_true_error():
    image = IMAGE[:64, :64]
    rows = pnp.rank(draw_intensity(image, 2), pnp.Identity(image.shape), ["l2", "cnn"], noise=Speckle(2))
    assert compute_rmse(rows[0].image, image) < compute_rmse(rows[1].image, image)


def test_invalid_data_are_refused():
    with pytest.raises(pnp.InputError, match="convert decibels"):
        denoise_image(10 * np.log10(IMAGE), noise="speckle")
    op = pnp.SinglePixel((16, 16))
    with pytest.raises(pnp.InputError, match="noise=speckle requires measurements"):
        pnp.restore(op(np.tri(16)), op, noise="speckle")


def test_commands_simulate_and_restore(cli):
    np.save("clean.npy", IMAGE[:32, :32].clip(max=1))
    cli("compare", "data=clean.npy", "task=denoise", "noise=speckle", "noise.looks=[1,16]", "methods=[l2]", "out=run")
    psnrs = pd.read_csv("run/results.csv").set_index("setting")["psnr"]
    assert psnrs["speckle looks=1"] < psnrs["speckle looks=16"]
    np.save("noisy.npy", draw_intensity(IMAGE[:32, :32], 4))
    output = cli("restore", "input=noisy.npy", "noise=speckle", "noise.looks=4", "method=l2", "output=out.npy")
    assert "(given), speckle (looks 4)" in output
