"""The annealing schedule of the splitting and gradient solvers: the number of iterations, and sigma and rho in each.

With the measurement noise σ, and σₓ = σ / gain in the units of the image:

    σ_last  = max(floor, √((level σₓ)² + unmeasured²))
    σ_first = max(start, span σ_last)
    σₖ      decreases geometrically from σ_first to σ_last over the fraction `anneal` of the iterations
    ρₖ      = (coupling + resolving × mean Wiener gain) (σ / σₖ)²
"""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from priors.base import Prior
from priors.errors import InputError
from solvers.base import Solver
from solvers.operator import SupportsWienerGain, count_measurements, get_channel_count
from solvers.problem import Problem

MIN_SIGMA = 1e-5
"""Solvers divide by sigma. This is far below the quantization step of 16-bit data."""
DETAIL_STD = 0.03
"""The standard deviation of a photograph's fine detail, which is the signal in the Wiener gain."""
MAX_WIENER_NOISE_STD = 0.01
"""The cap on the noise in the Wiener gain. Under stronger noise a mild blur is still nearly a denoising problem."""
MIN_ITERATIONS = 8
"""Even at a constant sigma, the data step and the prior need about this many iterations to agree."""
MIN_REDUCED_ITERATIONS = 6
"""The same for an iterate-trained prior. With fewer, line drawings lose 1 dB."""


@dataclass(frozen=True)
class Schedule:
    """The denoiser's sigma and the data step's rho in each iteration.

    Args:
        sigmas: σₖ.
        rhos: ρₖ. Without noise they are zero, and the data step is a projection.
        planned_count: the iterations that always run. Any further ones are an extension that may stop early.
    """

    sigmas: list[float]
    rhos: list[float]
    planned_count: int


@dataclass(frozen=True, kw_only=True)
class AnnealedSolver(Solver):
    """A solver that follows a `Schedule`. With `iterations=None`, the decrease of sigma determines their number."""

    derives_iterations: ClassVar[bool] = True

    start: float
    """The initial sigma."""
    widen: bool = False
    """Whether `start` is multiplied by the operator's `iteration_multiplier`, as the initial error grows with it."""
    level: float
    """The final sigma, as a multiple of the measurement noise."""
    unmeasured: float = 0.0
    """The expected error in the operator's null space. It is added to the final sigma in quadrature."""
    floor: float | None
    """The minimum of the final sigma. `None` takes the prior's `floor`."""
    span: float
    """The minimum ratio of the initial sigma to the final one."""
    anneal: float
    """The fraction of the iterations over which sigma decreases."""
    fall: float = 0.8
    """The ratio of consecutive sigmas, where `iterations` is `None`."""
    coupling: float
    """The scale of the penalty rho."""
    resolving: float = 0.0
    """Added to `coupling`, times the operator's mean Wiener gain, since a mild blur is nearly a denoising problem."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.fall < 1:
            raise InputError(f"fall must lie between 0 and 1, not {self.fall!r}")

    def get_max_iterations(self, problem: Problem, prior: Prior) -> int:
        return len(self.build_schedule(problem, prior).sigmas)

    def build_schedule(self, problem: Problem, prior: Prior) -> Schedule:
        """Return the schedule for this problem and prior."""
        return build_schedule(self, problem, prior)


def build_schedule(
    solver: AnnealedSolver, problem: Problem, prior: Prior, reduction: float | None = None, extension: float = 1.0
) -> Schedule:
    """Return the schedule that the parameters of `solver` define.

    Args:
        solver: the parameters. A stated number of `iterations` disables `reduction` and `extension`.
        problem: gives the noise and the operator's conditioning.
        prior: gives the default `floor`.
        reduction: the derived iteration count is divided by up to this factor.
        extension: sigma continues to decrease until `unmeasured` is this many times smaller.
    """
    first, last = _compute_sigma_range(solver, problem, prior)
    count = solver.iterations or _derive_iteration_count(solver, problem, last / first, reduction)
    decreasing_count = max(round(solver.anneal * count), 1)
    sigmas = (last * (first / last) ** np.linspace(0, 1, decreasing_count)[::-1]).tolist()
    sigmas += [last] * (count - decreasing_count)
    if solver.iterations is None and reduction is None and extension > 1:
        lowest = _compute_sigma_range(replace(solver, unmeasured=solver.unmeasured / extension), problem, prior)[1]
        while solver.fall * sigmas[-1] >= lowest:
            sigmas.append(solver.fall * sigmas[-1])
    coupling = solver.coupling
    if solver.resolving and isinstance(problem.op, SupportsWienerGain):
        noise_to_signal = (min(problem.sigma, MAX_WIENER_NOISE_STD) / DETAIL_STD) ** 2
        coupling += solver.resolving * problem.op.compute_mean_wiener_gain(noise_to_signal)
    return Schedule(sigmas, [coupling * (problem.sigma / sigma) ** 2 for sigma in sigmas], count)


def double_iterations_below_rate(solver: Solver, problem: Problem, prior: Prior, min_rate: float) -> Solver:
    """Return `solver`, with twice its iterations if there are fewer than `min_rate` measurements per unknown."""
    if not min_rate:
        return solver
    op = problem.op
    rate = count_measurements(op, problem.y) / (get_channel_count(op, problem.y) * math.prod(op.domain))
    return replace(solver, iterations=2 * solver.get_max_iterations(problem, prior)) if rate < min_rate else solver


def _compute_sigma_range(solver: AnnealedSolver, problem: Problem, prior: Prior) -> tuple[float, float]:
    """Return σ_first and σ_last."""
    floor = prior.floor if solver.floor is None else solver.floor
    last = max(floor, math.hypot(solver.unmeasured, solver.level * problem.image_noise), MIN_SIGMA)
    start = solver.start * (problem.op.iteration_multiplier if solver.widen else 1)
    return max(start, solver.span * last, MIN_SIGMA), last


def _derive_iteration_count(solver: AnnealedSolver, problem: Problem, ratio: float, reduction: float | None) -> int:
    """Return the number of iterations in which sigma decreases by `ratio`, at the rate `solver.fall`."""
    multiplier = problem.op.iteration_multiplier
    decreasing_count = 1 + math.log(min(ratio, 1), solver.fall)
    count = max(round(multiplier * decreasing_count / (solver.anneal or 1)), MIN_ITERATIONS)
    if reduction is None:
        return count
    # No prior accelerates the components on which the data step converges slowly.
    return max(round(count / max(reduction / multiplier, 1)), MIN_REDUCED_ITERATIONS)
