"""The effective noise of a real blurred photograph, whose sensor noise is not white and whose kernel is inexact."""

import numpy as np

MAX_CROP_SIZE = 512
"""The side of the central crop that is analyzed, which bounds the run time."""
FREQUENCY_BAND = (0.12, 0.25)
"""In cycles per pixel. The quality of a deconvolution is most sensitive to the noise in this band."""
MIN_BIN_COUNT = 500
"""About 16 periodogram bins per sector and half band."""
SECTOR_COUNT = 16
"""Each orientation has its own signal amplitude. With a shared one, oriented texture would be fitted as noise."""
MAX_NLL_EXCESS = 4
"""Under the Hann window about four bins are one independent sample, so this excess is 1.4 standard errors."""
SCORING_ITERATIONS = 8
MAX_SHRINK_FACTOR = 30
"""The limit on the decrease of the signal amplitude per iteration, which keeps the amplitude positive."""


def estimate_spectral_floor(y: np.ndarray, kernel: np.ndarray) -> float:
    """Return a lower confidence bound on the white part of the spectrum of `(H, W)` `y`, as a standard deviation.

    Power at the zeros of the kernel's transfer function K cannot have passed through the kernel. The periodogram I is
    modeled as S(f) = a |K(f)|² / |f|² + sigma², with one amplitude a per sector and half band. The bound is the
    smallest sigma whose profiled Whittle negative log-likelihood, Σ log S + I / S, is within `MAX_NLL_EXCESS` of the
    minimum. It is 0 if `y` is too small.
    """
    crop = tuple(slice(max(size - MAX_CROP_SIZE, 0) // 2, (size + MAX_CROP_SIZE) // 2) for size in y.shape)
    y = y[crop].astype(np.float64)
    vertical = np.fft.fftfreq(y.shape[0])[:, None]
    horizontal = np.fft.rfftfreq(y.shape[1])
    frequency = np.hypot(vertical, horizontal)
    in_band = (frequency >= FREQUENCY_BAND[0]) & (frequency < FREQUENCY_BAND[1])
    if in_band.sum() < MIN_BIN_COUNT or max(kernel.shape) > min(y.shape):
        return 0.0
    window = np.outer(*(np.hanning(size + 2)[1:-1] for size in y.shape))
    window /= np.linalg.norm(window)
    periodogram = np.abs(np.fft.rfft2((y - np.average(y, weights=window)) * window))[in_band] ** 2 + 1e-30
    # Spectral leakage multiplies the kernel's autocorrelation by the window's.
    autocorrelation = _compute_autocorrelation(kernel, y.shape) * _compute_autocorrelation(window, y.shape)
    signal_spectrum = np.fft.rfft2(autocorrelation).real[in_band].clip(1e-20) / frequency[in_band] ** 2
    sectors = (np.arctan2(vertical, horizontal)[in_band] / np.pi % 1 * SECTOR_COUNT).astype(int)
    cells = 2 * sectors + (frequency[in_band] > np.mean(FREQUENCY_BAND))
    variances = np.median(periodogram) * np.geomspace(1e-4, 4, 48)
    nll = sum(
        _compute_profile_nll(periodogram[cells == cell], signal_spectrum[cells == cell], variances)
        for cell in np.unique(cells)
    )
    return float(variances[nll <= np.min(nll) + MAX_NLL_EXCESS][0] ** 0.5)


def _compute_autocorrelation(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return the circular autocorrelation of `array`, zero-padded to `shape`."""
    return np.fft.irfft2(np.abs(np.fft.rfft2(array, shape)) ** 2, shape)


def _compute_profile_nll(periodogram: np.ndarray, signal_spectrum: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Return the Whittle negative log-likelihood per noise variance, minimized over the amplitude by Fisher scoring."""
    amplitude = np.full((len(variances), 1), (periodogram / signal_spectrum).mean())
    for _ in range(SCORING_ITERATIONS):
        weights = signal_spectrum / (amplitude * signal_spectrum + variances[:, None]) ** 2
        update = (weights * (periodogram - variances[:, None])).sum(1) / (weights @ signal_spectrum)
        amplitude = np.maximum(update[:, None], amplitude / MAX_SHRINK_FACTOR)
    spectrum = amplitude * signal_spectrum + variances[:, None]
    return (np.log(spectrum) + periodogram / spectrum).sum(1)
