import pytest
import torch

import pnp
from pnp.estimation.noise_agreement import agrees_with_estimate
from pnp.estimation.observation import Observation
from pnp.noise.camera import Camera
from pnp.noise.gaussian import Gaussian
from pnp.noise.poisson import Poisson


@pytest.mark.parametrize(
    ("noise", "estimate", "size", "expected"),
    [
        (Gaussian(0.102), Gaussian(0.1), 256, True),
        (Gaussian(0.11), Gaussian(0.1), 256, False),
        (Gaussian(0.11), Gaussian(0.1), 16, True),
        (Gaussian(0.0), Gaussian(0.0), 16, True),
        (Gaussian(0.01), Gaussian(0.0), 16, False),
        (Poisson(gain=0.04), Gaussian(0.1), 64, True),  # gain × intensity = sigma²
        (Camera(0.1), Gaussian(0.1), 64, False),
        (Camera(0.1, grain=0.7), Camera(0.101, grain=0.7), 64, True),
        (Camera(0.1, grain=0.7), Camera(0.1, grain=2), 64, False),
    ],
)
def test_agreement_follows_the_predicted_noise_and_the_sample_size(noise, estimate, size, expected):
    observation = Observation(pnp.Identity((size, size)), torch.full((1, 1, size, size), 0.25), estimate)
    assert agrees_with_estimate(noise, observation) == expected
