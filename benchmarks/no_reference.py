"""The accuracy of what pnp estimates without ground truth: the noise level, the best method and the error map."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
import skimage.data
from PIL import Image
from scipy import ndimage, stats
from skimage.restoration import inpaint_biharmonic
from skimage.transform import resize

import pnp
from benchmarks.images import load_images
from benchmarks.methods import PLAIN_METHOD, list_cnn_methods
from pnp.config.tasks import build_simulated_tasks
from pnp.metrics.scoring import ScoringProtocol
from pnp.report.tables import MISSING_VALUE, Table, format_number

CROP_SIZE = 128
NOISE_STDS = (0, 2, 5, 10, 25)
"""In units of 1/255."""
HADAMARD_TASK = {"name": "spc", "patterns": "hadamard", "order": "cake"}
ERROR_MAP_NOISE_STDS = {
    "spc": 0,
    "inpaint": 0,
    "deblur": 0.01,
    "denoise": 0.1,
    "superres": 0,
    "demosaic": 0,
    "Hadamard": 0.02,
    "mri": 0,
    "ct": 0.1,
}
SCORING = ScoringProtocol()


def _load_crops(count: int, is_color: bool = False) -> list[np.ndarray]:
    """Return the center crops of the first `count` test images."""
    return load_images("set3c" if is_color else "bsd68", crop=CROP_SIZE, limit=count)


def _simulate_measurements(x: np.ndarray, task: Any, sigma: float, seed: int = 0) -> tuple[np.ndarray, Any]:
    """Return y = Ax + n for Gaussian noise n of standard deviation `sigma`, and the operator A."""
    op = build_simulated_tasks(task, seed)[0].build_operator((x.shape[0], x.shape[1]))
    y = op(x)
    return y + sigma * np.random.default_rng(seed).standard_normal(y.shape, np.float32), op


def _compute_estimation_loss(images: list[np.ndarray], task: str, method: str, sigma: float) -> float:
    """Return the mean PSNR with `sigma` given, minus that with the noise estimated."""
    losses = []
    for seed, x in enumerate(images):
        y, op = _simulate_measurements(x, task, sigma, seed)
        given, estimated = (
            SCORING.compute_psnr(pnp.restore(y, op, method, sigma=value).image, x) for value in (sigma, None)
        )
        losses.append(given - estimated)
    return float(np.mean(losses))


def measure_noise_estimation_loss() -> Table:
    """Return the PSNR that `restore` loses by estimating the noise, by task and noise level."""
    rows = []
    for task in ("denoise", "deblur", "superres", "demosaic", "inpaint", "spc"):
        images = _load_crops(4, task == "demosaic")
        noise_stds = NOISE_STDS if task in ("inpaint", "spc") else NOISE_STDS[1:]
        for method in list_cnn_methods(task):
            losses = {std: _compute_estimation_loss(images, task, method, std / 255) for std in noise_stds}
            mean_loss = float(np.mean([losses[std] for std in NOISE_STDS[1:]]))
            rows.append([task, method, *map(format_number, [*map(losses.get, NOISE_STDS), mean_loss])])
    header = ["task", "method", *(f"{std}/255" for std in NOISE_STDS), "mean, 2 to 25"]
    return Table("PSNR loss in dB from estimating the noise", header, rows)


def _generate_ranking_cases() -> Iterator[tuple[str, np.ndarray, Any, float]]:
    """Yield the label, the ground truth, the task and the noise standard deviation of each case."""
    phantom = resize(skimage.data.shepp_logan_phantom(), (CROP_SIZE, CROP_SIZE), order=0)
    page = skimage.data.page()[:CROP_SIZE, 100 : 100 + CROP_SIZE] / 255
    text = skimage.data.text()[:CROP_SIZE, 200 : 200 + CROP_SIZE] / 255
    images = [x.astype(np.float32) for x in (phantom, page, text, *_load_crops(4))]
    tasks: dict[str, tuple[Any, tuple[float, ...]]] = {
        "spc, random": ({"name": "spc", "rate": 0.25}, (0, 5)),
        "spc, Hadamard": (HADAMARD_TASK, (0, 5)),
        "inpaint": ("inpaint", (0, 5)),
        "deblur": ({"name": "deblur", "size": 13}, (2.55, 8)),
        "superres": ("superres", (0, 5)),
        "denoise": ("denoise", (25, 10)),
    }
    for label, (task, noise_stds) in tasks.items():
        for x, noise_std in zip(images, cycle(noise_stds)):
            yield label, x, task, noise_std / 255


def measure_ranking_accuracy() -> Table:
    """Return the agreement of `rank`, with its default settings, with the order of the true PSNR.

    The regret is the true PSNR of the best method minus that of the top-ranked one.
    """
    results: dict[str, list[tuple[float, float, float]]] = {}
    for seed, (label, x, task, sigma) in enumerate(_generate_ranking_cases()):
        ranking = pnp.rank(*_simulate_measurements(x, task, sigma, seed))
        true_psnrs = np.array([SCORING.compute_psnr(entry.image, x) for entry in ranking if entry.image is not None])
        correlation = -stats.spearmanr(range(len(true_psnrs)), true_psnrs)[0]
        psnr_error = np.abs(np.array([entry.psnr for entry in ranking], float) - true_psnrs).mean()
        results.setdefault(label, []).append((correlation, true_psnrs.max() - true_psnrs[0], psnr_error))
    results["all"] = [case for cases in results.values() for case in cases]
    rows = [[label, str(len(cases)), *map(format_number, np.mean(cases, 0))] for label, cases in results.items()]
    return Table("Ranking", ["task", "cases", "Spearman", "regret (dB)", "error of estimated PSNR"], rows)


def _score_error_map(x: np.ndarray, task: Any, method: str, sigma: float) -> tuple[float, float]:
    """Return the coverage of two standard errors in percent, and the map's correlation with the 3x3 RMS error."""
    y, op = _simulate_measurements(x, task, sigma)
    result = pnp.restore(y, op, method, sigma=sigma, uncertainty=8)
    error = np.abs(result.image - x)
    local_rms_error = ndimage.uniform_filter(error**2, 3, axes=(0, 1)).clip(0) ** 0.5
    error_map = np.asarray(result.error)
    return 100 * float(np.mean(error <= 2 * error_map)), np.corrcoef(error_map.ravel(), local_rms_error.ravel())[0, 1]


def measure_error_map_calibration() -> Table:
    """Return the mean scores of error maps from 8 bootstrap samples, by task and method."""
    methods = ("tv", "cnn", PLAIN_METHOD)
    rows = []
    for label, sigma in ERROR_MAP_NOISE_STDS.items():
        task = HADAMARD_TASK if label == "Hadamard" else label
        images = _load_crops(3, label == "demosaic")
        cells = dict.fromkeys(methods, (MISSING_VALUE, MISSING_VALUE))
        for method in ("tv", *list_cnn_methods(label)):
            coverage, correlation = np.mean([_score_error_map(x, task, method, sigma) for x in images], 0)
            cells[method] = format_number(coverage, ".1f"), format_number(correlation)
        rows.append([label, *(cell for pair in cells.values() for cell in pair)])
    header = [title for method in methods for title in (f"{method}: coverage (%)", "correlation")]
    return Table("Error maps", ["task", *header], rows)


def _upsample_bicubic(y: np.ndarray, op: Any) -> np.ndarray:
    return np.asarray(Image.fromarray(y).resize(op.shape[::-1], Image.Resampling.BICUBIC))


def _demosaic_bilinear(y: np.ndarray, op: Any) -> np.ndarray:
    masks, kernel = op.sites.value[0].numpy(), np.outer([1.0, 2, 1], [1, 2, 1])
    return np.dstack([ndimage.convolve(y * mask, kernel) / ndimage.convolve(1.0 * mask, kernel) for mask in masks])


def _inpaint_biharmonic(y: np.ndarray, op: Any) -> np.ndarray:
    return inpaint_biharmonic(y, ~op.measured.value[0, 0].numpy())


def compare_with_interpolation() -> Table:
    """Return the mean PSNR of classical interpolation, and that of the CNN methods with the noise estimated."""
    scoring = ScoringProtocol(2)
    methods = ("cnn", PLAIN_METHOD)
    rows = []
    for task, dataset, settings, baseline, interpolate in (
        ("superres", "set12", {"crop": 256}, "bicubic", _upsample_bicubic),
        ("demosaic", "set3c", {}, "bilinear", _demosaic_bilinear),
        ("inpaint", "ride_paper", {"size": 256}, "biharmonic", _inpaint_biharmonic),
    ):
        scores = []
        for x in load_images(dataset, **settings):
            y, op = _simulate_measurements(x, task, 0)
            estimates = [interpolate(y, op), *(pnp.restore(y, op, method).image for method in list_cnn_methods(task))]
            scores.append([scoring.compute_psnr(estimate, x) for estimate in estimates])
        means = dict(zip((baseline, *list_cnn_methods(task)), np.mean(scores, 0), strict=True))
        rows.append([task, dataset, baseline, *(format_number(means.get(name)) for name in (baseline, *methods))])
    return Table("Mean PSNR against interpolation", ["task", "images", "baseline", "baseline PSNR", *methods], rows)
