"""Denoising cases: each kind of scene under each noise level, with and without 8-bit quantization."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np

from benchmarks.scenes.instruments import INSTRUMENT_SCENES
from benchmarks.scenes.patterns import PATTERN_SCENES
from benchmarks.scenes.plotted import PLOTTED_SCENES
from benchmarks.scenes.real import BUNDLED_SCENES, DATASET_SCENES

SCENES = BUNDLED_SCENES | DATASET_SCENES | PLOTTED_SCENES | INSTRUMENT_SCENES | PATTERN_SCENES
"""The scene generators by kind."""
NOISE_LEVELS = (0, 2, 6, 12, 25)
"""Standard deviations in units of 1/255."""


@dataclass(frozen=True)
class Case:
    """A ground truth in [0, 1] and its measurement, both in float32."""

    kind: str
    truth: np.ndarray
    noisy: np.ndarray
    sigma: float
    """The standard deviation of the added white Gaussian noise, before quantization."""
    is_quantized: bool
    """Whether `noisy` was clipped to [0, 1] and rounded to multiples of 1/255."""


def build_cases(kinds: Iterable[str] = SCENES) -> list[Case]:
    """Return ten cases for each of `kinds`. Each has its own scene, and a seed that is independent of other kinds."""
    return [
        _build_case(kind, noise_level, is_quantized)
        for kind, is_quantized, noise_level in product(kinds, (False, True), NOISE_LEVELS)
    ]


def _build_case(kind: str, noise_level: int, is_quantized: bool) -> Case:
    rng = np.random.default_rng([zlib.crc32(kind.encode()), noise_level, is_quantized])
    truth, sigma = SCENES[kind](rng), noise_level / 255
    noisy = truth + sigma * rng.standard_normal(truth.shape)
    if is_quantized:
        noisy = np.round(255 * noisy.clip(0, 1)) / 255
    return Case(kind, truth.astype(np.float32, order="C"), noisy.astype(np.float32, order="C"), sigma, is_quantized)
