import numpy as np
import pytest
import scipy.ndimage
import torch
from noise_support import COMPLEX_IMAGE, GRAY_IMAGE, UserIdentity, simulate_problem
from support import draw_uniform

import pnp
from pnp.estimation.sampled_noise import estimate_sampled_sigma
from pnp.operators.validation import validate_operator

SIGMA = 0.03
TEXTURED_VOLUME = np.stack([GRAY_IMAGE[shift : shift + 48, 40:88] for shift in range(0, 48, 6)])
KNOWN = draw_uniform(*TEXTURED_VOLUME.shape) < 0.5


class ScaledSelection(pnp.Operator):
    def forward(self, x):
        return 3 * x[..., torch.from_numpy(KNOWN)]


class UnitaryFFT(pnp.Operator):
    def forward(self, x):
        return torch.fft.fft2(x, norm="ortho")


def estimate_sigma(op, y):
    real_operator = validate_operator(op)
    return estimate_sampled_sigma(real_operator, real_operator.parse_measurements(y).float())


@pytest.mark.parametrize("depth_axis", [0, 1, 2])
def test_sigma_of_textured_volume(rng, depth_axis):
    x = np.moveaxis(TEXTURED_VOLUME, 0, depth_axis)
    y = x + SIGMA * rng.standard_normal(x.shape)
    assert estimate_sigma(UserIdentity(pnp.Space(x.shape)), y) == pytest.approx(SIGMA, rel=0.1)


def test_sigma_of_scaled_selection(rng):
    op = ScaledSelection(pnp.Space(TEXTURED_VOLUME.shape))
    y = op(scipy.ndimage.gaussian_filter(TEXTURED_VOLUME, 1)) + 3 * SIGMA * rng.standard_normal(KNOWN.sum())
    assert estimate_sigma(op, y) == pytest.approx(3 * SIGMA, rel=0.25)


def test_sigma_of_unitary_transform_is_per_component(rng):
    op = UnitaryFFT(pnp.Space(COMPLEX_IMAGE.shape, dtype=complex))
    y = op(COMPLEX_IMAGE) + SIGMA * rng.standard_normal((*COMPLEX_IMAGE.shape, 2)) @ [1, 1j]
    assert estimate_sigma(op, y) == pytest.approx(SIGMA, rel=0.1)


@pytest.mark.parametrize("name", ["blur", "fft"])
def test_non_diagonal_operator_gives_no_estimate(name):
    op, _, y = simulate_problem(name, SIGMA)
    assert estimate_sigma(op, y) is None
