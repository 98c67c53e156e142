"""The U-Net with compiled kernels, against the torch one in float64."""

import numpy as np
import pytest
import torch
from support import add_noise

import pnp
from priors.cnn.iterate_state import STATE_PLANE_COUNT
from priors.cnn.prior import CNNPrior
from priors.cnn.winograd import build_winograd_network

pytestmark = pytest.mark.slow


def draw_normal(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("has_sigma_map", [False, True])
def test_plain_network_matches_torch(channels, has_sigma_map):
    network = CNNPrior().networks[channels]
    x = 0.5 + 0.1 * draw_normal(1, channels, 24, 40)
    sigma = 0.05 + 0.1 * draw_normal(*x.shape).abs() if has_sigma_map else torch.full((1, 1, 1, 1), 0.1)
    expected = network.cast_like(x.double())(x.double(), sigma.double())
    np.testing.assert_allclose(build_winograd_network(network.cast_like(x))(x, sigma), expected, atol=1e-5)


@pytest.mark.parametrize("channels", [1, 3])
def test_iterate_network_matches_torch(channels):
    network = CNNPrior().networks[channels]
    x, sigma = 0.5 + 0.1 * draw_normal(1, channels, 24, 40), torch.full((1, 1, 1, 1), 0.1)
    state = draw_normal(1, STATE_PLANE_COUNT * channels, 24, 40)
    expected = network.cast_like(x.double()).rehearsed(x.double(), sigma.double(), None, state.double())
    actual = build_winograd_network(network.cast_like(x).rehearsed)(x, sigma, None, state)
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_restoration_differs_only_in_rounding(photo):
    op = pnp.Blur(photo.shape, np.eye(5))
    y = add_noise(op(photo), 0.01)
    compiled, expected = (pnp.restore(y, op, prior={"winograd": flag}, sigma=0.01).image for flag in (True, False))
    np.testing.assert_allclose(compiled, expected, atol=2e-4)
