"""Priors that are built from one name share no mutable state."""

import numpy as np
import pytest
import torch
from support import add_noise

import pnp
from pnp.config.plans import build_plan


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gmm", "cnn"])
def test_mutating_prior_does_not_affect_other_instances(photo, name):
    y, op = add_noise(photo, 0.1), pnp.Identity(photo.shape)
    denoised, restored = pnp.prior(name).denoise(y, 0.1), pnp.restore(y, op, prior=name, sigma=0.1).image
    for prior in (pnp.prior(name).prior, build_plan(name, "denoise").prior):
        prior.floor = 1.0
        weights = prior.networks[1].module.tail.weight if name == "cnn" else prior.model.cast_like(torch.zeros(1)).means
        weights += 1
    np.testing.assert_array_equal(pnp.prior(name).denoise(y, 0.1), denoised)
    np.testing.assert_array_equal(pnp.restore(y, op, prior=name, sigma=0.1).image, restored)
