"""Local power of an image in an octave filter bank, expressed as the sigma of white noise with the same power."""

import numpy as np
import scipy.fft
from scipy import ndimage

from pnp.noise.camera import compute_dct_frequencies, compute_gaussian_transfer

CENTER_FREQUENCIES = 0.354 / 2 ** np.arange(4)
"""The center of each band, in cycles per pixel."""
HIGH_BAND, MID_BAND, LOW_BAND, LOWEST_BAND = range(4)
CELL_SIZE, CELLS_PER_WINDOW = 4, 4
"""Power is averaged over sliding windows of 4x4 cells of 4x4 pixels, to about 10% in the mid band."""
CORRELATION_LENGTHS = np.linspace(0, 3, 31)
"""The grid, in pixels, on which the band responses of correlated noise are tabulated."""

type BandSigmas = dict[int, np.ndarray]
"""For each band, the equivalent white-noise sigma of each window."""


def _compute_band_gain(frequency: np.ndarray, band: int) -> np.ndarray:
    """Return H(f) = cos(π/2 log₂(f / center)) within an octave of the band's center, and 0 elsewhere."""
    octave_distance = np.log2(np.maximum(frequency, 1e-9) / float(CENTER_FREQUENCIES[band]))
    return np.cos(np.pi / 2 * octave_distance.clip(-1, 1))


def _tabulate_band_responses() -> np.ndarray:
    """Return √(Σ G² H² / Σ H²) for each Gaussian filter G of `CORRELATION_LENGTHS` (rows) and band H (columns)."""
    frequency = compute_dct_frequencies((96, 96)).ravel()
    weights = np.stack([_compute_band_gain(frequency, band) ** 2 for band in range(len(CENTER_FREQUENCIES))], 1)
    return np.sqrt(compute_gaussian_transfer(CORRELATION_LENGTHS[:, None], frequency) ** 2 @ weights / weights.sum(0))


_BAND_RESPONSES = _tabulate_band_responses()


def compute_band_response(correlation_length: float, band: int) -> float:
    """Return the amplitude of Gaussian-filtered white noise in `band`, relative to its amplitude at frequency 0."""
    return float(np.interp(correlation_length, CORRELATION_LENGTHS, _BAND_RESPONSES[:, band]))


def estimate_correlation_length(ratio: float, higher_band: int, lower_band: int) -> float:
    """Return the correlation length at which the amplitudes in `higher_band` and `lower_band` have this `ratio`."""
    ratios = _BAND_RESPONSES[:, higher_band] / _BAND_RESPONSES[:, lower_band]
    return float(np.interp(-ratio, -ratios, CORRELATION_LENGTHS))


def compute_window_means(values: np.ndarray, cells_per_window: int = CELLS_PER_WINDOW) -> np.ndarray:
    """Return the mean of `(channels, H, W)` `values` over the channels and the window around each cell."""
    row_count, column_count = (size // CELL_SIZE for size in values.shape[-2:])
    cropped = values[..., : row_count * CELL_SIZE, : column_count * CELL_SIZE]
    cells = cropped.reshape(-1, row_count, CELL_SIZE, column_count, CELL_SIZE)
    return ndimage.uniform_filter(np.einsum("nacbd->ab", cells) / (len(cells) * CELL_SIZE**2), cells_per_window)


def compute_band_sigmas(planes: np.ndarray, bands: tuple[int, ...], window_mask: np.ndarray) -> BandSigmas:
    """Return √(mean((H ∗ planes)²) / mean(H²)) for each band H of `bands` and each window of `window_mask`."""
    spectrum = scipy.fft.dctn(planes, axes=(1, 2), norm="ortho")
    frequency = compute_dct_frequencies(planes.shape[1:])
    sigmas = {}
    for band in bands:
        gain = _compute_band_gain(frequency, band)
        power = np.square(scipy.fft.idctn(spectrum * gain, axes=(1, 2), norm="ortho"))
        window_power = compute_window_means(power, CELLS_PER_WINDOW * (2 if band == LOWEST_BAND else 1))
        sigmas[band] = np.sqrt(window_power[window_mask].clip(1e-20) / np.mean(gain**2))
    return sigmas
