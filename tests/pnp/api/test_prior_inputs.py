"""What the jobs pass to a prior, observed with a prior that returns its input."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import add_noise

import pnp

pytestmark = pytest.mark.slow


class RecordingPrior(pnp.Prior):
    """Returns its input, and records the sigma of each call."""

    def __init__(self):
        self.sigmas = []

    def denoise(self, x, sigma):
        self.sigmas.append(float(sigma))
        return x


class CountingPrior(RecordingPrior):
    """Records the number of calls of `advance` instead of sigma."""

    iteration = 0

    def advance(self):
        self.iteration += 1

    def denoise(self, x, sigma):
        return super().denoise(x, self.iteration)


@pytest.fixture
def noise_image(rng):
    """A ground truth that is itself white noise, which an estimator cannot separate from added noise."""
    return 0.5 + 0.08 * rng.standard_normal((128, 128))


@pytest.mark.parametrize("sigma", [0.02, 0.1])
def test_simulated_noise_has_stated_sigma(sigma):
    row = pnp.compare(np.full((200, 200), 0.5), "denoise", [RecordingPrior()], sigma=sigma).iloc[0]
    assert row["psnr"] == pytest.approx(-20 * np.log10(sigma), abs=0.1)


def test_prior_receives_stated_sigma(noise_image):
    prior = RecordingPrior()
    pnp.compare(noise_image, "denoise", [prior], sigma=0.06)
    assert prior.sigmas[-1] == pytest.approx(0.06)


def test_prior_receives_estimated_sigma(noise_image):
    prior = RecordingPrior()
    pnp.compare(noise_image, "denoise", [prior], sigma=0.06, estimate_noise=True)
    assert prior.sigmas[-1] == pytest.approx(np.hypot(0.08, 0.06), rel=0.08)


def test_results_record_estimated_sigma(cli, noise_image):
    Image.fromarray(np.round(255 * noise_image).astype(np.uint8)).save("noise.png")
    cli("compare", "data=noise.png", "task=denoise", "task.sigma=0.06", "methods=[l2]", "estimate_noise=true", "out=a")
    assert pd.read_csv("a/results.csv")["sigma"].item() == pytest.approx(np.hypot(0.08, 0.06), rel=0.08)


@pytest.mark.parametrize("unit", [1, 4000])
def test_error_map_of_identity_prior_is_sigma(photo, unit):
    y, op = unit * add_noise(photo, 0.05), pnp.Identity(photo.shape)
    error = pnp.restore(y, op, prior=RecordingPrior(), sigma=0.05 * unit, uncertainty=8).error
    assert np.sqrt(np.mean(error**2)) == pytest.approx(0.05 * unit, rel=0.03)


def test_prior_advances_once_per_iteration(photo):
    prior = CountingPrior()
    pnp.restore(photo, pnp.Identity(photo.shape), prior=prior, solver={"name": "hqs", "iterations": 4}, sigma=0.1)
    assert prior.sigmas == [0, 1, 2, 3]
