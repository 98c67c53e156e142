"""A user's forward-only operator on a volume or a complex image works with every prior."""

import numpy as np
import pytest
import torch
from scipy import ndimage
from support import build_prior_or_skip

import pnp
from pnp.config.registry import PRIORS

pytestmark = pytest.mark.slow
PRIOR_NAMES = [name for name in PRIORS.list_names() if name != "bm3d"]


class VolumeSampling(pnp.Operator):
    mask = torch.from_numpy(np.random.default_rng(0).random((10, 16, 16)) < 0.5)

    def forward(self, x):
        return x[..., self.mask]


class FourierSampling(pnp.Operator):
    mask = torch.from_numpy((np.random.default_rng(0).random((32, 32)) < 0.4) | (np.abs(np.fft.fftfreq(32)) < 0.1))

    def forward(self, x):
        return torch.fft.fft2(x, norm="ortho")[..., self.mask]


def compute_relative_error(estimate, truth):
    return np.linalg.norm(estimate - truth) / np.linalg.norm(truth)


@pytest.mark.parametrize("name", PRIOR_NAMES)
def test_volume_beats_mean_imputation(name):
    depth, row, column = np.indices((10, 16, 16))
    x = 0.2 + 0.6 * ndimage.gaussian_filter(1.0 * (np.hypot(np.hypot(depth - 5, row - 7), column - 9) < 5), 0.8)
    op = VolumeSampling(pnp.Space(x.shape))
    solver = None if name in ("tv", "cnn") else {"name": "admm", "iterations": 7}
    result = pnp.restore(op(x), op, prior=name, solver=solver, sigma=0.002)
    baseline = np.where(op.mask, x, x.mean())
    assert compute_relative_error(result.image, x) < 0.5 * compute_relative_error(baseline, x)


@pytest.mark.parametrize("name", PRIOR_NAMES)
def test_complex_image_beats_zero_filling(name, camera):
    x = camera[100:196:3, 200:296:3] * np.exp(1j * np.linspace(0, 5, 32))
    op = FourierSampling(pnp.Space(x.shape, dtype=complex))
    solver = None if name in ("tv", "cnn") else {"name": "admm", "iterations": 7}
    result = pnp.restore(op(x), op, prior=name, solver=solver, sigma=0.002)
    assert np.iscomplexobj(result.image)
    assert compute_relative_error(result.image, x) < 0.95 * compute_relative_error(op.adjoint(op(x)), x)


def test_numpy_denoiser_serves_volume():
    prior = pnp.from_denoiser(lambda x, sigma: ndimage.gaussian_filter(x, 1), grey=True)
    x = np.linspace(0.2, 0.8, 10)[:, None, None] * np.ones((10, 16, 16))
    op = VolumeSampling(pnp.Space(x.shape))
    assert compute_relative_error(pnp.restore(op(x), op, prior=prior, sigma=0).image, x) < 0.02


def test_bm3d_serves_complex_image(camera):
    x = camera[100:196:3, 200:296:3] * np.exp(0.7j)
    y = x + 0.1 * np.random.default_rng(0).standard_normal((32, 32, 2)) @ [1, 1j]
    result = pnp.restore(
        y, pnp.Identity(pnp.Space(x.shape, dtype=complex)), prior=build_prior_or_skip("bm3d"), sigma=0.1
    )
    assert compute_relative_error(result.image, x) < 0.7 * compute_relative_error(y, x)


def test_complex_image_cannot_be_nonnegative():
    with pytest.raises(pnp.InputError, match="nonnegative=True is for real images"):
        pnp.restore(np.eye(8) * 1j, pnp.Identity(pnp.Space((8, 8), dtype=complex)), "l2", nonnegative=True)


@pytest.mark.parametrize("space", [pnp.Space((5, 8, 8)), pnp.Space((8, 8), dtype=complex)], ids=str)
def test_comparison_names_its_limit(space):
    with pytest.raises(pnp.InputError, match="simulate real 2-D images"):
        pnp.compare([np.ones(space.shape)], pnp.Identity(space), ["l2"], sigma=0.1)
