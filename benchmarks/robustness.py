"""Test the convergence of methods on operators, noise levels and images that are outside the tuning set."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import skimage.data
from scipy import ndimage
from skimage.transform import resize

import pnp
from benchmarks.images import load_images
from benchmarks.methods import PLAIN_METHOD, list_cnn_methods
from pnp.arrays.tensors import to_array
from pnp.config.factories import omit_keys
from pnp.config.tasks import build_simulated_tasks
from pnp.metrics.scoring import ScoringProtocol
from pnp.operators.initial_estimate import compute_initial_estimate
from pnp.report.tables import Table, format_number

IMAGE_SIZE = 80
ITERATION_MULTIPLIER = 5
MAX_PSNR = 40
"""Scores are capped at this value in dB, above which differences are negligible."""
REPORTED_CASE_COUNT = 2
METHODS = os.environ.get("PNP_METHODS", "tv,cnn").split(",")

CONVERGENCE = f"{ITERATION_MULTIPLIER} times the iterations"
MONOTONICITY = "less noise, or more measurements"
BELOW_TV_ON_PHOTOGRAPHS = "cnn below tv, on photographs"
BELOW_TV_ON_OTHER_IMAGES = "cnn below tv, on other images"
BELOW_INITIAL_ESTIMATE = "below the initial estimate"
BELOW_PLAIN_NETWORK = f"cnn below {PLAIN_METHOD}"
TOLERANCES = {
    CONVERGENCE: 0.3,
    MONOTONICITY: 0.1,
    BELOW_TV_ON_PHOTOGRAPHS: 0.0,
    BELOW_TV_ON_OTHER_IMAGES: 1.0,
    BELOW_INITIAL_ESTIMATE: 0.0,
    BELOW_PLAIN_NETWORK: 0.0,
}
"""The tolerated PSNR difference in dB, by criterion."""

type TaskSettings = dict[str, Any]


def _build_sweep(task: TaskSettings, key: str, *values: float) -> list[TaskSettings]:
    return [task | {key: value} for value in values]


def _build_blur_sweep(kernel: str, size: int, *noise_stds: float) -> list[TaskSettings]:
    return _build_sweep({"name": "deblur", "kernel": kernel, "size": size}, "noise", *noise_stds)


SWEEPS = [
    _build_sweep({"name": "denoise"}, "noise", 50, 3),
    _build_blur_sweep("gaussian", 17, 10, 1, 0),
    _build_blur_sweep("disk", 3, 50, 2),
    _build_blur_sweep("disk", 21, 3),
    _build_blur_sweep("shake", 35, 5, 1),
    _build_blur_sweep("lensless", 60, 0.25),
    _build_sweep({"name": "inpaint"}, "missing", 0.95, 0.5, 0.1),
    _build_sweep({"name": "inpaint", "missing": 0.4}, "noise", 50),
    [{"name": "holes"}],
    _build_sweep({"name": "spc"}, "rate", 0.02, 0.2, 0.9),
    _build_sweep({"name": "spc", "rate": 0.5}, "noise", 40),
    _build_sweep({"name": "spc", "patterns": "hadamard", "order": "cake"}, "rate", 0.05, 0.6),
    _build_sweep({"name": "superres", "factor": 2, "filter": "box"}, "noise", 50, 0),
    _build_sweep({"name": "mri", "mask": "variable"}, "rate", 0.1, 0.4),
    _build_sweep({"name": "ct", "noise": 50}, "angles", 12),
    _build_sweep({"name": "demosaic"}, "noise", 40, 0),
]
"""Each sweep is ordered from the hardest problem to the easiest. `noise` is a standard deviation in units of 1/255."""


@dataclass(frozen=True)
class Deficit:
    """The PSNR difference in dB by which one case violates a criterion. It is negative if the criterion holds."""

    criterion: str
    case: str
    decibels: float


def _load_test_images(is_color: bool) -> dict[str, np.ndarray]:
    """Return two photographs by label and, in grayscale, also text, Gaussian spots and a phantom."""
    photographs = load_images("cbsd68" if is_color else "bsd68", crop=IMAGE_SIZE, limit=2)
    images = {f"photograph {number}": image for number, image in enumerate(photographs, 1)}
    if is_color:
        return images
    rng = np.random.default_rng(0)
    spots = np.zeros((IMAGE_SIZE, IMAGE_SIZE))
    spots[tuple(rng.integers(4, IMAGE_SIZE - 4, (2, 12)))] = rng.uniform(0.3, 1, 12)
    spots = ndimage.gaussian_filter(spots, 1.5)
    return images | {
        "text": skimage.data.page()[:IMAGE_SIZE, 150 : 150 + IMAGE_SIZE] / 255,
        "spots": spots / spots.max(),
        "phantom": resize(skimage.data.shepp_logan_phantom(), (IMAGE_SIZE, IMAGE_SIZE), order=0),
    }


def _build_operator(task: TaskSettings) -> Any:
    if task["name"] != "holes":
        return build_simulated_tasks(omit_keys(task, "noise"), 7)[0].build_operator((IMAGE_SIZE, IMAGE_SIZE))
    mask = np.ones((IMAGE_SIZE, IMAGE_SIZE))
    mask[10:26, 12:28] = mask[45:65, 40:60] = mask[:, 33:36] = 0
    return pnp.Mask(mask)


def _compute_capped_psnr(image: np.ndarray, truth: np.ndarray) -> float:
    return min(ScoringProtocol().compute_psnr(image, truth), MAX_PSNR)


def _evaluate_sweep(sweep: list[TaskSettings], image_label: str, truth: np.ndarray) -> Iterator[Deficit]:
    """Yield the deficit of each case of `sweep` under each criterion that applies to it."""
    case_psnrs = []
    for task in sweep:
        task_label = " ".join(str(value) if key == "name" else f"{key}={value}" for key, value in task.items())
        case = f"{image_label}, {task_label}"
        op = _build_operator(task)
        sigma = task.get("noise", 0) / 255
        y = op(truth)
        y = y + sigma * np.random.default_rng(0).standard_normal(y.shape)
        initial_estimate = to_array(op.crop(compute_initial_estimate(op, op.parse_measurements(y).float())))
        initial_psnr = _compute_capped_psnr(initial_estimate, truth)
        psnrs = {}
        for method in METHODS:
            result = pnp.restore(y, op, method, sigma=sigma)
            psnrs[method] = _compute_capped_psnr(result.image, truth)
            yield Deficit(BELOW_INITIAL_ESTIMATE, f"{method}, {case}", initial_psnr - psnrs[method])
            if len(result.history) > 1:
                solver = {"iterations": ITERATION_MULTIPLIER * len(result.history)}
                extended_psnr = _compute_capped_psnr(
                    pnp.restore(y, op, method, solver=solver, sigma=sigma).image, truth
                )
                yield Deficit(CONVERGENCE, f"{method}, {case}", extended_psnr - psnrs[method])
        if {"tv", "cnn"} <= set(psnrs):
            criterion = BELOW_TV_ON_PHOTOGRAPHS if "photograph" in image_label else BELOW_TV_ON_OTHER_IMAGES
            yield Deficit(criterion, case, psnrs["tv"] - psnrs["cnn"])
        if "cnn" in psnrs and PLAIN_METHOD in list_cnn_methods(op.kind):
            plain_psnr = _compute_capped_psnr(pnp.restore(y, op, PLAIN_METHOD, sigma=sigma).image, truth)
            yield Deficit(BELOW_PLAIN_NETWORK, case, plain_psnr - psnrs["cnn"])
        case_psnrs.append((case, psnrs))
    for (_, harder_psnrs), (case, easier_psnrs) in pairwise(case_psnrs):
        for method in METHODS:
            yield Deficit(MONOTONICITY, f"{method}, {case}", harder_psnrs[method] - easier_psnrs[method])


def measure_robustness() -> Table:
    """Return the worst cases of each criterion, for `PNP_METHODS` (default `tv,cnn`) with the noise level given."""
    deficits = [
        deficit
        for sweep in SWEEPS
        for image_label, truth in _load_test_images(sweep[0]["name"] == "demosaic").items()
        for deficit in _evaluate_sweep(sweep, image_label, truth)
    ]
    deficits.sort(key=lambda deficit: -deficit.decibels)
    rows = []
    for criterion, tolerance in TOLERANCES.items():
        matches = [deficit for deficit in deficits if deficit.criterion == criterion]
        violation_count = sum(deficit.decibels > tolerance for deficit in matches)
        labels = [criterion, format_number(tolerance, ".1f"), f"{violation_count} of {len(matches)}"]
        for index, deficit in enumerate(matches[:REPORTED_CASE_COUNT]):
            rows.append([*(["", "", ""] if index else labels), format_number(deficit.decibels), deficit.case])
    return Table("PSNR deficit in dB", ["criterion", "tolerance", "violations", "worst", "case"], rows)
