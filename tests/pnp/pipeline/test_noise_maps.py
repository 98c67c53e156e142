"""A smooth sigma map is passed to a prior that supports one."""

import numpy as np
import pytest
from support import compute_psnr

import pnp

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def sigma_map(color_photo):
    return np.linspace(0.02, 0.15, color_photo.shape[1]) * np.ones(color_photo.shape[:2])


@pytest.fixture(scope="module")
def y(color_photo, sigma_map):
    return color_photo + sigma_map[..., None] * np.random.default_rng(0).standard_normal(color_photo.shape)


@pytest.fixture(scope="module")
def map_psnr(color_photo, y, sigma_map):
    return compute_psnr(pnp.prior("cnn").denoise(y, sigma_map), color_photo)


def test_constant_map_equals_scalar_sigma(y):
    prior = pnp.prior("cnn")
    np.testing.assert_allclose(prior.denoise(y, np.full(y.shape, 0.1)), prior.denoise(y, 0.1), atol=1e-4)


def test_map_beats_every_scalar_sigma(color_photo, y, map_psnr):
    prior = pnp.prior("cnn")
    assert map_psnr > max(compute_psnr(prior.denoise(y, sigma), color_photo) for sigma in (0.07, 0.1, 0.13)) + 0.5


def test_self_ensemble_improves_map_result(color_photo, y, sigma_map, map_psnr):
    assert compute_psnr(pnp.prior("cnn", ensemble=True).denoise(y, sigma_map), color_photo) > map_psnr


def test_restore_passes_map_in_one_iteration(color_photo, y, sigma_map, map_psnr):
    noise = {"name": "gaussian", "sigma": sigma_map[..., None] * np.ones(3)}
    result = pnp.restore(y, pnp.Identity(y.shape[:2]), noise=noise, scale=1)
    assert len(result.history) == 1
    assert compute_psnr(result.image, color_photo) == pytest.approx(map_psnr, abs=0.01)


def test_unsupported_map_is_rejected(y, sigma_map):
    with pytest.raises(pnp.InputError, match="takes one level"):
        pnp.prior("tv").denoise(y, sigma_map)
