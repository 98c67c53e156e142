import numpy as np
import pytest
from scipy import ndimage
from support import OPERATORS, add_noise, build_task_operator, compute_psnr, draw_uniform, to_batch

import pnp
from pnp.config.plans import build_plan
from solvers.fidelity import GaussianFidelity
from solvers.problem import Objective, Problem

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("operator", ["spc", "blur_periodic"])
def test_diagonal_basis_records_true_objective(photo, operator):
    op = OPERATORS[operator](photo.shape)
    y = add_noise(op(photo), 0.02)
    result = pnp.restore(y, op, "tv", sigma=0.02, scale=1)
    plan, x = build_plan("tv", op.kind, op), to_batch(result.image)
    problem = Problem(op, GaussianFidelity(op.parse_measurements(y).to(x), 0.02), plan.strength)
    assert result.history[-1]["objective"] == pytest.approx(float(Objective(problem, plan.prior, x)(x)), rel=1e-4)
    irls = pnp.restore(y, op, prior="tv", solver="irls", sigma=0.02, scale=1, strength=plan.strength / 0.3)
    assert result.history[-1]["objective"] == pytest.approx(irls.history[-1]["objective"], rel=1e-3)


def test_stopping_rule_ignores_domain_margin(camera):
    x = camera[100:228, 180:308]
    op = pnp.Blur(x.shape, np.eye(15))
    y = add_noise(op(x), 0.01)
    stopped = pnp.restore(y, op, "tv", sigma=0.01, scale=1)
    converged = pnp.restore(y, op, "tv", solver={"tolerance": 0}, sigma=0.01, scale=1)
    assert len(stopped.history) < 100
    assert compute_psnr(stopped.image, x) == pytest.approx(compute_psnr(converged.image, x), abs=0.05)


def test_tv_converges_on_noiseless_projections(photo):
    op = pnp.Radon(photo.shape, np.arange(15) * 12)
    assert pnp.restore(op(photo), op, "tv", sigma=0).status == "converged"


def test_schedule_extends_further_for_smooth_image(camera):
    textured = camera[400:464, 300:364]
    smooth = 6 * ndimage.gaussian_filter(1.0 * (draw_uniform(64, 64) < 0.003), 1.2)
    op = build_task_operator("mri", textured.shape)
    iteration_counts, gains = [], []
    for x in (textured, smooth):
        extended, plain = (pnp.restore(op(x), op, solver=solver, sigma=0) for solver in (None, {"deepen": 1}))
        iteration_counts.append(len(extended.history))
        gains.append(compute_psnr(extended.image, x) - compute_psnr(plain.image, x))
    assert iteration_counts[0] < iteration_counts[1]
    assert gains[0] > -0.2
    assert gains[1] > 0.4
