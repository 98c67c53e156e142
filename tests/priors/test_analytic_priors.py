"""Gradients and volume calibration of the natively N-dimensional priors."""

import numpy as np
import pytest
import torch
from scipy import ndimage
from support import add_noise, compute_psnr, draw_uniform

import pnp

METHODS = [
    ("l2", "denoise", {}),
    ("tv", "denoise", {"tolerance": 0.1}),
    ("tv", "denoise", {"tolerance": 0.3, "brightness": 0.3}),
    ("lp", "denoise", {"filters": "first"}),
    ("wavelet", "denoise", {}),
    ("wavelet", "denoise", {"shift_invariant": False, "p": 1.3}),
    *((name, "score", {}) for name in ("l2", "tv", "lp")),
]
each_method = pytest.mark.parametrize(("name", "method", "settings"), METHODS)


@pytest.mark.slow
@each_method
@pytest.mark.parametrize("shape", [(3, 4, 5), (1, 3, 4, 4)], ids=["2-D", "3-D"])
def test_gradient_matches_finite_differences(name, method, settings, shape):
    x = torch.tensor(draw_uniform(1, *shape), requires_grad=True)
    sigma = torch.tensor(0.07, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(getattr(pnp.prior(name, **settings).prior, method), (x, sigma), fast_mode=True)


@pytest.mark.slow
@each_method
@pytest.mark.parametrize("sigma", [0.0, 0.1])
def test_float32_gradient_is_finite_on_constant_regions(name, method, settings, sigma):
    inputs = (torch.ones(1, 3, 8, 8).tril().requires_grad_(), torch.tensor(sigma, requires_grad=True))
    result = getattr(pnp.prior(name, **settings).prior, method)(*inputs)
    assert all(gradient.isfinite().all() for gradient in torch.autograd.grad(result.square().sum(), inputs))


def test_tv_differentiates_sigma_of_constant_input():
    sigma = torch.tensor(0.1, requires_grad=True)
    assert pnp.prior("tv", tolerance=0.1).prior.denoise(torch.eye(4)[None, None], sigma).requires_grad


@pytest.fixture(scope="module")
def volume():
    """Overlapping balls with slightly blurred edges."""
    rng = np.random.default_rng(0)
    positions = np.stack(np.meshgrid(*[np.linspace(-1, 1, 20)] * 3), -1)
    values = np.full((20, 20, 20), 0.2, np.float32)
    for _ in range(8):
        is_inside = np.linalg.norm(positions - rng.uniform(-0.8, 0.8, 3), axis=-1) < rng.uniform(0.3, 0.7)
        values[is_inside] = rng.uniform(0.1, 0.9)
    return ndimage.gaussian_filter(values, 0.5)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "settings"), [("l2", {}), ("tv", {"tolerance": 0.01}), ("lp", {}), ("wavelet", {})])
def test_volume_denoising_beats_slicewise(volume, name, settings):
    prior, y = pnp.prior(name, **settings).prior, torch.from_numpy(add_noise(volume, 0.1))
    native, slicewise = prior.denoise(y[None, None], 0.1)[0, 0], prior.denoise(y[:, None], 0.1)[:, 0]
    assert compute_psnr(native, volume) > compute_psnr(slicewise, volume) + 0.2
