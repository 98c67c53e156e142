"""Estimate the white noise of indirect measurements, which are scaled so that the image lies near [0, 1]."""

import math
from dataclasses import replace

import torch
from scipy.special import ndtri
from torch import Tensor

from pnp.config.plans import build_plan
from pnp.estimation.sampled_noise import estimate_sampled_sigma
from pnp.operators import Operator
from pnp.operators.holdout import build_folds, has_dense_random_rows, lacks_high_frequencies
from pnp.operators.restriction import restrict_measurements
from pnp.solving.execution import run_plan_on_domain
from solvers.algorithms.vamp import VAMP
from solvers.driver import solve
from solvers.fidelity import GaussianFidelity
from solvers.operator import (
    count_measurements,
    draw_white_measurements,
    fit_constant_image,
    get_channel_count,
    get_measurement_mask,
)
from solvers.problem import Problem

MIN_RESIDUAL_DEGREES_OF_FREEDOM = 50
"""They determine sigma to 10%."""
PROJECTION_ITERATIONS = 2
"""An iterative data step gains three digits, and float32 has six."""
VALIDATION_FRACTION, TARGET_VALIDATION_COUNT = 0.15, 800
"""Each fold holds out the fraction. Folds are added up to the count, which determines a median to 4%."""
ITERATIVE_TARGET_VALIDATION_COUNT = 700
"""The count if each data step runs conjugate gradients, which makes a fold expensive. It gives a median to 4.4%."""
CANDIDATE_SIGMAS = [0.7 * 2**octave / 255 for octave in range(9)]
"""The regularization path: octaves from under one 8-bit step to most of the range."""
COLD_START_ITERATIONS, WARM_START_ITERATIONS = 30, 10
"""The residuals converge long before the image does, and sooner still from the solution at the previous sigma."""
CONSTANT_START_ITERATIONS = COLD_START_ITERATIONS + 4
"""From a constant image. With an iterative data step, an initial estimate costs twelve iterations and saves four."""
INCOHERENT_TV_STRENGTH, DEFAULT_TV_STRENGTH = 0.48, 0.768
"""Total variation's best weights for random patterns, and for other operators."""
EARLY_STOP_ERROR_RATIO, TIE_ERROR_RATIO = 1.15, 1.01
"""Relative to the smallest validation error. The first is three standard errors at `TARGET_VALIDATION_COUNT`."""
NOISE_LEARNING_SOLVER = VAMP(iterations=20, level=1.0, damping=0.0, average=0.0, learn_noise=True)
"""Photographs converge in five to ten iterations, and graphics in up to sixteen."""
MAX_WELL_CONDITIONED_RATE = 0.8
"""Up to this sampling rate, a matrix of independent random rows has a condition number under 20."""


def estimate_measurement_sigma(op: Operator, y: Tensor) -> float:
    """Return the standard deviation of the noise in `y`, the measurements of one image by the real operator `op`.

    Redundant measurements give it without a prior, as do direct samples of a volume or a complex image. Otherwise it is
    estimated by cross-validation of total variation, and for dense random patterns also by EM-VAMP. Each prior counts
    the detail that it cannot recover as noise (text for total variation, fine texture for the network), so the smaller
    estimate is returned.
    """
    restricted = _exclude_zero_filled_rows(op, y)
    sigma = _estimate_from_redundancy(op, y, draw_white_measurements(restricted, y))
    op = restricted
    if sigma is None and not op.input_space.is_real_2d:
        sigma = estimate_sampled_sigma(op, y)
    if sigma is not None:
        return sigma
    sigma = _estimate_by_cross_validation(op, y)
    return min(sigma, _estimate_by_em_vamp(op, y)) if sigma and _suits_message_passing(op, y) else sigma


def _exclude_zero_filled_rows(op: Operator, y: Tensor) -> Operator:
    """Return `op` without the rows that are zero in both A and `y`, as a `forward` that multiplies by a mask leaves.

    They are placeholders, which would count as redundant measurements without noise.
    """
    is_zero = (y == 0) & get_measurement_mask(op).cast_like(y)
    if not is_zero.any():
        return op
    x = torch.randn(1, get_channel_count(op, y), *op.domain, generator=torch.Generator().manual_seed(0))
    is_placeholder = is_zero & (op.forward(x) == 0)
    return restrict_measurements(op, ~is_placeholder.all(1, keepdim=True)) if is_placeholder.any() else op


def _estimate_from_redundancy(op: Operator, y: Tensor, probe: Tensor) -> float | None:
    """Return ‖P y‖ / √(tr P), where P projects onto the orthogonal complement of the range of A.

    Complementary patterns and the two halves of a real image's spectrum are such redundancy. The trace is Hutchinson's
    estimate from the white noise `probe`. The result is None if it is too small, or if the projection does not
    converge.
    """
    if op.orthonormal:
        return None

    def compute_residual(values: Tensor) -> Tensor:
        x = fit_constant_image(op, values)[0]
        for _ in range(PROJECTION_ITERATIONS):
            x = op.data_step(values, x, 0.0)
        return values - op.forward(x)

    degrees_of_freedom = float(compute_residual(probe).square().sum())
    if degrees_of_freedom < MIN_RESIDUAL_DEGREES_OF_FREEDOM:
        return None
    residual = compute_residual(y)
    sigma = float(residual.norm()) / degrees_of_freedom**0.5
    # y − residual lies in the range of A, so its own residual measures the error of the projection.
    projection_error = float(compute_residual(y - residual).norm()) / degrees_of_freedom**0.5
    return sigma if projection_error < max(sigma, CANDIDATE_SIGMAS[0] * op.gain) / 10 else None


def _estimate_by_cross_validation(op: Operator, y: Tensor) -> float:
    """Return √(MAD(training residuals) MAD(validation residuals)) / 0.6745 for cross-validated total variation.

    Fitting shrinks the training residuals by about the factor by which it inflates the validation residuals, so their
    geometric mean estimates the noise (as in Reid, Tibshirani and Friedman 2016). The result is 0 if the weakest
    regularization predicts best, or if there are too few measurements.
    """
    target_count = ITERATIVE_TARGET_VALIDATION_COUNT if op.has_iterative_step else TARGET_VALIDATION_COUNT
    folds = build_folds(op, y, VALIDATION_FRACTION, target_count)
    if not folds:
        return 0.0
    strength = INCOHERENT_TV_STRENGTH if op.incoherent else DEFAULT_TV_STRENGTH
    method = {"prior": "tv", "solver": {"name": "admm", "iterations": COLD_START_ITERATIONS}, "strength": strength}
    plan = build_plan(method, op.kind, op)
    warm_start_solver = replace(plan.solver, iterations=WARM_START_ITERATIONS)
    is_measured = get_measurement_mask(op).value
    fold_plans = [plan] * len(folds)
    if op.has_iterative_step:
        solver = replace(plan.solver, iterations=CONSTANT_START_ITERATIONS)
        fold_plans = [
            replace(plan, solver=solver, initial=fit_constant_image(fold.training_operator, y)[0]) for fold in folds
        ]
    errors, estimates = [], []
    for sigma in CANDIDATE_SIGMAS:
        images = [
            run_plan_on_domain(
                fold_plan, fold.training_operator, GaussianFidelity(y * ~fold.validation_mask, op.gain * sigma)
            ).image
            for fold_plan, fold in zip(fold_plans, folds, strict=True)
        ]
        fold_plans = [replace(plan, solver=warm_start_solver, initial=x) for x in images]
        residuals = [((y - op.forward(x)).abs(), fold.validation_mask) for x, fold in zip(images, folds, strict=True)]
        validation_residuals = torch.cat([residual[mask] for residual, mask in residuals])
        training_residuals = torch.cat([residual[~mask & is_measured] for residual, mask in residuals])
        errors.append(float(validation_residuals.square().mean()))
        estimates.append(float(training_residuals.median() * validation_residuals.median()) ** 0.5 / ndtri(0.75))
        if errors[-1] > EARLY_STOP_ERROR_RATIO * min(errors):
            break
    # The error is nearly flat below the best weight and an underestimate is more harmful, so ties go to the largest.
    best_index = max(index for index, error in enumerate(errors) if error <= TIE_ERROR_RATIO * min(errors))
    return float(estimates[best_index]) if best_index else 0.0


def _suits_message_passing(op: Operator, y: Tensor) -> bool:
    """Return whether the rows are dense, random, broadband and well conditioned."""
    rate = count_measurements(op, y) / (get_channel_count(op, y) * math.prod(op.domain))
    is_well_conditioned = op.orthonormal or rate <= MAX_WELL_CONDITIONED_RATE
    return is_well_conditioned and has_dense_random_rows(op) and not lacks_high_frequencies(op)


def _estimate_by_em_vamp(op: Operator, y: Tensor) -> float:
    """Return the sigma that VAMP learns with the network as its prior."""
    prior = build_plan("cnn", op.kind, op).prior
    problem = Problem(op, GaussianFidelity(y, 0.0))
    return solve(problem, prior, NOISE_LEARNING_SOLVER, fit_constant_image(op, y)[0]).history[-1]["sigma"]
