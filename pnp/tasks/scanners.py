"""The tomographic tasks: MRI and CT."""

from pathlib import Path
from typing import Any

import numpy as np

from pnp.io.arrays import ARRAY_SUFFIXES, read_array
from pnp.io.datasets import load_brain_mask
from pnp.operators import Fourier, Operator, Radon
from pnp.tasks.image_domain import Shape, read_binary_mask
from priors.errors import InputError, make_unknown_name_error

MASK_NAMES = ("radial", "cartesian", "variable")
BRAIN_MASKS = {f"brain{percent}": percent for percent in (10, 20, 30)}
CALIBRATION_RADIUS = 0.04
"""Relative to the Nyquist frequency. Nearly all frequencies within it are sampled, as for a scanner's calibration."""


def mri(shape: Shape, seed: int, mask: str, rate: float) -> Operator:
    """Return a `Fourier` operator. `mask` is a family that samples the fraction `rate`, a published mask, or a file."""
    if mask in MASK_NAMES:
        if not 0 < rate <= 1:
            raise InputError(f"task.rate is the fraction of frequencies sampled, above 0 and at most 1, not {rate!r}")
        return Fourier(_sample_mask(mask, shape, rate, np.random.default_rng(seed)))
    keep = read_sampling_mask(mask, shape)
    return Fourier(np.fft.ifftshift(keep) if is_centered(keep) else keep)


def read_sampling_mask(mask: str, shape: Shape | None) -> np.ndarray:
    """Return the published mask or the file `mask` as a boolean array, with its zero frequency where it is stored."""
    if mask in BRAIN_MASKS:
        keep = load_brain_mask(BRAIN_MASKS[mask])
    elif not Path(mask).suffix:
        raise make_unknown_name_error("mask", mask, [*MASK_NAMES, *BRAIN_MASKS])
    else:
        keep = read_array(mask) if Path(mask).suffix.lower() in ARRAY_SUFFIXES else read_binary_mask(mask, shape)
    if keep.ndim != 2 or (shape and keep.shape != tuple(shape)):
        raise InputError(f"the mask is {keep.shape}, but it must have the image's shape, {shape}")
    return keep != 0


def is_centered(weights: np.ndarray) -> bool:
    """Return True if a mask or a power spectrum, which are largest at low frequencies, is in `fftshift` layout."""
    is_low = np.hypot(*_compute_frequencies(weights.shape)) <= 0.25
    return bool(np.fft.ifftshift(weights)[is_low].sum() > 1.5 * weights[is_low].sum())


def _compute_frequencies(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Return the vertical and horizontal FFT frequencies, relative to the Nyquist frequency."""
    return 2 * np.fft.fftfreq(shape[0])[:, None], 2 * np.fft.fftfreq(shape[1])


def _sample_mask(family: str, shape: Shape, rate: float, rng: np.random.Generator) -> np.ndarray:
    if family == "radial":
        masks = (_build_radial_mask(shape, count) for count in range(1, 2 * sum(shape)))
        return next((keep for keep in masks if keep.mean() >= rate), np.ones(shape, bool))
    vertical, horizontal = _compute_frequencies(shape)
    radius = np.abs(vertical) if family == "cartesian" else np.hypot(vertical, horizontal)
    # Weighted sampling without replacement, with a density proportional to 1 / radius² (Efraimidis and Spirakis 2006).
    keys = rng.exponential(size=radius.shape) * (radius + CALIBRATION_RADIUS) ** 2 * (radius > CALIBRATION_RADIUS)
    ranks = np.lexsort((radius.ravel(), keys.ravel())).argsort().reshape(radius.shape)
    return np.broadcast_to(ranks < max(round(rate * radius.size), 1), shape)


def _build_radial_mask(shape: Shape, count: int) -> np.ndarray:
    """Return the mask of `count` lines through the zero frequency, at equal angles."""
    angles = np.pi * np.arange(count)[:, None] / count
    steps = np.linspace(-0.5, 0.5, max(shape) + 1) / np.maximum(abs(np.sin(angles)), abs(np.cos(angles)))
    rows, columns = (
        np.rint(size * steps * component(angles)).astype(int) % size
        for size, component in zip(shape, (np.sin, np.cos), strict=True)
    )
    keep = np.zeros(shape, bool)
    keep[rows, columns] = True
    return keep


def ct(shape: Shape, seed: int, angles: Any, detectors: int | None, centre: float | None) -> Operator:
    """Return a `Radon` operator. `angles` is a number of views over 180°, or a list or a file of degrees."""
    return Radon(shape, parse_angles(angles), detectors, centre)


def parse_angles(angles: Any) -> np.ndarray:
    """Return the view angles in degrees, from a count, a list or a file."""
    if isinstance(angles, str) and not angles.isdigit():
        return read_array(angles).ravel()
    if np.ndim(angles):
        return np.ravel(angles)
    if not str(angles).isdigit() or not int(angles):
        raise InputError(f"task.angles is a number of views, or a list or a file of degrees, not {angles!r}")
    return np.linspace(0, 180, int(angles), endpoint=False)
