"""The contract of an operator, on every built-in operator for real 2-D images."""

import numpy as np
import pytest
import torch
from sample_operators import VOLUME, draw_batch
from support import OPERATORS, build_dense_matrix, draw_uniform

import pnp
from pnp.operators.decimate import Decimate
from solvers.diagonal import diagonalize_problem
from solvers.fidelity import GaussianFidelity
from solvers.operator import count_measurements, get_measurement_mask, get_spectrum
from solvers.problem import Problem

OPERATOR_NAMES = [pytest.param(name, marks=[pytest.mark.slow] * (name == "ct")) for name in OPERATORS]
for_each_operator = pytest.mark.parametrize("name", OPERATOR_NAMES)


@for_each_operator
@pytest.mark.parametrize(("shape", "channels"), [((17, 19), 1), ((12, 7), 3)])
def test_adjoint(name, shape, channels):
    op = OPERATORS[name](shape)
    x = draw_batch(op, channels, batch=2)
    y = torch.from_numpy(draw_uniform(*op.forward(x).shape, seed=1))
    assert (op.forward(x) * y).sum().item() == pytest.approx((x * op.adjoint(y)).sum().item(), rel=1e-11)


@pytest.mark.parametrize("name", [name for name in OPERATORS if "held_out" not in name])
def test_array_adjoint(name):
    op = OPERATORS[name]((11, 13))
    x = draw_uniform(*op.shape, 3)
    y = draw_uniform(*op(x).shape, seed=1)
    y = y * (1 + 2j) if np.iscomplexobj(op(x)) else y
    assert np.vdot(op(x), y).real == pytest.approx(np.vdot(x, op.adjoint(y)), rel=1e-10)


@for_each_operator
@pytest.mark.parametrize("rho", [pytest.param(0, marks=pytest.mark.slow), 0.01, 3])
def test_data_step_matches_dense_solve(name, rho):
    op = OPERATORS[name]((7, 9))
    z = draw_batch(op)
    a, y = build_dense_matrix(op.forward, z), op.forward(draw_batch(op, seed=1))
    if rho:
        y = y + 0.1 * get_measurement_mask(op).cast_like(y)
        expected = torch.linalg.solve(a.T @ a + rho * torch.eye(z.numel()), a.T @ y.flatten() + rho * z.flatten())
    else:
        expected = z.flatten() + torch.linalg.pinv(a, rtol=1e-9) @ (y.flatten() - a @ z.flatten())
    projection_tolerance = 0.05 if name == "ct" else 0.01  # the projection damps small singular values
    np.testing.assert_allclose(
        op.data_step(y, z, rho).flatten(), expected, atol=1e-6 if rho or op.orthonormal else projection_tolerance
    )


@for_each_operator
def test_measurement_count(name):
    op = OPERATORS[name]((7, 9))
    x = draw_batch(op)
    zero_row_count = {"ct": 22, "mri": 1}.get(name, 0)  # rays that miss the image; the imaginary part of the mean
    assert count_measurements(op, op.forward(x)) == int(build_dense_matrix(op.forward, x).any(1).sum()) + zero_row_count


@for_each_operator
def test_declared_orthonormality(name):
    op = OPERATORS[name]((7, 9))
    y = op.forward(draw_batch(op))
    assert not op.orthonormal or torch.allclose(op.forward(op.adjoint(y)), y, rtol=1e-7, atol=1e-9)


@for_each_operator
def test_declared_spectrum(name):
    op = OPERATORS[name]((7, 9))
    x = draw_batch(op)
    if spectrum := get_spectrum(op, x):
        np.testing.assert_allclose(spectrum.add_identity(1).solve(x + op.adjoint(op.forward(x))), x, atol=1e-9)


@pytest.mark.parametrize("shape", [(8, 16), (7, 9)])
@pytest.mark.parametrize("name", [*OPERATOR_NAMES, "blur_with_zeros"])
def test_diagonal_form_is_equivalent(name, shape):
    op = pnp.Blur(shape, [[1], [1]], "periodic") if name == "blur_with_zeros" else OPERATORS[name](shape)
    x = draw_batch(op, channels=3, batch=2)
    exact = op.forward(draw_batch(op, channels=3, batch=2, seed=1))
    problem = Problem(op, GaussianFidelity(exact + 0.1 * get_measurement_mask(op).cast_like(exact), 0.1))
    diagonal, transform = diagonalize_problem(problem)
    coefficients = transform.into(x)
    assert coefficients.norm() == pytest.approx(x.norm())
    assert diagonal.residual(coefficients).norm() == pytest.approx(problem.residual(x).norm())
    np.testing.assert_allclose(
        transform.back(diagonal.data_step(coefficients, 0.3)), problem.data_step(x, 0.3), atol=1e-9
    )


@pytest.mark.slow
@for_each_operator
def test_norm_matches_dense_svd(name):
    op = OPERATORS[name]((7, 9))
    expected = torch.linalg.matrix_norm(build_dense_matrix(op.forward, draw_batch(op)), 2)
    assert op.estimate_norm() == pytest.approx(float(expected), rel=5e-3)


@pytest.mark.parametrize("space", [VOLUME, pnp.Space((4, 4), dtype=complex)], ids=repr)
@pytest.mark.parametrize(
    "build",
    [
        pnp.Bayer,
        pnp.Downsample,
        pnp.SinglePixel,
        lambda space: pnp.Radon(space, [0]),
        lambda space: Decimate(space, [[1]], 2),
    ],
)
def test_unsupported_space_is_named(build, space):
    with pytest.raises(pnp.InputError, match="supports only real 2-D images") as error:
        build(space)
    assert repr(space) in str(error.value)
