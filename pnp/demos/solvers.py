"""Lesson 2: solvers."""

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.optimize import minimize_scalar
from scipy.signal import argrelmin

import pnp
from pnp.demos.inputs import DemoInputs
from pnp.demos.lesson import Lesson, SectionOutput, add_gaussian_noise
from pnp.demos.panels import (
    Panel,
    compute_psnrs,
    make_image_panel,
    make_line_panel,
    make_plot_panel,
    make_psnr_panels,
)
from pnp.metrics.scoring import ScoringProtocol
from pnp.operators.blur_kernels import BLUR_KERNELS

lesson = Lesson()
NOISE_STD = 0.01
ITERATION_COUNT = 40
SOLVER_SETTINGS: dict[str, dict[str, Any]] = {
    "IRLS": {"name": "irls", "start": 0.1, "floor": 1e-4},
    "HQS": {"name": "hqs", "start": 0.3, "floor": 1e-3, "momentum": 0.6},
    "ADMM": {"name": "admm", "start": 0.15, "floor": 0.02, "relax": 1, "tolerance": 0},
}
"""Schedules that converge within `ITERATION_COUNT` iterations for every p."""
STRENGTH_BOUNDS = (0.05, 30)
"""The search interval of the regularization weight, as multiples of the default weight."""


class DeblurringProblem:
    """One motion-blurred photograph, to be restored with the gradient prior at any exponent p."""

    def __init__(self, inputs: DemoInputs) -> None:
        self.truth = inputs.get_image(80)
        self.op = pnp.Blur(self.truth.shape, BLUR_KERNELS["shake"](11, np.random.default_rng(0)), "periodic")
        self.blurred = add_gaussian_noise(self.op(self.truth), NOISE_STD)
        self._get_best_strength = lru_cache(self._search_strength)

    def run_solver(self, p: float, solver: dict[str, Any]) -> pnp.Result:
        """Return the restoration at the weight that maximizes the PSNR for this p. Its history includes `psnr`."""
        strength = self._get_best_strength(p)
        return self._restore_image(p, solver, strength, lambda _, image: {"psnr": self._compute_psnr(image)})

    def _compute_psnr(self, image: np.ndarray) -> float:
        return ScoringProtocol().compute_psnr(image, self.truth)

    def _search_strength(self, p: float) -> float:
        def compute_loss(log_strength: float) -> float:
            result = self._restore_image(p, SOLVER_SETTINGS["ADMM"], float(np.exp(log_strength)))
            return -self._compute_psnr(result.image)

        return float(np.exp(minimize_scalar(compute_loss, bounds=np.log(STRENGTH_BOUNDS), options={"xatol": 0.3}).x))

    def _restore_image(self, p: float, solver: dict[str, Any], strength: float, callback: Any = None) -> pnp.Result:
        # With growth = p - 1, β is inversely proportional to the solver's sigma for every p, so one schedule suffices.
        prior = {"name": "tv", "p": p, "growth": p - 1, "border": "periodic"}
        return pnp.restore(
            self.blurred,
            self.op,
            prior=prior,
            solver={"iterations": ITERATION_COUNT} | solver,
            sigma=NOISE_STD,
            strength=strength,
            scale=1,
            callback=callback,
        )


_get_problem = lru_cache(2)(DeblurringProblem)


def _collect_histories(results: dict[str, pnp.Result], *columns: str) -> dict[str, dict[str, list[float]]]:
    """Return the values of each history column by solver name."""
    return {
        column: {name: [row[column] for row in result.history] for name, result in results.items()}
        for column in columns
    }


def _make_history_panel(title: str, series: dict[str, list[float]], **axes_properties: Any) -> Panel:
    return make_line_panel(title, range(1, ITERATION_COUNT + 1), series, ".-", xlabel="iteration", **axes_properties)


def _make_result_panels(problem: DeblurringProblem, results: dict[str, pnp.Result]) -> list[Panel]:
    return make_psnr_panels(problem.truth, {name: result.image for name, result in results.items()})


@lesson.add_section("race", p=[0.5, 0.7, 1, 1.5, 2])
def show_convergence(inputs: DemoInputs, p: float = 1) -> SectionOutput:
    """One objective, several algorithms.

    All minimize ½‖k ∗ x − y‖² + λ Σ|∇x|ᵖ. IRLS solves a weighted least-squares problem in each iteration. HQS and ADMM
    alternate shrinkage with a solve in the Fourier domain. For p ≥ 1 they reach the same minimum; for p < 1, different
    local minima. Set p to 2 for the fourth solver: least squares needs one such solve, and IRLS reduces to it.
    """
    problem = _get_problem(inputs)
    solvers = SOLVER_SETTINGS | ({"least squares": {"name": "lstsq"}} if p == 2 else {})
    results = {name: problem.run_solver(p, solver) for name, solver in solvers.items()}
    histories = _collect_histories(results, "objective", "psnr")
    panels = [
        *make_psnr_panels(problem.truth, {"blurred": problem.blurred}),
        _make_history_panel("objective", histories["objective"]),
        _make_history_panel("PSNR (dB)", histories["psnr"]),
        *_make_result_panels(problem, results),
    ]
    return SectionOutput(panels, histories | compute_psnrs(problem.truth, {"blurred": problem.blurred}))


@lesson.add_section("schedule", beta_ratio=[3, 10, 30, 100, 1000])
def show_beta_schedule(inputs: DemoInputs, beta_ratio: int = 100) -> SectionOutput:
    """Why β has to increase.

    Half-quadratic splitting couples an auxiliary variable to the image's gradients with a quadratic penalty of weight
    β. A small β converges quickly, but to the minimum of another problem, so the objective stalls. A large β solves the
    right problem, but slowly. Increasing β from small to large reaches the lowest objective.
    """
    problem = _get_problem(inputs)
    high_sigma = 0.2  # the size of a strong edge; β is inversely proportional to sigma
    low_sigma = high_sigma / beta_ratio
    sigma_ranges = {
        "small β": (high_sigma, high_sigma),
        "large β": (low_sigma, low_sigma),
        "increasing β": (high_sigma, low_sigma),
    }
    results = {
        name: problem.run_solver(1, {"name": "hqs", "momentum": 0, "start": initial_sigma, "floor": final_sigma})
        for name, (initial_sigma, final_sigma) in sigma_ranges.items()
    }
    histories = _collect_histories(results, "beta", "objective", "psnr")
    panels = [
        _make_history_panel("β", histories["beta"], yscale="log"),
        _make_history_panel("objective", histories["objective"]),
        _make_history_panel("PSNR (dB)", histories["psnr"]),
        *_make_result_panels(problem, results),
    ]
    return SectionOutput(panels, histories)


@lesson.add_section("valleys", v=[0.4, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 1.0, 1.2])
def show_local_minima(inputs: DemoInputs, v: float = 0.85) -> SectionOutput:
    """For p < 1 there are local minima.

    This is ½(w − v)² + 0.4 |w|ᵖ for a single gradient. For p = 1 it has one minimum. For p = 0.5, zero is always a
    local minimum, and a second one appears as v grows. A descent method that starts at zero stays there.
    """
    w = np.arange(-100, 701) / 500
    objectives = {f"p = {p}": 0.5 * (w - v) ** 2 + 0.4 * np.abs(w) ** p for p in (1, 0.5)}
    minimum_indices = {name: argrelmin(objective)[0] for name, objective in objectives.items()}

    def draw_objectives(axes: Axes) -> None:
        for name, objective in objectives.items():
            axes.plot(w, objective, "o-", markevery=list(minimum_indices[name]), label=name)

    panel = make_plot_panel("dots mark local minima", draw_objectives, xlabel="w", ylabel="objective")
    return SectionOutput([panel], {"minima": {name: w[indices] for name, indices in minimum_indices.items()}})


@lesson.add_section("exponent")
def show_exponents(inputs: DemoInputs) -> SectionOutput:
    """Which p?

    Values of λ are not comparable between exponents, so here, as above, each p has the λ that maximizes the PSNR. For
    p = 2, edges stay blurred and smooth regions ring. Toward p = 1, edges sharpen and the ringing disappears. An image
    with edges and smooth regions improves; one that is full of fine texture improves little, or gets worse.
    """
    problem = _get_problem(inputs)
    images = {f"p = {p}": problem.run_solver(p, SOLVER_SETTINGS["ADMM"]).image for p in (2, 1.5, 1, 0.7)}
    panels = [
        make_image_panel("ground truth", problem.truth),
        *make_psnr_panels(problem.truth, {"blurred": problem.blurred} | images),
    ]
    return SectionOutput(panels, {"psnr": compute_psnrs(problem.truth, images)})
