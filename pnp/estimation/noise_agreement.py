"""Test whether two noise models are equal within the error of an estimate from one image."""

import math
from dataclasses import replace

import numpy as np

from pnp.estimation.observation import Observation
from pnp.noise.base import Noise, SpatiallyCorrelated

SAMPLING_ERROR_FACTOR, CONTENT_ERROR = 2.0, 0.02
"""The relative standard error of a sigma from n pixels is hypot(2 / √n, 0.02), as measured on the tuning set. The
second term is due to the scene."""
MAX_Z_SCORE = 2
"""A false rejection is harmless, since the image then keeps its own estimate, so the test is at the 5% level."""
OCTAVE_FREQUENCIES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)
"""In cycles per pixel. The spectra of correlated noise are compared at these."""


def agrees_with_estimate(noise: Noise, observation: Observation) -> bool:
    """Return whether `noise` is consistent with `observation.noise`, which was estimated from its measurements.

    The models are compared by what they predict, so their types may differ: by the standard deviation of each
    measurement and, if they are spatially correlated, by their amplitude spectra.
    """
    estimate, y, mask = observation.noise, observation.y, observation.get_mask()
    stds = [replace(observation, noise=model).compute_stds().expand_as(y)[mask] for model in (noise, estimate)]
    pairs = [[values.double().numpy(force=True) for values in stds]]
    if isinstance(noise, SpatiallyCorrelated) and isinstance(estimate, SpatiallyCorrelated):
        pairs.append([_compute_amplitude_spectrum(model, y.shape[1]) for model in (noise, estimate)])
    elif isinstance(noise, SpatiallyCorrelated) or isinstance(estimate, SpatiallyCorrelated):
        return False
    tolerance = MAX_Z_SCORE * math.hypot(SAMPLING_ERROR_FACTOR / len(stds[0]) ** 0.5, CONTENT_ERROR)
    return all(np.linalg.norm(first - second) <= tolerance * np.linalg.norm(second) for first, second in pairs)


def _compute_amplitude_spectrum(noise: SpatiallyCorrelated, channel_count: int) -> np.ndarray:
    densities = [np.linalg.eigvalsh(noise.density(frequency, channel_count)) for frequency in OCTAVE_FREQUENCIES]
    return np.sqrt(np.clip(densities, 0, None))
