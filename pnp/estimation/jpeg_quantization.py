"""Estimate the JPEG quantization step of a decoded image from its block DCT (after Fan and de Queiroz 2003)."""

from functools import cache

import numpy as np
import scipy.fft

from pnp.estimation.noise_sample import NoiseSample

BLOCK_SIZE = 8
LUMA_WEIGHTS = np.array([0.299, 0.587, 0.114], np.float32)
"""ITU-R BT.601, which JPEG uses."""
LOW_AC_INDICES = [(0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (1, 2), (2, 1)]
"""The lowest AC coefficients, which are not quantized to zero even in a smooth image."""
CANDIDATE_STEPS = np.arange(2, 100)
"""In 8-bit units. A step of 1 is lossless, and quality 5 has about 100."""
BINS_PER_UNIT, BIN_COUNT = 4, 4096
"""The histogram of coefficient magnitudes. No AC coefficient of 8-bit pixels exceeds 1024."""
MIN_PERIODICITY = 0.4
"""Threshold on mean(cos(2π c / step)) over the nonzero coefficients c. A smooth histogram gives less than 0."""
MIN_COEFFICIENT_COUNT = 40
"""With this many nonzero coefficients, the mean cosine has a standard error of 0.1."""
REFERENCE_STEP, REFERENCE_SIGMA = 6, 5.2
"""The step at quality 75, and the sigma in 8-bit units that best restores PolyU's tuning pairs of that quality."""
STEP_EXPONENT = 0.7
"""The error is sublinear in the step, since more and more of the quantized coefficients were near zero anyway."""
_DCT_MATRIX = scipy.fft.dct(np.eye(BLOCK_SIZE), norm="ortho").astype(np.float32)


def estimate_quantization_sigma(sample: NoiseSample) -> float:
    """Return the sigma of white noise equivalent to JPEG's error, in the sample's units, or 0 if no step is found.

    In 8-bit units it is REFERENCE_SIGMA (step / REFERENCE_STEP)^STEP_EXPONENT, for the median step of `LOW_AC_INDICES`.
    """
    planes = sample.planes
    unit = _find_8bit_unit(planes)
    if not unit or min(planes.shape[1:]) < 4 * BLOCK_SIZE:
        return 0.0
    luma = (np.tensordot(LUMA_WEIGHTS, planes, 1) if len(planes) == 3 else planes[0]) / unit
    luma = _crop_to_block_grid(_crop_to_block_grid(luma).T).T
    blocks = luma.reshape(len(luma) // BLOCK_SIZE, BLOCK_SIZE, -1, BLOCK_SIZE).swapaxes(1, 2)
    magnitudes = np.abs(_DCT_MATRIX.T @ blocks @ _DCT_MATRIX)
    step = np.median([_estimate_step(magnitudes[..., row, column].ravel()) for row, column in LOW_AC_INDICES])
    return unit * REFERENCE_SIGMA * float(step / REFERENCE_STEP) ** STEP_EXPONENT


def _find_8bit_unit(planes: np.ndarray) -> float | None:
    """Return the size of one 8-bit step in the normalized `planes`, or None if they are not 8-bit data."""
    values = np.unique(planes[:, ::3, ::3])
    if not 1 < len(values) <= 256:
        return None
    step_count = round(1 / np.diff(values).min())
    return 1 / step_count if step_count <= 255 else None


def _crop_to_block_grid(luma: np.ndarray) -> np.ndarray:
    """Return `luma` with complete blocks along its rows, at the offset where the highest frequencies are sparsest."""
    windows = np.lib.stride_tricks.sliding_window_view(luma[::3], BLOCK_SIZE, 1)
    costs = np.log1p(np.abs(windows @ _DCT_MATRIX[:, -2:])).mean((0, 2))
    start = int(np.argmin([costs[offset::BLOCK_SIZE].mean() for offset in range(BLOCK_SIZE)]))
    return luma[:, start : start + (luma.shape[1] - start) // BLOCK_SIZE * BLOCK_SIZE]


@cache
def _build_comb_filters() -> np.ndarray:
    """Return `(2, steps, bins)`: the indicator that a bin quantizes to nonzero, and that times cos(2π bin / step)."""
    ratios = np.arange(BIN_COUNT, dtype=np.float32) / BINS_PER_UNIT / CANDIDATE_STEPS[:, None].astype(np.float32)
    is_nonzero = ratios > 0.4
    return np.stack([is_nonzero, is_nonzero * np.cos(np.float32(2 * np.pi) * ratios)])


def _estimate_step(magnitudes: np.ndarray) -> int:
    """Return the largest step at whose multiples the coefficient `magnitudes` cluster, or 0 if there is none."""
    histogram = np.bincount(np.round(BINS_PER_UNIT * magnitudes).astype(int), minlength=BIN_COUNT)[:BIN_COUNT]
    nonzero_counts, cosine_sums = _build_comb_filters() @ histogram.astype(np.float32)
    is_periodic = (nonzero_counts >= MIN_COEFFICIENT_COUNT) & (cosine_sums > MIN_PERIODICITY * nonzero_counts)
    return int(CANDIDATE_STEPS[is_periodic].max(initial=0))
