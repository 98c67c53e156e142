"""Fit `Camera` noise to the octave-band power of an image's flattest windows and to its JPEG quantization step."""

from dataclasses import dataclass, replace

import numpy as np

from pnp.estimation.homogeneous_regions import (
    MIN_WINDOW_COUNT,
    NOISE_QUANTILE,
    compute_spectral_features,
    estimate_level_function,
    select_flat_windows,
)
from pnp.estimation.jpeg_quantization import estimate_quantization_sigma
from pnp.estimation.noise_sample import NoiseSample
from pnp.estimation.octave_bands import (
    CELL_SIZE,
    CELLS_PER_WINDOW,
    HIGH_BAND,
    LOW_BAND,
    LOWEST_BAND,
    MID_BAND,
    BandSigmas,
    compute_band_response,
    compute_band_sigmas,
    compute_window_means,
    estimate_correlation_length,
)
from pnp.estimation.white_noise import compute_rms
from pnp.noise.camera import Camera, compute_gaussian_noise_gain, get_color_basis

MAX_WHITE_FRACTION = 0.8
"""Of the mid-band sigma. The correlated part must be nonzero, since chrominance noise is stated relative to it."""
MAX_CORRELATION_LENGTH = 1.5
"""Of luminance, in pixels. A steeper spectrum is attributed to a smooth image."""
JPEG_CHROMA_RATIO, JPEG_WHITE_RATIO = 1.9, 0.6
"""JPEG's error in low-frequency chrominance and at the highest frequencies, relative to mid-band luminance."""
JPEG_LUMA_CORRELATION_LENGTH, JPEG_CHROMA_CORRELATION_LENGTH = 0.55, 2.2
"""Of JPEG's error, in pixels. The four JPEG constants maximize the PSNR on PolyU's tuning pairs."""
MAX_CHROMA_RATIO = 2.5
"""The bound on low-frequency chrominance noise over mid-band luminance noise. Any excess is attributed to the image."""
DETECTION_RATIO = 1.6
"""The ratio of mid-band sigma to white sigma that indicates camera noise. Texture under white noise gives less."""
STRICT_DETECTION_RATIO = 6
"""The same ratio where the evidence is weak. Texture under faint white noise stays below it."""
MIN_HOMOGENEOUS_FRACTION, MAX_SPECTRAL_SLOPE = 0.08, 1.7
"""Beyond either bound, the evidence is weak."""
SMALL_IMAGE_SIZE = 300
"""The ratio rises in proportion for a grayscale image with a shorter side: one texture, such as fur, may fill it."""


@dataclass(frozen=True)
class CameraNoiseFit:
    """A fitted model, with the statistics that test it against white noise. They are in the sample's units."""

    model: Camera
    mid_band_sigma: float
    """The sigma of white noise with the same power in the mid band."""
    quantization_sigma: float
    """JPEG's contribution to `mid_band_sigma`."""
    detection_ratio: float
    """The threshold on `mid_band_sigma` over the white-noise estimate."""

    def is_significant(self, white_sigma: float) -> bool:
        """Return whether the model is preferred to white noise of `white_sigma`, the high-frequency estimate."""
        return self.quantization_sigma > white_sigma or self.mid_band_sigma > self.detection_ratio * white_sigma


def fit_camera_noise(sample: NoiseSample, white_sigma: float) -> CameraNoiseFit | None:
    """Return the fit, or None for a mosaic or for too few complete windows.

    The mid-band variance is decomposed as white² + (correlated R(w) / g(w))², where w is the correlation length, R the
    band response and g the noise gain of the Gaussian filter. `white_sigma` is the white-noise estimate of `sample`.
    """
    if sample.is_scattered or sample.period > 1 or min(sample.planes.shape[1:]) < 2 * CELL_SIZE * CELLS_PER_WINDOW:
        return None
    is_complete = compute_window_means(sample.mask.astype(np.float32)) > 0.99
    if is_complete.sum() < MIN_WINDOW_COUNT:
        return None
    channel_count = len(sample.planes)
    luma_gain = channel_count**0.5
    planes = np.tensordot(get_color_basis(channel_count).astype(np.float32) / luma_gain, sample.planes, 1)
    luma = compute_band_sigmas(planes[:1], (HIGH_BAND, MID_BAND, LOW_BAND), is_complete)
    chroma_bands = (MID_BAND, LOW_BAND, LOWEST_BAND)
    chroma = compute_band_sigmas(planes[1:], chroma_bands, is_complete) if channel_count == 3 else {}
    intensities = compute_window_means(planes[:1])[is_complete].clip(0, 1)

    level_function, homogeneous_fraction = estimate_level_function(intensities, luma, chroma.get(LOW_BAND))
    quantization_sigma = estimate_quantization_sigma(sample)
    level_function = np.hypot(level_function, quantization_sigma)
    mid_sigma = compute_rms(np.interp(intensities, np.linspace(0, 1, len(level_function)), level_function))

    features = compute_spectral_features(luma, None, select_flat_windows(luma))
    # Texture steepens both band ratios, so the smaller correlation length is the less biased.
    length = min(
        estimate_correlation_length(features.flatness, HIGH_BAND, MID_BAND),
        estimate_correlation_length(1 / features.slope, MID_BAND, LOW_BAND),
        MAX_CORRELATION_LENGTH,
    )
    length += (quantization_sigma / mid_sigma) ** 2 * (JPEG_LUMA_CORRELATION_LENGTH - length)
    white_part = float(np.hypot(white_sigma / luma_gain, JPEG_WHITE_RATIO * quantization_sigma))
    white_part = min(white_part, MAX_WHITE_FRACTION * mid_sigma)
    correlated_part = (mid_sigma**2 - white_part**2) ** 0.5 / compute_band_response(length, MID_BAND)
    correlated_part *= compute_gaussian_noise_gain(length)
    sigma = float(np.hypot(correlated_part, white_part))
    tones = tuple(np.round(level_function / mid_sigma, 2).tolist())
    model = Camera(sigma * sample.scale, length, white_part / sigma, 0.0, length, tones, *sample.value_range)
    if chroma:
        chroma_sigma, chroma_length = _fit_chroma_noise(chroma, mid_sigma, quantization_sigma)
        model = replace(model, colour=chroma_sigma / correlated_part, colour_grain=chroma_length)
    detection_ratio = _compute_detection_ratio(sample, homogeneous_fraction, features.slope)
    return CameraNoiseFit(model, luma_gain * mid_sigma, luma_gain * quantization_sigma, detection_ratio)


def _compute_detection_ratio(sample: NoiseSample, homogeneous_fraction: float, spectral_slope: float) -> float:
    if homogeneous_fraction <= MIN_HOMOGENEOUS_FRACTION or spectral_slope >= MAX_SPECTRAL_SLOPE:
        return STRICT_DETECTION_RATIO
    channel_count, height, width = sample.planes.shape
    size_factor = SMALL_IMAGE_SIZE / (height * width) ** 0.5 if channel_count == 1 else 1
    return float(np.clip(DETECTION_RATIO * size_factor, DETECTION_RATIO, STRICT_DETECTION_RATIO))


def _fit_chroma_noise(chroma: BandSigmas, luma_sigma: float, quantization_sigma: float) -> tuple[float, float]:
    """Return the sigma and the correlation length of the chrominance noise. `luma_sigma` is that of the mid band."""
    floors = {band: float(np.quantile(sigmas, NOISE_QUANTILE)) for band, sigmas in chroma.items()}
    length = estimate_correlation_length(floors[MID_BAND] / floors[LOW_BAND], MID_BAND, LOW_BAND)
    length += (quantization_sigma / luma_sigma) ** 2 * (JPEG_CHROMA_CORRELATION_LENGTH - length)
    amplitude = min(floors[band] / compute_band_response(length, band) for band in (LOW_BAND, LOWEST_BAND))
    amplitude = min(float(np.hypot(amplitude, JPEG_CHROMA_RATIO * quantization_sigma)), MAX_CHROMA_RATIO * luma_sigma)
    return amplitude * compute_gaussian_noise_gain(length), length
