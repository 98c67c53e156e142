"""Hold-out validation: splitting measurements, so that a reconstruction is scored on those that it has not used."""

import math
from functools import reduce
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pnp.operators.abilities import GroupedMeasurements, ImageDomainOperator
from pnp.operators.base import Operator
from pnp.operators.restriction import get_base_operator, restrict_measurements
from priors.numerics.spectral import idctn
from solvers.operator import count_measurements, get_measurement_mask

MIN_VALIDATION_COUNT = 8
"""Fewer held-out measurements than this give no usable error estimate."""
PINK_NOISE_IMAGE_COUNT = 24
"""The sample size for each pattern's expected power, which then has a relative standard error of 30%."""
LOW_FREQUENCY_POWER_RATIO = 4
"""A pattern with this multiple of the lower-quartile power is low-frequency. Few random patterns reach it."""
NONRANDOM_POWER_RATIO = 25
"""In trials the largest such ratio was 4 to 19 among random patterns, and 40 or more among Hadamard patterns."""
ROUNDING_POWER_RATIO = 1e-8
"""A smaller ratio is float32 rounding: the pattern does not respond to zero-mean images."""
MIN_HIGH_FREQUENCY_RESPONSE = 0.4
"""Relative to the response to white noise. Random patterns respond equally to all frequencies."""
MIN_DENSE_ROW_FRACTION = 0.2
"""The rows are dense if a pixel contributes to more than this fraction of them."""


class Fold(NamedTuple):
    """The operator of the training measurements, and the boolean mask of the validation measurements."""

    training_operator: Operator
    validation_mask: Tensor


def split_measurements(op: Operator, fraction: float, count: int = 1, seed: int = 0) -> list[Fold]:
    """Return `count` disjoint folds, each holding out a random `fraction` of the real operator's measurements."""
    layout = op.output.layout
    base = get_base_operator(op)
    groups = base.groups() if isinstance(base, GroupedMeasurements) else np.arange(math.prod(layout)).reshape(layout)
    # A separate random stream, so that the split is independent of a mask drawn from the same seed.
    order = np.random.default_rng([1, seed]).permutation(groups.max() + 1)
    group_folds = order // (fraction * len(order) + 1e-9)
    if not (isinstance(base, ImageDomainOperator) or op.incoherent):
        group_folds[groups[(groups >= 0) & _find_low_frequency_patterns(op, groups.shape)]] = -1
    fold_indices = torch.from_numpy(np.where(groups >= 0, group_folds[groups], -1))
    return [
        Fold(restrict_measurements(op, fold_indices != index), (fold_indices == index) & get_measurement_mask(op).value)
        for index in range(count)
    ]


def build_folds(op: Operator, y: Tensor, fraction: float, target_count: int, seed: int = 0) -> list[Fold]:
    """Return as many folds as hold out `target_count` measurements of `y` in total, or all of them.

    Each holds out `fraction` of the measurements, and its mask has the shape of `y`. The list is empty if fewer than
    `MIN_VALIDATION_COUNT` would be held out.
    """
    count = min(math.ceil(target_count / (fraction * count_measurements(op, y))), int(1 / fraction))
    folds = [
        Fold(training_operator, validation_mask.expand_as(y).to(y.device))
        for training_operator, validation_mask in split_measurements(op, fraction, count, seed)
        if validation_mask.any()
    ]
    return folds if sum(int(fold.validation_mask.sum()) for fold in folds) >= MIN_VALIDATION_COUNT else []


@torch.no_grad()
def lacks_high_frequencies(op: Operator) -> bool:
    """Return True if the patterns are mostly low-frequency, so that held-out ones say little about fine detail."""
    if op.incoherent or isinstance(get_base_operator(op), ImageDomainOperator):
        return False
    is_high = reduce(torch.minimum, _make_frequency_axes(op.domain)) > 0.5
    coefficients = torch.randn(1, op.channels or 1, *op.domain, generator=torch.Generator().manual_seed(0))
    coefficients.flatten(2)[..., 0] = 0  # 0/1 patterns respond far more to the mean than to any other frequency
    high_energy, total_energy = (
        float(op.forward(idctn(band)).square().sum()) for band in (coefficients * is_high, coefficients)
    )
    return high_energy < MIN_HIGH_FREQUENCY_RESPONSE * total_energy * float(is_high.float().mean())


@torch.no_grad()
def has_dense_random_rows(op: Operator) -> bool:
    """Return True if each measurement is a random sum of many pixels, so that no image excites a single one alone."""
    if op.incoherent:
        return True
    impulse = torch.zeros(1, op.channels or 1, *op.domain)
    impulse.flatten(2)[..., int(np.ravel_multi_index([size // 2 for size in op.domain], op.domain))] = 1
    # Random rows respond densely to any image. A ramp rules out Fourier rows without the cost of the power estimate.
    ramp = reduce(torch.add, _make_frequency_axes(op.domain))
    for image in (impulse, (ramp - ramp.mean()).expand_as(impulse).contiguous()):
        response = op.forward(image).abs()
        if (response > 0.05 * response.max()).float().mean() <= MIN_DENSE_ROW_FRACTION:
            return False
    return bool(_compute_relative_powers(op, op.output.layout).max() <= NONRANDOM_POWER_RATIO)


def sample_pink_noise_images(shape: tuple[int, ...], channels: int) -> Tensor:
    """Return a fixed batch of zero-mean random images with a 1/f amplitude spectrum, like that of photographs."""
    frequency = reduce(torch.hypot, _make_frequency_axes(shape))
    coefficients = torch.randn(PINK_NOISE_IMAGE_COUNT, channels, *shape, generator=torch.Generator().manual_seed(0))
    return idctn(torch.where(frequency > 0, coefficients / frequency, 0))


def _make_frequency_axes(shape: tuple[int, ...]) -> tuple[Tensor, ...]:
    """Return the DCT frequency along each axis, as a fraction of the Nyquist frequency, on a grid of `shape`."""
    return torch.meshgrid([torch.arange(size) / size for size in shape], indexing="ij")


@torch.no_grad()
def _compute_relative_powers(op: Operator, shape: tuple[int, ...]) -> np.ndarray:
    """Return each pattern's power on zero-mean natural images, divided by the lower quartile of all patterns."""
    images = sample_pink_noise_images(op.domain, op.channels or 1)
    responses = torch.cat([op.forward(image[None]) for image in images])
    power = responses.square().reshape(-1, *shape).mean(0).numpy(force=True)
    quartile = np.quantile(power, 0.25)
    if not quartile and power.any():  # rows of zeros, as in `x * mask`, are not patterns
        quartile = np.quantile(power[power > 0], 0.25)
    return power / (quartile or 1)


@torch.no_grad()
def _find_low_frequency_patterns(op: Operator, shape: tuple[int, ...]) -> np.ndarray:
    """Return a mask of the patterns that are constant, or that have far more power on natural images than most.

    If they were held out, their errors would dominate the validation loss.
    """
    power = _compute_relative_powers(op, shape)
    dc_response = op.forward(torch.ones(1, op.channels or 1, *op.domain))
    measures_mean = dc_response.reshape(-1, *shape).any(0).numpy(force=True)
    return (power > LOW_FREQUENCY_POWER_RATIO) | (measures_mean & (power < ROUNDING_POWER_RATIO))
