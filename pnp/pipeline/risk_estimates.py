"""Estimates of a method's mean squared error without ground truth: cross-validation and Monte Carlo SURE."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pnp.config.plans import Plan
from pnp.estimation.observation import Observation
from pnp.noise.base import Biased, SpatiallyCorrelated, compute_noise_mean, compute_noise_std
from pnp.noise.speckle import Speckle
from pnp.operators.holdout import Fold
from pnp.pipeline.restoration import restore_observation
from solvers.operator import get_measurement_mask

PROBE_STEP = 0.05
"""The finite-difference step relative to the noise: small enough for a derivative, and far above float32's rounding."""
TARGET_PROBED_COUNT, MAX_PROBE_COUNT = 40_000, 4
"""A small image gets several probes, until this many values are probed in total."""
BLOCK_SIZE = 8
"""SURE's terms are correlated over about a patch, so its standard error is computed from block means."""


class Losses(NamedTuple):
    """Approximately independent loss samples, whose mean is the risk estimate."""

    values: np.ndarray
    holdout_excess: float = 0.0
    """The mean squared difference between the images that were scored and the image from all measurements."""


@torch.no_grad()
def compute_holdout_losses(
    plan: Plan, observation: Observation, folds: list[Fold], seed: int, full_image: Tensor | None = None
) -> Losses:
    """Return (yᵢ − ŷᵢ)² for each held-out measurement i, where ŷ is predicted from the fold's training measurements.

    Under correlated noise the training measurements reveal part of the held-out noise, so the covariance penalty
    2 cov(ŷᵢ, yᵢ) is added.

    Args:
        plan: the method.
        observation: all measurements.
        folds: the splits into training and validation measurements.
        seed: of the probe for the covariance penalty.
        full_image: the restoration from all measurements, for `Losses.holdout_excess`.
    """
    op = observation.op

    def restore_fold(fold: Fold, y: Tensor) -> Tensor:
        return restore_observation(
            plan, replace(observation, op=fold.training_operator, y=y * ~fold.validation_mask), on_domain=True
        ).image

    def predict_mean(x: Tensor) -> Tensor:
        return compute_noise_mean(observation.noise, observation.units.predict_measurements(op, x))

    def predict_fold(fold: Fold, y: Tensor) -> Tensor:
        return predict_mean(restore_fold(fold, y))

    losses, excesses = [], []
    for fold in folds:
        x = restore_fold(fold, observation.y)
        excesses.append(0.0 if full_image is None else float((op.crop(x) - full_image).square().mean()))
        prediction = predict_mean(x)
        squared_errors = (observation.y - prediction).square()
        if isinstance(observation.noise, SpatiallyCorrelated):
            squared_errors += 2 * _estimate_divergence(observation, partial(predict_fold, fold), prediction, 1, seed)
        losses.append(squared_errors[fold.validation_mask])
    return Losses(torch.cat(losses).double().numpy(force=True), float(np.mean(excesses)))


@torch.no_grad()
def compute_sure_losses(plan: Plan, observation: Observation, x: Tensor, seed: int) -> Losses:
    """Return block means of Stein's unbiased risk estimate for the denoised image `x` (Ramani et al. 2008).

    For any noise covariance Σ it is ‖x − y‖² − tr Σ + 2 tr(Σ ∂x/∂y). Under biased noise, x stands for the mean
    of its measurements.
    """
    op = observation.op

    def to_measurement_layout(image: Tensor) -> Tensor:
        return compute_noise_mean(observation.noise, op.encode_measurements(op.decode_image(image)))

    def denoise_measurements(y: Tensor) -> Tensor:
        return to_measurement_layout(restore_observation(plan, replace(observation, y=y)).image)

    denoised = to_measurement_layout(x)
    terms = (denoised - observation.y).square() - _estimate_variances(observation)
    if observation.compute_rms_sigma():
        probe_count = min(math.ceil(TARGET_PROBED_COUNT / x.numel()), MAX_PROBE_COUNT)
        terms += 2 * _estimate_divergence(observation, denoise_measurements, denoised, probe_count, seed)
    terms *= get_measurement_mask(op).cast_like(x)
    block_size = min(BLOCK_SIZE, *x.shape[2:])
    for axis in range(2, x.ndim):
        terms = terms.unfold(axis, block_size, block_size).mean(-1)
    return Losses(terms.flatten().double().numpy(force=True))


def _estimate_divergence(
    observation: Observation, function: Callable[[Tensor], Tensor], value: Tensor, probe_count: int, seed: int
) -> Tensor:
    """Return diag(Σ ∂f/∂y), as the mean of b (f(y + ε b) − f(y)) / ε over probes b of covariance Σ. `value` is f(y)."""
    rng = np.random.default_rng(seed)
    total = torch.zeros_like(value)
    for _ in range(probe_count):
        probe = _draw_probe(observation, rng) * get_measurement_mask(observation.op).cast_like(value)
        total += probe * (function(observation.y + PROBE_STEP * probe) - value)
    return total / (PROBE_STEP * probe_count)


def _draw_probe(observation: Observation, rng: np.random.Generator) -> Tensor:
    if isinstance(observation.noise, SpatiallyCorrelated):
        mean = observation.estimate_noiseless()
        return observation.draw_measurements(mean, rng) - mean
    # Rademacher probes have the same covariance as Gaussian ones, and give an estimate of lower variance.
    signs = torch.from_numpy(rng.choice([-1.0, 1.0], observation.y.shape)).to(observation.y)
    return _estimate_stein_stds(observation) * signs


def _estimate_stein_stds(observation: Observation) -> Tensor:
    """Return s such that cov(f(y), y) ≈ E[s² ∂f/∂y].

    Under speckle, s = y / √looks makes this exact for any f that is linear in log y, and keeps the probed y positive.
    """
    noise = observation.noise
    if isinstance(noise, Speckle):
        return compute_noise_std(noise, observation.y)
    if isinstance(noise, Biased):
        return compute_noise_std(noise, noise.invert_mean(observation.estimate_noiseless()))
    return observation.compute_stds()


def _estimate_variances(observation: Observation) -> Tensor:
    """Return the noise variance of each measurement. Under speckle, its unbiased estimate is y² / (looks + 1)."""
    noise = observation.noise
    if isinstance(noise, Speckle):
        return observation.y.square() / (noise.looks + 1)
    return _estimate_stein_stds(observation).square()
