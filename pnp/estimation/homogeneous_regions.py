"""Estimate the noise level function of correlated noise from homogeneous regions.

Texture is non-stationary, whereas noise gives many windows nearly the same band power. Each score here is a linear
ramp between 0 and 1 over a `*_RANGE`. The ranges separate simulated camera noise from the textures of the tuning set.
With h, m and l the sigmas of the high, mid and low bands, the spectral features are

    flatness = h / m,    slope = l / m,    curvature = (h / m) / (m / l).

Texture follows a power law, whose curvature is 1. The spectrum of noise levels off at low frequencies, so it has less.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from pnp.estimation.octave_bands import HIGH_BAND, LOW_BAND, MID_BAND, BandSigmas
from pnp.estimation.white_noise import compute_rms

INTENSITY_BIN_COUNT = 5
"""The number of knots of the noise level function."""
MIN_WINDOW_COUNT = 60
"""Windows overlap, so these are about four independent samples."""
FLOOR_QUANTILE, NOISE_QUANTILE = 0.02, 0.2
"""Texture only adds power, so noise is a low quantile of the windows: of all, and of those in a homogeneous region."""
FLOOR_WINDOW_FRACTION = 0.06
"""The fraction of the windows, those of least activity, from which the noise floor is classified."""
QUANTILE_BIAS_CORRECTION = 1.1
"""For pure noise, the ratio of sigma to the `NOISE_QUANTILE` of the windows' sigmas."""
HOMOGENEITY_RANGE = (1.14, 1.22)
"""The dispersion (35th over 10th percentile of the windows' sigmas), from noise to texture. Pure noise has 1.1."""
SMALL_SAMPLE_PENALTY = 1.2
"""This over √(window count) is added to the dispersion, since few windows can agree by chance."""
SPECTRUM_BONUS, CHROMA_BONUS = 0.06, 0.12
"""Subtracted from the dispersion of windows whose spectrum, or whose chrominance, is that of noise."""
CHROMA_RATIO_RANGE = (0.8, 1.2)
"""Low-band chrominance over mid-band luminance, from texture, which is mostly luminance, to noise."""
SPECTRAL_FLATNESS_RANGE = (0.68, 0.78)
"""From texture to nearly white noise."""
SPECTRAL_SLOPE_RANGE, SPECTRAL_CURVATURE_RANGE = (1.2, 1.45), (0.6, 0.9)
"""From noise to texture."""
STEEP_SLOPE_RANGE, STEEP_CURVATURE_RANGE = (2.05, 2.3), (0.5, 0.62)
"""From noise to smooth texture. Noise is this steep only at a long correlation length, where its curvature is low."""
MIN_NOISE_FRACTION = 0.35
"""The fraction of a texture-like floor that counts as noise. A denoiser at this sigma preserves most of the texture."""
MAX_SIGMA_RATIO = 3
"""The bound on the ratio of a camera's sigma at any intensity to the floor."""
REGULARIZATION_WEIGHT = 0.1
"""The weight of distant intensity bins relative to near ones, and of the floor relative to one homogeneous bin."""


class SpectralFeatures(NamedTuple):
    """The ratios of the module's docstring, pooled over a set of windows."""

    flatness: float
    slope: float
    curvature: float
    chroma_ratio: float
    """Low-band chrominance over mid-band luminance. It is 0 for a grayscale image."""

    def score_noise_spectrum(self) -> float:
        """Return 1 if the spectrum is white, shallow or strongly curved, as that of noise is, and 0 for a power law."""
        whiteness = np.interp(self.flatness, SPECTRAL_FLATNESS_RANGE, (0, 1))
        shallowness = np.interp(self.slope, SPECTRAL_SLOPE_RANGE, (1, 0))
        concavity = np.interp(self.curvature, SPECTRAL_CURVATURE_RANGE, (1, 0))
        return float(max(whiteness, shallowness, concavity))

    def score_noise_chroma(self) -> float:
        """Return 1 if the chrominance is as strong as that of noise, and 0 if it is as weak as that of texture."""
        return float(np.interp(self.chroma_ratio, CHROMA_RATIO_RANGE, (0, 1)))

    def score_smooth_texture(self) -> float:
        """Return 1 for stationary texture such as tissue or gravel, which is steeper than noise of equal curvature."""
        steepness = np.interp(self.slope, STEEP_SLOPE_RANGE, (0, 1))
        straightness = np.interp(self.curvature, STEEP_CURVATURE_RANGE, (0, 1))
        return float(steepness * straightness) * (1 - self.score_noise_chroma())


def compute_spectral_features(luma: BandSigmas, chroma: np.ndarray | None, window_mask: np.ndarray) -> SpectralFeatures:
    """Return the features of the windows of `window_mask`. `chroma` holds the low-band chrominance sigmas, if any."""
    high, mid, low = (compute_rms(luma[band][window_mask]) for band in (HIGH_BAND, MID_BAND, LOW_BAND))
    chroma_ratio = 0.0 if chroma is None else compute_rms(chroma[window_mask]) / mid
    return SpectralFeatures(high / mid, low / mid, (high / mid) / (mid / low), chroma_ratio)


def select_flat_windows(
    luma: BandSigmas, candidates: np.ndarray | bool = True, fraction: float = NOISE_QUANTILE
) -> np.ndarray:
    """Return the mask of the `fraction` of the `candidates` with the least activity, the product of the band sigmas."""
    activity = luma[HIGH_BAND] * luma[MID_BAND] * luma[LOW_BAND]
    is_candidate = np.broadcast_to(candidates, activity.shape)
    return is_candidate & (activity <= np.quantile(activity[is_candidate], fraction))


def estimate_level_function(
    intensities: np.ndarray, luma: BandSigmas, chroma: np.ndarray | None
) -> tuple[np.ndarray, float]:
    """Return the mid-band noise sigma in each intensity bin, and the fraction of the image that is homogeneous.

    Args:
        intensities: the mean of each window, in [0, 1].
        luma: the windows' luminance sigmas in the high, mid and low bands.
        chroma: the windows' chrominance sigmas in the low band, or None for a grayscale image.
    """
    mid_sigmas = luma[MID_BAND]
    floor = float(np.quantile(mid_sigmas, FLOOR_QUANTILE))
    features = compute_spectral_features(luma, chroma, select_flat_windows(luma, fraction=FLOOR_WINDOW_FRACTION))
    noise_score = max(features.score_noise_spectrum(), features.score_noise_chroma())
    noise_score *= 1 - features.score_smooth_texture()
    min_sigma = floor * (MIN_NOISE_FRACTION + (1 - MIN_NOISE_FRACTION) * noise_score)
    bin_indices = np.round(intensities * (INTENSITY_BIN_COUNT - 1))
    homogeneity, area_fractions = np.zeros((2, INTENSITY_BIN_COUNT))
    log_ratios = np.full(INTENSITY_BIN_COUNT, np.log(MAX_SIGMA_RATIO * floor / min_sigma))
    for index in range(INTENSITY_BIN_COUNT):
        in_bin = bin_indices == index
        if in_bin.sum() >= MIN_WINDOW_COUNT:
            area_fractions[index] = in_bin.mean()
            homogeneity[index] = _score_homogeneity(luma, chroma, in_bin)
            bin_sigma = QUANTILE_BIAS_CORRECTION * np.quantile(mid_sigmas[in_bin], NOISE_QUANTILE)
            log_ratios[index] = np.log(bin_sigma / min_sigma).clip(0, log_ratios[index])
    # Normalized convolution across bins, weighted by homogeneity. A bin's own windows remain its upper bound.
    terms = np.stack([homogeneity * log_ratios, homogeneity])
    local_sums = ndimage.gaussian_filter1d(terms, 0.7, mode="nearest")
    numerator, denominator = local_sums + REGULARIZATION_WEIGHT * terms.sum(1, keepdims=True)
    smoothed = np.minimum(numerator / (denominator + REGULARIZATION_WEIGHT), log_ratios)
    return min_sigma * np.exp(smoothed), float(homogeneity @ area_fractions)


def _score_homogeneity(luma: BandSigmas, chroma: np.ndarray | None, window_mask: np.ndarray) -> float:
    """Return 1 if the flattest windows of `window_mask` have the uniform power of noise, and 0 for texture."""
    features = compute_spectral_features(luma, chroma, select_flat_windows(luma, window_mask))
    lower, upper = np.quantile(luma[MID_BAND][window_mask], [0.1, 0.35])
    dispersion = upper / lower + SMALL_SAMPLE_PENALTY / window_mask.sum() ** 0.5
    dispersion -= SPECTRUM_BONUS * features.score_noise_spectrum()
    dispersion -= CHROMA_BONUS * features.score_noise_chroma()
    return float(np.interp(dispersion, HOMOGENEITY_RANGE, (1, 0))) * (1 - features.score_smooth_texture())
