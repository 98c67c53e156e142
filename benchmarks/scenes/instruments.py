"""Noise-free simulations of scientific instruments."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import signal, special

from benchmarks.scenes.base import (
    IMAGE_SIZE,
    SceneGenerator,
    build_coordinates,
    downsample_image,
    normalize_range,
    sample_smooth_field,
)

STAR_FWHM_RANGE = (1.2, 3.0)
"""In pixels, before integration over the pixel area."""
STAR_OVERSAMPLING = 2
AIRY_FWHM = 3.2327
"""The full width at half maximum of (2 J₁(r) / r)²."""
MOFFAT_EXPONENT = 2.5


def _compute_airy_profile(radius: np.ndarray) -> np.ndarray:
    """Return the intensity at `radius`, which is in units of the FWHM."""
    argument = np.maximum(AIRY_FWHM * radius, 1e-9)
    return (2 * special.j1(argument) / argument) ** 2


def _compute_moffat_profile(radius: np.ndarray) -> np.ndarray:
    """Return the intensity at `radius`, which is in units of the FWHM."""
    return (1 + 4 * (2 ** (1 / MOFFAT_EXPONENT) - 1) * radius**2) ** -MOFFAT_EXPONENT


def _generate_star_field(compute_profile: Callable[[np.ndarray], np.ndarray], rng: np.random.Generator) -> np.ndarray:
    rows, columns = build_coordinates(STAR_OVERSAMPLING)
    fwhm = np.exp(rng.uniform(*np.log(STAR_FWHM_RANGE)))
    stars = np.zeros(rows.shape)
    for row, column in rng.uniform(-IMAGE_SIZE / 2, IMAGE_SIZE / 2, (rng.integers(15, 80), 2)):
        stars += 10 ** rng.uniform(-1.2, 0) * compute_profile(np.hypot(rows - row, columns - column) / fwhm)
    sky_level = rng.uniform(0, 0.15)
    return sky_level + (1 - sky_level) * normalize_range(downsample_image(stars, STAR_OVERSAMPLING))


def _generate_zone_plate(rng: np.random.Generator) -> np.ndarray:
    """Return a radial chirp that reaches 0.15 to 0.5 cycles per pixel at half the image size from its center."""
    rows, columns = build_coordinates() - rng.uniform(-8, 8, (2, 1, 1))
    phase = 2 * np.pi * rng.uniform(0.15, 0.5) * (rows**2 + columns**2) / IMAGE_SIZE
    return 0.5 + rng.uniform(0.15, 0.5) * np.cos(phase)


def _generate_fringes(rng: np.random.Generator) -> np.ndarray:
    """Return an off-axis interferogram of a smooth wavefront under a Gaussian beam."""
    rows, columns = build_coordinates()
    angle, period = rng.uniform(0, np.pi), rng.uniform(3, 12)
    cycles = (rows * np.cos(angle) + columns * np.sin(angle)) / period + rng.uniform(1, 5) * sample_smooth_field(rng)
    beam = np.exp(-(rows**2 + columns**2) / rng.uniform(60, 150) ** 2)
    return beam * (1 + rng.uniform(0.4, 1) * np.cos(2 * np.pi * cycles)) / 2


def _generate_spectrogram(rng: np.random.Generator) -> np.ndarray:
    """Return the top 60 dB of the spectrogram of three frequency-modulated harmonic tones."""
    window_size, hop_size = 2 * IMAGE_SIZE, IMAGE_SIZE // 2
    time = np.linspace(0, 1, window_size + hop_size * (IMAGE_SIZE - 1))
    waveform = np.zeros(time.shape)
    for _ in range(3):
        vibrato = 0.08 * np.sin(rng.uniform(5, 40) * time)
        frequency = rng.uniform(0.02, 0.08) * (1 + rng.uniform(-0.5, 0.5) * time + vibrato)
        envelope = np.exp(-(((time - rng.random()) / rng.uniform(0.1, 0.4)) ** 2))
        waveform += envelope * sum(np.sin(2 * np.pi * order * frequency.cumsum()) / order**2 for order in range(1, 6))
    power = signal.spectrogram(waveform, window="hann", nperseg=window_size, noverlap=window_size - hop_size)[2]
    return normalize_range(np.log10(power[:0:-1] + 1e-6 * power.max()))


def _generate_sinogram(rng: np.random.Generator) -> np.ndarray:
    """Return the exact parallel-beam projections of disks over 360 degrees."""
    rows, detector_positions = build_coordinates()
    angles = 2 * np.pi * rows / IMAGE_SIZE
    sinogram = np.zeros(rows.shape)
    for radius in np.exp(rng.uniform(0.3, 3.2, rng.integers(8, 30))):
        center = rng.uniform(0, IMAGE_SIZE / 2 - radius) * np.cos(angles + rng.uniform(0, 2 * np.pi))
        sinogram += np.sqrt(np.maximum(radius**2 - (detector_positions - center) ** 2, 0) / radius)
    return normalize_range(sinogram)


INSTRUMENT_SCENES: dict[str, SceneGenerator] = {
    "Airy stars": partial(_generate_star_field, _compute_airy_profile),
    "Moffat stars": partial(_generate_star_field, _compute_moffat_profile),
    "zone plate": _generate_zone_plate,
    "fringes": _generate_fringes,
    "spectrogram": _generate_spectrogram,
    "sinogram": _generate_sinogram,
}
