"""Solvers on problems whose minimum is known independently."""

import numpy as np
import pytest
import torch
from skimage.restoration import denoise_tv_chambolle
from support import OPERATORS, add_noise, build_dense_matrix, build_task_operator, compute_psnr, draw_uniform, to_batch

import pnp
from pnp.config.plans import build_plan
from pnp.operators.initial_estimate import compute_initial_estimate
from solvers.driver import solve
from solvers.fidelity import GaussianFidelity
from solvers.problem import Objective, Problem

slow = pytest.mark.slow


@pytest.mark.parametrize("solver", ["lstsq", "irls", pytest.param("hqs", marks=slow), "admm", "tval3"])
@pytest.mark.parametrize("operator", ["denoise", "spc", pytest.param("blur_even", marks=slow), "blur_periodic"])
@pytest.mark.parametrize("prior", [{"name": "l2", "border": "periodic"}, pytest.param("gaussian", marks=slow)], ids=str)
def test_quadratic_objective_matches_dense_solve(solver, operator, prior, photo):
    op = OPERATORS[operator]((9, 11))
    truth = op.extend(to_batch(photo[15:24, 15:26]))
    problem = Problem(op, GaussianFidelity(op.forward(truth), 0.05))
    plan = build_plan({"prior": prior, "solver": solver}, op.kind, op)
    objective = Objective(problem, plan.prior, truth)
    a, d = build_dense_matrix(op.forward, truth), build_dense_matrix(objective.filters.forward, truth)
    weight = objective.weight * objective.penalty.weights(truth, 1.0)
    minimizer = torch.linalg.solve(a.T @ a + weight * d.T @ d, a.T @ problem.y.flatten()).view_as(truth)
    y = problem.y.float()  # as in `pnp.restore`; in float64 every inner solve would run to rounding
    solution = solve(Problem(op, GaussianFidelity(y, 0.05)), plan.prior, plan.solver, compute_initial_estimate(op, y))
    tolerance = 1e-2 if solver == "tval3" else 1e-3
    assert solution.history[-1]["objective"] == pytest.approx(float(objective(minimizer)), rel=tolerance)


@slow
@pytest.mark.parametrize(("task", "sigma"), [("denoise", 0.1), ("deblur", 0.01), ("inpaint", 0.02), ("spc", 0)])
def test_solvers_reach_same_tv_objective(photo, task, sigma):
    op = build_task_operator(task, photo.shape)
    y = add_noise(op(photo), sigma)
    results = [pnp.restore(y, op, prior="tv", solver=solver, sigma=sigma) for solver in ("irls", "hqs", "admm")]
    objectives = [result.history[-1]["objective"] for result in results]
    assert max(objectives) < 1.001 * min(objectives)
    assert results[2].status == "converged" or task == "inpaint"


@slow
@pytest.mark.parametrize("solver", ["irls", "hqs", "admm", "tval3"])
def test_tv_denoising_matches_scikit_image(photo, solver):
    y, weight = add_noise(photo, 0.1), pnp.prior("tv").prior.weight(0.1, 1)
    expected = denoise_tv_chambolle(y, weight=weight, eps=0, max_num_iter=3000)
    image = pnp.restore(y, pnp.Identity(y.shape), prior="tv", solver=solver, sigma=0.1, scale=1).image
    assert compute_psnr(image, expected) > 55


def test_orthogonal_wavelet_minimum_is_one_shrinkage(photo):
    prior, y = pnp.prior("wavelet", shift_invariant=False, p=1, wavelet="db2"), add_noise(photo, 0.1)
    result = pnp.restore(y, pnp.Identity(y.shape), prior=prior, solver="admm", sigma=0.1, scale=1)
    assert compute_psnr(result.image, prior.denoise(y, 0.1)) > 55


@slow
@pytest.mark.parametrize("solver", ["admm", "tval3", "irls"])
def test_tv_recovers_piecewise_constant_image(solver):
    x = np.full((32, 33), 0.2)
    x[8:20, 10:25] = 0.9
    op = pnp.SinglePixel(x.shape, 0.3)
    assert compute_psnr(pnp.restore(op(x), op, prior="tv", solver=solver, sigma=0).image, x) > 50


def test_projected_gradient_finds_gaussian_posterior_mode():
    class StandardNormal(pnp.Prior):
        def denoise(self, x, sigma):
            return x / (1 + sigma**2)

        def score(self, x, sigma=0.0):
            return -x

    y, solver = draw_uniform(6, 7), {"name": "pgd", "iterations": 200, "coupling": 1, "momentum": 0.8}
    result = pnp.restore(y, pnp.Identity(y.shape), prior=StandardNormal(), solver=solver, sigma=0.5, scale=1)
    np.testing.assert_allclose(result.image, y / 1.25, atol=1e-5)
