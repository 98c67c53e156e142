"""Lesson 6: plug and play."""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter, median_filter

import pnp
from pnp.config.tasks import build_simulated_tasks
from pnp.demos.inputs import DemoInputs
from pnp.demos.lesson import Lesson, SectionOutput, add_gaussian_noise
from pnp.demos.panels import compute_psnrs, make_image_panel, make_line_panel, make_psnr_panels
from pnp.operators.initial_estimate import render_measurements

lesson = Lesson()
BUILTIN_DENOISERS: dict[str, Any] = {
    "blur": pnp.from_denoiser(lambda x, sigma: gaussian_filter(x, 0.4 + 6 * sigma)),
    "median": pnp.from_denoiser(lambda x, sigma: median_filter(x, 3)),
    **{name: name for name in ("tv", "wavelet", "dictionary", "gmm", "cnn")},
}
TASK_NAMES = ["deblur", "spc", "inpaint", "superres"]
IMAGE_SIZE = 96
ITERATION_COUNT = 16
BENCHMARK_SIGMA = 0.05
"""The sigma at which the denoisers are ranked, near the middle of the solver's schedule."""


def _get_denoisers(inputs: DemoInputs) -> dict[str, Any]:
    return BUILTIN_DENOISERS | inputs.priors


@lru_cache(64)
def _solve_task(inputs: DemoInputs, denoiser: str, task_name: str, iterations: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a rendering of the simulated measurements, and their restoration by ADMM."""
    x = inputs.get_image(IMAGE_SIZE)
    (task,) = build_simulated_tasks(task_name, 0)
    op = task.build_operator(x.shape)
    y = add_gaussian_noise(op(x), task.noise.settings["sigma"])
    solver = {"name": "admm", "split": "image", "iterations": iterations}
    result = pnp.restore(y, op, prior=_get_denoisers(inputs)[denoiser], solver=solver, noise=task.noise.model, scale=1)
    return render_measurements(op, op.parse_measurements(y)), result.image


@lesson.add_section(
    "swap",
    denoiser=lambda inputs: list(_get_denoisers(inputs)),
    task=TASK_NAMES,
    iterations=[1, 2, 4, 8, ITERATION_COUNT],
)
def show_one_denoiser(
    inputs: DemoInputs, denoiser: str | None = None, task: str = "deblur", iterations: int = ITERATION_COUNT
) -> SectionOutput:
    """The solver uses the prior only as a denoiser.

    ADMM alternates a data step, which fits the measurements, and a denoising step. The first depends on the operator
    and not on the prior; the second depends on the prior and not on the operator. So any denoiser, even a median filter
    or your own, works for any of these tasks.
    """
    x = inputs.get_image(IMAGE_SIZE)
    denoiser = denoiser or list(_get_denoisers(inputs))[-1]
    measurements, restored = _solve_task(inputs, denoiser, task, iterations)
    images = {"measured": measurements, denoiser: restored}
    panels = [make_image_panel("ground truth", x), *make_psnr_panels(x, images)]
    return SectionOutput(panels, {"psnr": compute_psnrs(x, images)})


@lesson.add_section("ladder", task=TASK_NAMES)
def show_denoiser_ranking(inputs: DemoInputs, task: str = "spc") -> SectionOutput:
    """A better denoiser tends to give a better restoration.

    All use the same solver and settings. The denoisers are numbered from worst to best by their PSNR on this image at
    one sigma, and the restorations improve in that order. Adjacent ranks may swap, and a denoiser that suits only some
    sigmas does worse, because the solver uses a range of them. The correlation is strongest for `spc`, the single-pixel
    camera, whose errors resemble white noise. It is weak for `inpaint` and `superres`: missing pixels do not resemble
    noise, and a plain blur interpolates them well.
    """
    x = inputs.get_image(IMAGE_SIZE)
    y = add_gaussian_noise(x, BENCHMARK_SIGMA)
    denoised = {name: pnp.prior(prior).denoise(y, BENCHMARK_SIGMA) for name, prior in _get_denoisers(inputs).items()}
    denoising_psnrs = compute_psnrs(x, denoised)
    names = sorted(denoising_psnrs, key=denoising_psnrs.__getitem__)
    images = {name: _solve_task(inputs, name, task, ITERATION_COUNT)[1] for name in names}
    restoration_psnrs = compute_psnrs(x, images)
    ranks = range(1, len(names) + 1)
    series = {"denoising": [denoising_psnrs[name] for name in names], task: list(restoration_psnrs.values())}
    panels = [
        make_line_panel("PSNR (dB)", ranks, series, "o-", xlabel="denoiser", xticks=ranks),
        *make_psnr_panels(x, {f"{rank}. {name}": images[name] for rank, name in enumerate(names, 1)}),
    ]
    return SectionOutput(panels, {"denoising": denoising_psnrs, "restoration": restoration_psnrs})
