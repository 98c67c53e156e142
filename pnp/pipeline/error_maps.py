"""Per-pixel standard errors for any prior and operator.

The equivariant parametric bootstrap (Tachella and Pereyra 2024) gives a heuristic score, and a split-conformal quantile
(Lei et al. 2018) on a simulated problem with a known ground truth gives its scale.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import cycle, islice

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from pnp.config.plans import Plan
from pnp.estimation.observation import Observation
from pnp.pipeline.group_actions import Rotation, Shift, get_default_transform, list_flips, sample_transform
from pnp.pipeline.restoration import restore_observation
from priors.numerics.smoothing import apply_box_filter

INTERVAL_HALF_WIDTH = 2
"""In standard errors."""
NOMINAL_COVERAGE = math.erf(INTERVAL_HALF_WIDTH / math.sqrt(2))
"""The probability that a Gaussian error lies in that interval: 95.45%."""


@torch.no_grad()
def estimate_error_map(plan: Plan, observation: Observation, x: Tensor, sample_count: int) -> Tensor:
    """Return the standard error of each entry of `x`, the restoration of `observation` by `plan`.

    The result is s max(q / 2, 1), where s is the bootstrap score from `sample_count` replicates and q is the conformal
    quantile of |error| / s on a calibration problem. The lower bound applies where over 95% of the pixels are restored
    exactly, as around a small hole: q is then zero, although the other pixels have errors. A complex image has an
    error for each of its real and imaginary channels.
    """
    rng = np.random.default_rng(0)
    flips = islice(cycle(list_flips(x.ndim - 2)), sample_count)
    transforms = (sample_transform(observation.op, flip, rng) for flip in flips)
    score = _compute_bootstrap_score(plan, observation, x, transforms, rng)
    quantile = compute_conformal_quantile(_simulate_nonconformity(plan, observation, x, rng), NOMINAL_COVERAGE)
    return score * max(quantile / INTERVAL_HALF_WIDTH, 1)


def compute_conformal_quantile(values: Tensor, coverage: float) -> float:
    """Return the ⌈(n + 1) `coverage`⌉-th smallest of the n `values`, or the largest if that rank exceeds n.

    A new value that is exchangeable with them is at most the result with a probability of at least rank / (n + 1).
    """
    count = values.numel()
    return float(values.flatten().kthvalue(min(math.ceil((count + 1) * coverage), count)).values)


def _compute_bootstrap_score(
    plan: Plan, observation: Observation, x: Tensor, transforms: Iterable[Shift | Rotation], rng: np.random.Generator
) -> Tensor:
    """Return the root of the mean of T⁻¹ (R(A T x + n) − T x)² over `transforms` T and over neighboring pixels.

    R is the restoration and n is new noise. Without T the errors would be near zero, since the prior reproduces `x`
    from these measurements. The score is at least the solver's rounding error, so that it is a valid divisor.
    """
    squared_error = torch.zeros_like(x)
    replicate_count = torch.zeros_like(x[:, :1])
    for transform in transforms:
        ground_truth = transform(x)
        error = _simulate_restoration(plan, observation, ground_truth, rng) - ground_truth
        squared_error += transform.apply_inverse(error.square())
        replicate_count += transform.apply_inverse(torch.ones_like(replicate_count))
    variance = _pool_scales(squared_error) / _pool_scales(replicate_count)
    return variance.sqrt().clamp(min=torch.finfo(torch.float32).eps * observation.units.span)


def _simulate_nonconformity(plan: Plan, observation: Observation, x: Tensor, rng: np.random.Generator) -> Tensor:
    """Return |error| / score for each entry of a calibration problem with the same operator, noise and method.

    The bootstrap underestimates the error, because it cannot lose the detail that `x` has already lost. Downsampled by
    2, `x` has fine detail again and serves as a known ground truth. The score of its restoration has one replicate.
    """
    ground_truth = _downsample_and_mirror(x)
    restored = _simulate_restoration(plan, observation, ground_truth, rng)
    transform = get_default_transform(observation.op, list_flips(x.ndim - 2)[0])
    return (restored - ground_truth).abs() / _compute_bootstrap_score(plan, observation, restored, [transform], rng)


def _simulate_restoration(plan: Plan, observation: Observation, x: Tensor, rng: np.random.Generator) -> Tensor:
    """Return R(A x + n), for newly drawn noise n."""
    op = observation.op
    y = observation.draw_measurements(observation.units.predict_measurements(op, op.extend(x)), rng)
    return restore_observation(plan, replace(observation, y=y)).image


def _pool_scales(values: Tensor) -> Tensor:
    """Return the weighted mean of a pyramid of `values`, in which level k is box-filtered and has the weight 2⁻ᵏ⁻¹.

    A few replicates estimate one pixel's variance poorly. The coarsest level is the mean of the whole image.
    """
    shape = values.shape[2:]
    if max(shape) == 1:
        return values
    coarse = _pool_scales(F.interpolate(values, [(size + 1) // 2 for size in shape], mode="area"))
    return apply_box_filter(values + F.interpolate(coarse, shape), 1) / 2


def _downsample_and_mirror(x: Tensor) -> Tensor:
    """Return `x` averaged over pairs along each spatial axis, and extended to its shape by symmetric reflection."""
    for axis in range(2, x.ndim):
        size = x.shape[axis]
        even_indices = torch.arange(0, size, 2)
        half = (x.index_select(axis, even_indices) + x.index_select(axis, (even_indices + 1).clamp(max=size - 1))) / 2
        x = torch.cat([half, half.flip(axis)], axis).narrow(axis, 0, size)
    return x
