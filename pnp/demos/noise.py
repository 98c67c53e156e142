"""Lesson 8: why real noise is not white."""

import io
from typing import Any

import numpy as np
import torch
from matplotlib.axes import Axes
from PIL import Image
from scipy.fft import dctn
from scipy.ndimage import convolve
from scipy.stats import binned_statistic

import pnp
from pnp.arrays.tensors import image_to_tensor, to_array
from pnp.demos.inputs import DemoInputs
from pnp.demos.lesson import Lesson, SectionOutput, add_gaussian_noise
from pnp.demos.panels import compute_psnrs, make_image_panel, make_line_panel, make_plot_panel, make_psnr_panels
from pnp.noise.camera import Camera, compute_dct_frequencies

lesson = Lesson()
BILINEAR_KERNEL = np.outer([1, 2, 1], [1, 2, 1]) / 4
BAND_EDGES = np.linspace(0, 0.5, 9)
"""The edges of the power spectrum's frequency bands, in cycles per pixel."""
INTENSITY_BIN_COUNT = 8
"""The bins have equal numbers of pixels."""


def _normalize_for_display(noise: np.ndarray) -> np.ndarray:
    """Map ±3 standard deviations to [0, 1]."""
    return 0.5 + noise / (6 * noise.std())


def _demosaic_bilinearly(raw: np.ndarray) -> np.ndarray:
    """Return the RGB image of an RGGB mosaic."""
    row_parity, column_parity = np.indices(raw.shape) % 2
    masks = [(row_parity + column_parity == channel).astype(np.float32) for channel in range(3)]
    planes = [convolve(raw * mask, BILINEAR_KERNEL) / convolve(mask, BILINEAR_KERNEL) for mask in masks]
    return np.dstack([np.where(mask, raw, plane) for mask, plane in zip(masks, planes, strict=True)])


def _round_trip_jpeg(image: np.ndarray, quality: int) -> np.ndarray:
    file = io.BytesIO()
    Image.fromarray(np.round(255 * image.clip(0, 1)).astype(np.uint8)).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file), np.float32) / 255


def _compute_lag_correlation(noise: np.ndarray) -> float:
    """Return the correlation between horizontally adjacent pixels."""
    return float(np.corrcoef(noise[:, :-1].ravel(), noise[:, 1:].ravel())[0, 1])


def _compute_power_spectrum(noise: np.ndarray) -> np.ndarray:
    """Return the mean power in each frequency band, divided by the overall mean power."""
    power = np.atleast_3d(dctn(noise, axes=(0, 1), norm="ortho") ** 2).mean(2)
    frequencies = compute_dct_frequencies(power.shape)
    return binned_statistic(frequencies.ravel(), power.ravel(), bins=BAND_EDGES).statistic / power.mean()


@lesson.add_section("pipeline", quality=[50, 75, 90, 100])
def show_camera_pipeline(inputs: DemoInputs, quality: int = 75) -> SectionOutput:
    """The camera's processing correlates its noise.

    White noise has independent pixels, and thus equal power at every frequency. A sensor's noise is white. But each
    pixel measures one color, and demosaicing interpolates the other two from its neighbors, including their noise. JPEG
    then removes high frequencies, especially of the chroma. In this simulation adjacent pixels become correlated, and
    the noise forms blotches, with its power at low frequencies.
    """
    x = inputs.get_image(96, "astronaut", color=True)
    clean_raw = pnp.Bayer(x.shape[:2], "RGGB")(x)
    noisy_raw = add_gaussian_noise(clean_raw, 0.06)
    noisy_rgb, clean_rgb = _demosaic_bilinearly(noisy_raw), _demosaic_bilinearly(clean_raw)
    noisy_jpeg, clean_jpeg = _round_trip_jpeg(noisy_rgb, quality), _round_trip_jpeg(clean_rgb, quality)
    noises = {"sensor": noisy_raw - clean_raw, "demosaiced": noisy_rgb - clean_rgb, "JPEG": noisy_jpeg - clean_jpeg}
    correlations = {name: _compute_lag_correlation(noise) for name, noise in noises.items()}
    spectra = {name: _compute_power_spectrum(noise) for name, noise in noises.items()}
    band_centers = (BAND_EDGES[1:] + BAND_EDGES[:-1]) / 2
    panels = [
        make_image_panel("the sensor's mosaic", noisy_raw),
        make_image_panel("the camera's JPEG", noisy_jpeg),
        *(
            make_image_panel(f"{name} noise\ncorrelation {correlations[name]:z.2f}", _normalize_for_display(noise))
            for name, noise in noises.items()
        ),
        make_line_panel("noise power spectrum", band_centers, spectra, "o-", xlabel="cycles per pixel", ylim=(0, None)),
    ]
    return SectionOutput(panels, {"correlation": correlations, "spectrum": spectra})


@lesson.add_section("counting", photons=[10, 30, 100, 300, 1000])
def show_shot_noise(inputs: DemoInputs, photons: int = 30) -> SectionOutput:
    """Bright regions are noisier.

    The textbook noise model also has a constant variance. But photon counts follow a Poisson distribution, whose
    variance equals its mean. So the noise grows with the intensity, and the image is visible in it. The slider sets the
    mean count of a white pixel.
    """
    x = inputs.get_image(128)
    expected_counts = photons * x.clip(0)
    counts = np.random.default_rng(0).poisson(expected_counts)
    noise = counts - expected_counts
    bins = np.array_split(expected_counts.argsort(axis=None), INTENSITY_BIN_COUNT)
    means = np.array([expected_counts.flat[indices].mean() for indices in bins])
    variances = np.array([noise.flat[indices].var() for indices in bins])

    def draw_variances(axes: Axes) -> None:
        axes.plot(means, variances, "o", label="measured")
        axes.plot([0, means[-1]], [0, means[-1]], label="Poisson")
        axes.axhline(noise.var(), linestyle=":", color="0.4", label="constant")

    panels = [
        make_image_panel("photon counts", counts / photons),
        make_image_panel("their noise", _normalize_for_display(noise)),
        make_plot_panel("variance", draw_variances, xlabel="mean count"),
    ]
    return SectionOutput(panels, {"mean": means, "variance": variances})


@lesson.add_section("mistaken", grain=[0.4, 0.7, 1.0, 1.5], denoiser=["epll", "cnn"])
def show_noise_mismatch(inputs: DemoInputs, grain: float = 1.0, denoiser: str = "cnn") -> SectionOutput:
    """A white-noise denoiser mistakes correlated noise for detail.

    Both noisy images have the same noise variance, and the denoiser is given that variance. It removes most of the
    white noise, but little of the camera noise, whose correlation length is `grain` pixels. Given the noise spectrum as
    well, the same denoiser does better. Correlated noise remains harder, because its power is at the frequencies where
    images have theirs.
    """
    x = inputs.get_image(96, "astronaut", color=True)
    camera_noise = Camera(sigma=0.05, grain=grain)
    y_correlated = to_array(camera_noise.draw(image_to_tensor(x, torch.float32), np.random.default_rng(0)))
    sigma = float((y_correlated - x).std())
    y_white = add_gaussian_noise(x, sigma)

    def denoise_image(y: np.ndarray, **noise_arguments: Any) -> np.ndarray:
        return pnp.restore(y, pnp.Identity(x.shape[:2]), denoiser, scale=1, **noise_arguments).image

    images = {
        "camera noise": y_correlated,
        "assumed white": denoise_image(y_correlated, sigma=sigma),
        "known spectrum": denoise_image(y_correlated, noise=camera_noise),
        "white noise": y_white,
        "white, denoised": denoise_image(y_white, sigma=sigma),
    }
    panels = [*make_psnr_panels(x, images), make_image_panel("ground truth", x)]
    return SectionOutput(panels, {"psnr": compute_psnrs(x, images)})
