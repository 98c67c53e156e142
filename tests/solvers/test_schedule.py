import numpy as np
import pytest
import torch
from support import build_task_operator

import pnp
from pnp.config.plans import build_plan
from solvers.fidelity import GaussianFidelity
from solvers.problem import Problem


def build_schedule(method, sigma, op=None, **settings):
    op = op or pnp.Identity((8, 8))
    plan = build_plan({"base": method, "solver": settings}, op.kind, op)
    problem = Problem(op, GaussianFidelity(op.forward(torch.zeros(1, 1, *op.domain)), sigma))
    return plan.solver.build_schedule(problem, plan.prior)


def count_deblurring_iterations(kernel_size, sigma, method="wavelet", **settings):
    op = build_task_operator("deblur", (45, 51), kernel="disk", size=kernel_size)
    return len(build_schedule(method, sigma, op, **settings).sigmas)


def test_sigma_decreases_geometrically():
    schedule = build_schedule("gmm+hqs", 0.03, iterations=4, start=0.4, level=1, unmeasured=0.04)
    np.testing.assert_allclose(schedule.sigmas, [0.4, 0.2, 0.1, 0.05])


def test_rho_is_coupling_times_variance_ratio():
    schedule = build_schedule("gmm+hqs", 0.1, iterations=3, start=0.4, level=1, coupling=0.5)
    np.testing.assert_allclose(schedule.rhos, [0.5 / 16, 0.5 / 4, 0.5])


def test_iteration_count_follows_decay_rate():
    assert len(build_schedule("gmm+hqs", 0.001, iterations=None, start=1.024, level=1, fall=0.5).sigmas) == 11


def test_iteration_count_grows_with_kernel_and_falls_with_noise():
    counts = [count_deblurring_iterations(size, sigma) for size, sigma in ((3, 0.1), (3, 0.001), (21, 0.001))]
    assert counts[0] < counts[1] < counts[2]


def test_stated_iteration_count_is_kept():
    assert count_deblurring_iterations(21, 0.001, iterations=3) == 3


def test_only_iterate_trained_prior_gets_fewer_iterations():
    plain, unreduced, reduced = (
        count_deblurring_iterations(1, 0, method, haste=haste)
        for method, haste in (("cnn+admm", 1.5), ("cnn_iterate+admm", None), ("cnn_iterate+admm", 1.5))
    )
    assert plain == unreduced
    assert reduced == pytest.approx(plain / 1.5, abs=0.5)
