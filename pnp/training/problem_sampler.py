"""Random inverse problems and random ADMM settings for iterate training."""

import math
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter
from torch import Tensor

from pnp.config.choices import ComponentChoice
from pnp.config.factories import omit_keys
from pnp.config.schema import Settings
from pnp.config.solvers import build_solver
from pnp.config.tasks import build_simulated_tasks
from pnp.noise.base import draw_standard_normal
from pnp.operators import Blur, Operator
from priors.base import Prior
from priors.cnn.iterate_prior import MAX_ITERATION_COUNT
from priors.errors import InputError
from solvers.algorithms.admm import ADMM
from solvers.fidelity import GaussianFidelity
from solvers.operator import get_measurement_mask
from solvers.problem import Problem

MIN_PROBLEM_SIZE = 64
"""In pixels per side. The network's effective receptive radius is about half of it."""
LOG_SETTING_STD = 0.25
"""Of the log-normal factors on the noise and the solver's settings, so that the network generalizes to others."""
LOG_SIGMA_ERROR_STD = 0.12
"""Of the ratio between the sigma that the solver is given and the true one. Estimates have about this error."""
KERNEL_ERROR_PROBABILITY, MAX_KERNEL_ERROR_STD = 0.25, 0.4
"""Like a measured kernel, the solver's kernel may have an independent relative error in each entry."""
KERNEL_MODULATION_PROBABILITY, KERNEL_MODULATION_LENGTH = 0.35, 1.2
"""A kernel may be multiplied by a smooth random field, whose peaks cause ghosting, as pauses in camera shake do."""
ITERATION_FRACTION_RANGE = (0.35, 0.9)
"""Of a solve's iteration count, relative to the default count."""
LONG_SOLVE_PROBABILITY, LONG_SOLVE_FACTOR = 0.06, 3
MIN_ITERATION_COUNT = 4
"""With fewer iterations, sigma decreases too steeply to learn from."""


def sample_task(problems: list[Settings], rng: np.random.Generator) -> tuple[Operator, float]:
    """Return the operator and the noise standard deviation of a random entry of a recipe's `problems`."""
    if not problems:
        raise InputError("train.problems holds no task; add one, or set train.rehearsal=0")
    weights = np.array([entry.get("weight", 1) for entry in problems])
    entry = problems[rng.choice(len(problems), p=weights / weights.sum())]
    choices = {key: values for key, values in entry.items() if isinstance(values, list)}
    settings = entry | {key: values[rng.integers(len(values))] for key, values in choices.items()}
    (task,) = build_simulated_tasks(omit_keys(settings, "weight", "side"), int(rng.integers(2**31)))
    size = max(settings.get("side", MIN_PROBLEM_SIZE), MIN_PROBLEM_SIZE)
    op = task.build_operator((size, size))
    if isinstance(op, Blur) and rng.random() < KERNEL_MODULATION_PROBABILITY:
        field = gaussian_filter(rng.standard_normal(op.kernel.shape), KERNEL_MODULATION_LENGTH)
        op = Blur(op.shape, op.kernel * np.exp(field / field.std()), op.boundary)
    return op, task.operator_factory.extras.sigma * rng.lognormal(sigma=LOG_SETTING_STD)


def simulate_problem(ground_truth: Tensor, op: Operator, sigma: float, rng: np.random.Generator) -> Problem:
    """Return noisy measurements of `ground_truth` as a problem whose sigma, and sometimes kernel, is inexact."""
    clean = op.forward(ground_truth)
    y = clean + sigma * draw_standard_normal(clean, rng) * get_measurement_mask(op).cast_like(clean)
    if isinstance(op, Blur) and rng.random() < KERNEL_ERROR_PROBABILITY:
        log_errors = rng.uniform(0, MAX_KERNEL_ERROR_STD) * rng.standard_normal(op.kernel.shape)
        model_error = Blur(op.shape, op.kernel * np.exp(log_errors), op.boundary).forward(ground_truth) - clean
        y += model_error
        sigma = math.hypot(sigma, float(model_error.std()))
    return Problem(op, GaussianFidelity(y, sigma * rng.lognormal(sigma=LOG_SIGMA_ERROR_STD)))


def sample_solver(problem: Problem, kind: str, prior: Prior, rng: np.random.Generator) -> ADMM:
    """Return ADMM with random perturbations of its default settings for this `kind` of task."""
    default = build_solver(ComponentChoice("admm"), prior, kind, {})[0].component
    assert isinstance(default, ADMM)
    names = ("start", "level", "unmeasured", "coupling")
    solver = replace(default, **{name: getattr(default, name) * rng.lognormal(sigma=LOG_SETTING_STD) for name in names})
    factor = LONG_SOLVE_FACTOR if rng.random() < LONG_SOLVE_PROBABILITY else rng.uniform(*ITERATION_FRACTION_RANGE)
    iteration_count = round(factor * solver.build_schedule(problem, prior).planned_count)
    return replace(solver, iterations=min(max(iteration_count, MIN_ITERATION_COUNT), MAX_ITERATION_COUNT))
