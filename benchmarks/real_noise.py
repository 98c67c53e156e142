"""Blind denoising: photon counts against the Anscombe transform, noise-free photographs, and the estimation time."""

import timeit

import numpy as np
import skimage.data

import pnp
from benchmarks.images import load_images
from pnp.config.data import open_dataset
from pnp.config.noise import NoiseRequest
from pnp.estimation.preparation import prepare_data
from pnp.metrics.scoring import ScoringProtocol
from pnp.report.tables import Table, format_number

SCORING = ScoringProtocol()
PEAK_COUNTS = (1, 3, 10, 30, 100)
MAX_PSNR = 60
"""The cap in dB that keeps exact reconstructions from dominating a mean."""


def _denoise_image(y: np.ndarray, noise: dict[str, object] | None = None) -> np.ndarray:
    return pnp.restore(y, pnp.Identity(y.shape), noise=noise).image


def measure_poisson_denoising() -> Table:
    """Return the mean PSNR on Set12's 256x256 center crops, with each image's maximum scaled to the peak count."""
    images = load_images("set12", crop=256)
    rng = np.random.default_rng(0)
    models = {"noise estimated": None, "Anscombe, true gain": {"name": "poisson", "gain": 1, "sigma": 0, "dark": 0}}
    scores = np.zeros((len(models), len(PEAK_COUNTS), len(images)))
    for peak_index, peak in enumerate(PEAK_COUNTS):
        for image_index, image in enumerate(images):
            truth = image / image.max()
            y = rng.poisson(peak * truth)
            scores[:, peak_index, image_index] = [
                SCORING.compute_psnr(_denoise_image(y, noise) / peak, truth) for noise in models.values()
            ]
    rows = [[label, *map(format_number, means)] for label, means in zip(models, scores.mean(2), strict=True)]
    return Table("Mean PSNR of cnn on photon counts", ["peak", *map(str, PEAK_COUNTS)], rows)


def measure_clean_image_distortion() -> Table:
    """Return the PSNR of `restore` on photographs without added noise, relative to its input."""
    names = ("astronaut", "camera", "chelsea", "coffee", "coins", "rocket")
    datasets = {
        "cbsd68": load_images("cbsd68"),
        "scikit-image": [getattr(skimage.data, name)() / np.float32(255) for name in names],
    }
    rows = []
    for name, images in datasets.items():
        scores = np.minimum([SCORING.compute_psnr(_denoise_image(image), image) for image in images], MAX_PSNR)
        rows.append([name, str(len(images)), *map(format_number, (scores.mean(), np.median(scores), scores.min()))])
    return Table("Restoration of clean photographs", ["data set", "images", "mean PSNR", "median", "minimum"], rows)


def measure_noise_estimation_time() -> Table:
    """Return the time that `restore` takes before it solves, relative to one `cnn` pass over the same pixels."""
    rng = np.random.default_rng(0)
    photograph = skimage.data.coffee() / np.float32(255)
    camera_image = next(iter(open_dataset("polyu_test").sample_loaders.values()))().measurements
    assert camera_image is not None
    images = {
        "128x128, white": photograph[:128, :128, 1] + 0.05 * rng.standard_normal((128, 128)),
        "400x600, Poisson": rng.poisson(30 * photograph[..., 1]) / 30,
        "512x512x3, camera": camera_image,
        "1600x2400x3, white": np.tile(photograph, (4, 4, 1)) + 0.05 * rng.standard_normal((1600, 2400, 3), np.float32),
    }
    rows = [[label, format_number(_measure_relative_estimation_time(y))] for label, y in images.items()]
    return Table("Noise estimation time", ["image and noise", "passes of cnn"], rows)


def _measure_relative_estimation_time(y: np.ndarray) -> float:
    op = pnp.Identity(y.shape)
    prior = pnp.prior("cnn")
    repeat_count = 1 if y.size > 1e6 else 3
    seconds = min(timeit.repeat(lambda: prepare_data(y, op, NoiseRequest(), None), number=1, repeat=repeat_count))
    return seconds / min(timeit.repeat(lambda: prior.denoise(y, 0.1), number=1, repeat=repeat_count))
