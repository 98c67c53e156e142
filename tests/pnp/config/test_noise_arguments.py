"""The equivalent ways to specify Gaussian noise in `pnp.restore`."""

from functools import partial

import numpy as np
import pytest
from support import add_noise

import pnp


@pytest.fixture
def restore_noisy(photo):
    return partial(pnp.restore, 200 * add_noise(photo, 0.1), pnp.Identity(photo.shape), "l2")


def test_result_reports_stated_sigma(restore_noisy):
    result = restore_noisy(sigma=20)
    assert result.noise.name == "gaussian"
    assert result.noise.sigma == pytest.approx(result.sigma) == 20


def test_noise_settings_equal_sigma_argument(restore_noisy):
    result = restore_noisy(noise={"name": "gaussian", "sigma": 20})
    np.testing.assert_allclose(result.image, restore_noisy(sigma=20).image, rtol=1e-4)


def test_noise_name_without_sigma_is_estimated(restore_noisy):
    np.testing.assert_allclose(restore_noisy(noise="gaussian").image, restore_noisy().image, rtol=1e-4)


def test_result_noise_can_be_passed_back(restore_noisy):
    estimated = restore_noisy()
    np.testing.assert_allclose(restore_noisy(noise=estimated.noise).image, estimated.image, rtol=1e-4)
