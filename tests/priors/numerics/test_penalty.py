import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import draw_uniform
from torch.autograd import gradcheck

from priors.numerics.penalty import LpPenalty, shrink_magnitude

each_exponent = pytest.mark.parametrize("p", [0.5, 0.8, 1, 1.5, 2])
each_grouping = pytest.mark.parametrize("group_axes", [(), (1,)], ids=["separable", "radial"])


@pytest.mark.slow
@pytest.mark.parametrize("p", [0.1, 0.3, 0.5, 2 / 3, 0.8, 0.95, 1, 1.05, 1.3, 1.5, 1.9, 2])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_shrink_matches_grid_search(p, dtype):
    v, grid = torch.linspace(-2, 2, 201, dtype=dtype), torch.linspace(-2, 2, 8001, dtype=torch.float64)
    distances = 0.5 * (grid - v[:, None]) ** 2
    for weight in (0.0, 0.01, 0.3, 2.0):
        w = LpPenalty(p).shrink(v, weight).double()
        minimum = (distances + weight * grid.abs() ** p).amin(1)
        assert (0.5 * (w - v) ** 2 + weight * w.abs() ** p <= minimum + 1e-6).all()


@given(st.floats(0.05, 2), st.floats(1e-4, 10), st.floats(1e-4, 10))
def test_nonzero_result_is_stationary(p, weight, r):
    w = float(shrink_magnitude(torch.tensor([r], dtype=torch.float64), weight, p))
    assert w < 1e-12 or w + weight * p * w ** (p - 1) == pytest.approx(r, rel=1e-6)


@pytest.mark.parametrize("p", [0.5, 1, 1.5])
def test_radial_shrink_matches_grid_search(p):
    v, axis = torch.tensor([0.9, -0.5], dtype=torch.float64), torch.linspace(-1, 1, 801, dtype=torch.float64)
    grid = torch.cartesian_prod(axis, axis)
    expected = grid[(0.5 * (grid - v).square().sum(1) + 0.3 * grid.norm(dim=1) ** p).argmin()]
    np.testing.assert_allclose(LpPenalty(p, (0,)).shrink(v, 0.3), expected, atol=3e-3)


@pytest.mark.parametrize("p", [0.5, 1, 2])
def test_weights_majorize_penalty(p):
    w, v = torch.tensor(0.4), torch.linspace(-2, 2, 401)
    majorizer = w**p + LpPenalty(p).weights(w, 1e-3) / 2 * (v**2 - w**2)
    assert (majorizer >= v.abs() ** p - 1e-6).all()


def evaluate_methods(penalty, v, weight):
    results = (penalty.shrink(v, weight), penalty.weights(v, weight), penalty.value(v))
    return torch.cat([result.flatten() for result in results])


@each_exponent
@each_grouping
def test_gradients_match_finite_differences(p, group_axes):
    v = torch.tensor(draw_uniform(1, 2, 5) - 0.5, requires_grad=True)
    weight = torch.tensor(0.1, dtype=torch.float64, requires_grad=True)
    assert gradcheck(lambda *inputs: evaluate_methods(LpPenalty(p, group_axes), *inputs), (v, weight))


@each_exponent
@each_grouping
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_gradients_are_finite_at_zero(p, group_axes, dtype):
    v = torch.tensor([[[0, 1e-30, 1e-20, 1e-8, 1], [0, 0, 0, 0, 0]]], dtype=dtype, requires_grad=True)
    weight = torch.tensor(0.1, dtype=dtype, requires_grad=True)
    gradients = torch.autograd.grad(evaluate_methods(LpPenalty(p, group_axes), v, weight).sum(), (v, weight))
    assert all(gradient.isfinite().all() for gradient in gradients)


@each_exponent
@each_grouping
def test_shrink_with_zero_gain_has_identity_jacobian(p, group_axes):
    v = torch.tensor([[[0, 0.3], [0, -0.2]]], requires_grad=True)
    (gradient,) = torch.autograd.grad(LpPenalty(p, group_axes, torch.zeros(2)).shrink(v, 0.1).sum(), v)
    torch.testing.assert_close(gradient, torch.ones_like(v))
