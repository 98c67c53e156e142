"""Fidelities against SciPy, and the proof that every solver reaches the data through one."""

import numpy as np
import pytest
import scipy.optimize
import scipy.special
import scipy.stats
import torch
from support import build_dense_matrix, draw_uniform, to_batch

import pnp
from pnp.config.plans import build_plan
from pnp.config.registry import SOLVERS
from solvers.driver import solve
from solvers.fidelity import CensoredFidelity, GaussianFidelity, HuberFidelity, PoissonFidelity
from solvers.problem import Objective, Problem

SIGMA, GAIN = 0.05, 0.02
FIDELITIES = {
    "weighted": lambda y: GaussianFidelity(y, SIGMA, 0.2 + 2 * draw_like(y, 1)),
    "huber": lambda y: HuberFidelity(y + (draw_like(y, 1) < 0.1), SIGMA),
    "censored": lambda y: CensoredFidelity(y.clamp(max=y.median()), SIGMA, is_censored=y >= y.median()),
    "poisson": lambda y: PoissonFidelity(GAIN * (y / GAIN).round(), SIGMA, gain=GAIN),
}
OPERATORS = {
    "identity": lambda: pnp.Identity((5, 6)),
    "blur": lambda: pnp.Blur((5, 6), draw_uniform(3, 3)),
}


def draw_like(y, seed):
    return torch.from_numpy(draw_uniform(*y.shape, seed=seed))


def minimize_with_scipy(compute_objective, initial):
    def evaluate(values):
        x = torch.from_numpy(values).view_as(initial).requires_grad_()
        value = compute_objective(x).sum()
        return value.item(), torch.autograd.grad(value, x)[0].flatten().numpy()

    options = {"ftol": 1e-15, "gtol": 1e-11}
    result = scipy.optimize.minimize(evaluate, initial.flatten().numpy(), jac=True, method="L-BFGS-B", options=options)
    return torch.from_numpy(result.x).view_as(initial)


def test_huber_loss_matches_scipy():
    y, prediction = (to_batch(draw_uniform(5, 6, seed=seed)) for seed in (0, 1))
    expected = scipy.special.huber(1.345 * 0.2, (prediction - y).numpy()).sum()
    assert HuberFidelity(y, 0.2).compute_loss(prediction).item() == pytest.approx(expected)


def test_poisson_loss_matches_log_likelihood(rng):
    counts = rng.poisson(2, (5, 6))
    fidelity = PoissonFidelity(to_batch(0.5 * counts + 3), SIGMA, gain=0.5, offset=3.0)
    rates = [0.1 + 4 * draw_uniform(5, 6, seed=seed) for seed in (0, 1)]
    first, second = (fidelity.compute_loss(to_batch(0.5 * rate + 3)).item() for rate in rates)
    expected = (scipy.stats.poisson.logpmf(counts, rates[1]) - scipy.stats.poisson.logpmf(counts, rates[0])).sum()
    assert (first - second) / SIGMA**2 == pytest.approx(expected)


def test_censored_loss_is_one_sided():
    is_censored = torch.tensor([[[True, True, False]]])
    fidelity = CensoredFidelity(torch.ones(1, 1, 3), SIGMA, is_censored=is_censored)
    assert fidelity.compute_loss(torch.tensor([[[5.0, 0.0, 3.0]]])).item() == 0.5 * (0 + 1 + 4)


@pytest.mark.parametrize("name", FIDELITIES)
def test_gradient_matches_autograd(name):
    fidelity = FIDELITIES[name](to_batch(draw_uniform(5, 6) - 0.1).clamp(min=0))
    prediction = to_batch(1.2 * draw_uniform(5, 6, seed=2) - 0.2).requires_grad_()
    (expected,) = torch.autograd.grad(fidelity.compute_loss(prediction).sum(), prediction)
    torch.testing.assert_close(fidelity.compute_gradient(prediction), expected)
    torch.testing.assert_close(fidelity.approximate_at(prediction).compute_gradient(prediction), expected)


@pytest.mark.parametrize("name", FIDELITIES)
def test_rescaling_preserves_likelihood(name):
    fidelity, prediction = FIDELITIES[name](to_batch(draw_uniform(5, 6))), to_batch(draw_uniform(5, 6, seed=2))
    rescaled_loss = fidelity.rescale(0.3, 4.0).compute_loss((prediction - 0.3) / 4)
    torch.testing.assert_close(16 * rescaled_loss, fidelity.compute_loss(prediction))


@pytest.mark.parametrize("operator", OPERATORS)
@pytest.mark.parametrize("name", FIDELITIES)
def test_prox_matches_scipy(name, operator):
    op = OPERATORS[operator]()
    z = to_batch(draw_uniform(*op.domain, seed=3))
    fidelity = FIDELITIES[name](op.forward(to_batch(draw_uniform(*op.domain))))
    expected = minimize_with_scipy(lambda x: fidelity.compute_loss(op.forward(x)) + 0.1 * (x - z).square().sum(), z)
    torch.testing.assert_close(fidelity.solve_prox(op, z, 0.2), expected, atol=1e-5, rtol=0)


def test_warm_started_steps_converge_to_dense_solution():
    op = pnp.Radon((16, 16), np.arange(12) * 15)
    z = to_batch(draw_uniform(16, 16))
    y = op.forward(to_batch(draw_uniform(16, 16, seed=1)))
    matrix = build_dense_matrix(op.forward, z)
    expected = torch.linalg.solve(matrix.T @ matrix + torch.eye(256), matrix.T @ y.flatten() + z.flatten())
    data_step = GaussianFidelity(y.float(), 0.0).make_data_step(op, cg_iterations=3)
    for _ in range(8):
        actual = data_step(z.float(), 1.0)
    np.testing.assert_allclose(actual.flatten(), expected, atol=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("name", FIDELITIES)
@pytest.mark.parametrize("solver", ["lstsq", "irls", "hqs", "admm", "tval3"])
def test_solver_minimizes_objective_of_fidelity(solver, name, photo):
    op = pnp.Blur((8, 9), draw_uniform(3, 3), "periodic")
    truth = to_batch(photo[15:23, 15:24])
    problem = Problem(op, FIDELITIES[name](op.forward(truth)))
    plan = build_plan({"prior": "l2", "solver": {"name": solver, "iterations": 60}}, op.kind, op)
    objective = Objective(problem, plan.prior, truth)

    def compute_objective(x):
        penalty = objective.penalty.value(objective.filters.forward(x))
        return problem.fidelity.compute_loss(op.forward(x)) + objective.weight * penalty

    expected = compute_objective(minimize_with_scipy(compute_objective, truth)).item()
    image = solve(problem, plan.prior, plan.solver, problem.y).image
    assert compute_objective(image).item() == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("solver", SOLVERS.list_names())
def test_solver_ignores_measurements_of_zero_weight(solver, photo):
    op = pnp.SinglePixel((12, 12), 0.6)
    y = op.forward(to_batch(photo[15:27, 15:27]))
    is_ignored = draw_like(y, 0) < 0.2
    # The corruption is orthogonal to the response of a constant image, from which message passing starts.
    response = op.forward(torch.ones(1, 1, 12, 12, dtype=y.dtype)) * is_ignored
    corruption = draw_like(y, 1) * is_ignored
    corruption -= response * (response * corruption).sum() / response.square().sum().clamp(min=1e-30)
    plan = build_plan({"prior": "l2", "solver": {"name": solver, "iterations": 4}}, op.kind, op)

    def compute_effect(weights):
        clean, corrupted = (
            solve(Problem(op, GaussianFidelity(values, SIGMA, weights)), plan.prior, plan.solver, op.adjoint(y)).image
            for values in (y, y + corruption)
        )
        return (clean - corrupted).abs().max()

    assert compute_effect((~is_ignored).double()) < 1e-9
    assert compute_effect(None) > 0.05
