"""The transforms through which priors cycle on `advance`."""

import numpy as np
import pytest
import torch
from support import add_noise, compute_psnr, to_batch

import pnp

pytestmark = pytest.mark.slow


def denoise_over_cycle(prior, y, cycle_length):
    denoiser, results = prior.begin(), []
    for _ in range(cycle_length):
        results.append(denoiser.denoise(y, 0.1))
        denoiser.advance()
    return torch.stack(results)


@pytest.fixture
def noisy_batch(photo):
    return to_batch(add_noise(photo, 0.1), torch.float32)


def test_cnn_cycle_averages_to_ensemble(noisy_batch):
    results = denoise_over_cycle(pnp.prior("cnn").prior, noisy_batch, 8)
    np.testing.assert_allclose(
        results.mean(0), pnp.prior("cnn", ensemble=True).prior.denoise(noisy_batch, 0.1), atol=1e-5
    )


def test_ride_cycles_through_four_flips(photo):
    x, prior = to_batch(photo[:12, :14]), pnp.prior("ride").prior
    state = prior.begin()
    for axes in [(), (-2, -1), (-1,), (-2,), ()]:
        np.testing.assert_allclose(state.score(x), prior.score(x.flip(axes)).flip(axes))
        state.advance()


@pytest.mark.parametrize("name", ["gmm", "dictionary"])
def test_patch_grid_cycle_approximates_stride_one(name, noisy_batch):
    results = denoise_over_cycle(pnp.prior(name, stride=4).prior, noisy_batch, 16)
    expected = pnp.prior(name, stride=1).prior.denoise(noisy_batch, 0.1).numpy()
    assert compute_psnr(results.mean(0), expected) > compute_psnr(results[0], expected) + 4
