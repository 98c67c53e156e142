"""A test of whether Hadamard measurements fit the stated order, pairing and flatten order.

Natural images have most of their power in low-sequency patterns. The magnitudes of the measurements correlate with
the patterns' expected power only in the correct arrangement.
"""

import math
from itertools import product

import numpy as np
import torch

from pnp.operators.holdout import sample_pink_noise_images
from pnp.operators.patterns import Hadamard
from pnp.tasks.patterns import subtract_pairs, to_signed_hadamard
from priors.errors import InputError

MIN_MEASUREMENT_COUNT = 100
"""Fewer measurements fit any order by chance."""
MIN_CORRELATION_MARGIN, MIN_CORRELATION = 0.25, 0.52
"""What another arrangement must exceed, relative to the stated one and absolutely. Photographs reach 0.55 to 0.75 in
the correct arrangement, and text up to 0.5 in a wrong one."""
MIN_MEDIAN_TO_STD_RATIO = 0.05
"""Sparser measurements come from stripes or a point, and fit any order."""


def validate_hadamard_arrangement(
    measurements: np.ndarray, shape: tuple[int, ...], flatten: str, order: str, pairs: str | None
) -> None:
    """Raise InputError, naming the settings, if another `pairs`, `order` or `flatten` clearly fits better."""
    measurements = np.nan_to_num(measurements.reshape(len(measurements), -1).mean(1), nan=np.nanmedian(measurements))
    stated = (pairs, order, flatten)
    flatten_orders = [flatten] if shape[0] == shape[1] else dict.fromkeys([flatten, "C", "F"])
    powers = {name: _compute_expected_powers(shape, name) for name in flatten_orders}
    correlations = {}
    for arrangement in product(dict.fromkeys([pairs, None, "interleaved", "halves"]), Hadamard.ORDERS, powers):
        pairing, row_order, flatten_order = arrangement
        if pairing and len(measurements) % 2:
            continue
        values = subtract_pairs(measurements, pairing) if pairing else measurements
        if MIN_MEASUREMENT_COUNT <= len(values) <= len(powers[flatten_order]):
            rows = Hadamard(shape, len(values), row_order, None, flatten_order).rows.value.numpy()
            signed = np.nan_to_num(to_signed_hadamard(values, rows))
            correlations[arrangement] = _correlate_magnitudes(signed[1:], powers[flatten_order][rows[1:]])
    if stated not in correlations:
        return
    best = max(correlations, key=lambda arrangement: correlations[arrangement])
    if correlations[best] > max(correlations[stated] + MIN_CORRELATION_MARGIN, MIN_CORRELATION):
        settings = zip(("pairs", "order", "flatten"), best, stated, strict=True)
        changes = " ".join(f"task.{name}={value or 'null'}" for name, value, given in settings if value != given)
        raise InputError(
            f"the measurements do not fit these Hadamard patterns, but they fit those of {changes}; for a custom "
            "order give task.indices, and to skip this test add task.check=false"
        )


def _compute_expected_powers(shape: tuple[int, ...], flatten: str) -> np.ndarray:
    """Return the mean squared response of every Hadamard row, in natural order, to 1/f images."""
    row_count = math.prod(Hadamard(shape, 1, "natural", None, flatten).padded_shape)
    patterns = Hadamard(shape, row_count, "natural", None, flatten)
    responses = torch.stack([patterns.forward(image[0]) for image in sample_pink_noise_images(shape, 1)])
    return responses.square().mean(0).numpy()


def _correlate_magnitudes(values: np.ndarray, expected_power: np.ndarray) -> float:
    """Return the correlation of √|values| with its expectation, so that neither peaks nor noise dominate."""
    magnitudes = np.abs(values) ** 0.5
    is_informative = np.ptp(magnitudes) and np.median(magnitudes) ** 2 > MIN_MEDIAN_TO_STD_RATIO * values.std()
    return float(np.corrcoef(magnitudes, expected_power**0.25)[0, 1]) if is_informative else 0.0
