"""The alternating direction method of multipliers, in scaled form with over-relaxation.

Boyd et al. 2011, whose stopping rule this is; plug-and-play after Venkatakrishnan, Bouman and Wohlberg 2013.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import torch
from torch import Tensor

from priors.base import Prior
from priors.errors import InputError
from priors.numerics.batches import broadcast_per_image, compute_norms
from solvers.algorithms.splitting import SplittingSolver
from solvers.base import Step
from solvers.convergence import compute_relative_norms
from solvers.diagonal import diagonalize_problem
from solvers.linear import CG_INEXACT_ITERATIONS
from solvers.operator import get_spectrum
from solvers.problem import Objective, Problem
from solvers.schedule import Schedule, build_schedule

RESIDUAL_RATIO_THRESHOLD = 0.95
"""On the tuning images ‖u‖ / σₖ peaks near the best σₖ. It fluctuates by a few percent, so its peak has passed only
below this fraction of the maximum."""


@dataclass(frozen=True, kw_only=True)
class ADMM(SplittingSolver):
    """With the data fidelity f, the scaled dual variable u and the relaxation α, the split z = x iterates

        u = u σₖ / σₖ₋₁
        z = denoise(x + u, σₖ)
        t = α z + (1 − α) x − u
        x = argmin f(Ax) + ρₖ/2 ‖x − t‖²
        u = x − t

    An analysis prior λ φ(Dx) uses the same updates if it has a warm-started proximal step, which takes the place of
    `denoise` and needs far fewer data steps. Otherwise it splits on w = Dx; see `_iterate_with_shrinkage`.
    """

    tolerance: float
    """The solver stops once σₖ is final and the relative primal and dual residuals are at most this."""
    relax: float
    """α. Values above 1 accelerate convex problems."""
    balance: float
    """The penalty of the split on the image, relative to that of w = Dx."""
    deepen: float = 1.0
    """With `iterations=None`, sigma may decrease until `unmeasured` is this many times smaller. It does so until
    ‖u‖ / σₖ has passed its maximum, and the estimate at that maximum is returned."""
    haste: float | None = None
    """With `iterations=None`, an iterate-trained prior runs up to this many times fewer iterations."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.haste is not None and not self.haste >= 1:
            raise InputError(f"haste must be a number from 1 up, or null, not {self.haste!r}")

    def build_schedule(self, problem: Problem, prior: Prior) -> Schedule:
        reduction = self.haste if prior.spec.is_iterate_trained else None
        return build_schedule(self, problem, prior, reduction, 1.0 if self.has_objective(prior) else self.deepen)

    def needs_initial_estimate(self, problem: Problem, prior: Prior, constant_image: Tensor) -> bool:
        # Under random patterns an initial estimate costs nine iterations with a warm proximal step, and saves three.
        is_random = problem.op.incoherent and problem.op.orthonormal and problem.fidelity.is_white
        return not (is_random and self.has_objective(prior) and Objective(problem, prior, constant_image).warm_prox)

    def iterate_with_denoiser(self, problem: Problem, prior: Prior, schedule: Schedule, x: Tensor) -> Iterator[Step]:
        u = torch.zeros_like(x)
        data_step = problem.make_data_step()
        peak = _PeakTracker(x)
        has_extension = schedule.planned_count < len(schedule.sigmas)
        for index, (sigma, ratio) in enumerate(_pair_with_ratios(schedule.sigmas)):
            u = u * ratio  # u is the noise that the denoiser removes, so it scales with sigma
            z = problem.denoise(prior, x + u, sigma)
            target = torch.lerp(x, z, self.relax).sub_(u)
            previous = x
            x = data_step(target, schedule.rhos[index])
            u = x - target
            primal, dual = compute_relative_norms(x - z, x), compute_relative_norms(x - previous, x)
            step = self._build_step(z, primal, dual, sigma == schedule.sigmas[-1], level=sigma)
            if has_extension and index + 1 >= schedule.planned_count:
                step = peak.select_step(step, compute_norms(u.detach()) / sigma)
            yield step

    def iterate_with_filters(self, objective: Objective, betas: list[float], x: Tensor) -> Iterator[Step]:
        iterate = self._iterate_with_warm_prox if objective.warm_prox else self._iterate_with_shrinkage
        return iterate(objective, betas, x)

    def _iterate_with_warm_prox(self, objective: Objective, betas: list[float], x: Tensor) -> Iterator[Step]:
        """The split z = x with ρ = balance × β. x, z and u are in the basis that diagonalizes A, if there is one."""
        assert objective.warm_prox
        problem, transform = diagonalize_problem(objective.problem)
        data_step = problem.make_data_step(CG_INEXACT_ITERATIONS)
        crop = problem.op.crop
        x = transform.into(x)
        u = torch.zeros_like(x)
        for beta, ratio in _pair_with_ratios(betas):
            if ratio != 1:
                u = u / ratio  # the unscaled multiplier β u stays constant
            rho = self.balance * beta
            image, penalty = objective.warm_prox(transform.back(x + u), objective.weight / rho)
            image = problem.project_onto_bounds(image)
            z = transform.into(image)
            target = torch.lerp(x, z, self.relax).sub_(u)
            previous = x
            x = data_step(target, rho)
            u = x - target
            # The residuals exclude the margin of the domain, which is barely measured and drifts for a long time.
            primal = compute_relative_norms(crop(x - z), crop(u))
            dual = compute_relative_norms(crop(x - previous), crop(u))
            value = problem.fidelity.compute_loss(problem.op.forward(z)) + objective.weight * penalty
            yield self._build_step(image, primal, dual, beta == betas[-1], objective=value, beta=beta)

    def _iterate_with_shrinkage(self, objective: Objective, betas: list[float], x: Tensor) -> Iterator[Step]:
        """The split w = Dx:

            w = argmin λ φ(w) + β/2 ‖w − Dx − u‖²
            t = α w + (1 − α) Dx − u
            x = argmin f(Ax) + β/2 ‖Dx − t‖²
            u = Dx − t

        Unless one transform solves the x update, a second split v = x, with the dual variable s, separates A from D.
        """
        problem = objective.problem
        filters = objective.filters
        spectrum = get_spectrum(problem.op, x) if problem.fidelity.is_white else None
        back_projection = problem.op.adjoint(problem.y)
        responses = filters.forward(x)
        u = torch.zeros_like(responses)
        s = torch.zeros_like(x)
        data_step = problem.make_data_step(CG_INEXACT_ITERATIONS)
        for beta, ratio in _pair_with_ratios(betas):
            if ratio != 1:
                u = u / ratio
                s = s / ratio
            w = objective.penalty.shrink(responses + u, objective.weight / beta)
            target = torch.lerp(responses, w, self.relax).sub_(u)
            if spectrum and (system := spectrum.add_scaled(filters.spectrum, beta)):
                x = system.solve(back_projection + beta * filters.adjoint(target))
            else:
                v = problem.project_onto_bounds(data_step(x + s, self.balance * beta))
                image_target = torch.lerp(x, v, self.relax).sub_(s)
                rhs = torch.add(filters.adjoint(target), image_target, alpha=self.balance)
                x = filters.spectrum.add_identity(self.balance).solve(rhs)
                s = x - image_target
            previous = responses
            responses = filters.forward(x)
            u = responses - target
            primal = compute_relative_norms(responses - w, responses)
            dual = compute_relative_norms(responses - previous, u)
            yield self._build_step(x, primal, dual, beta == betas[-1], objective=objective(x, responses), beta=beta)

    def _build_step(self, x: Tensor, primal: Tensor, dual: Tensor, is_final: bool, **metrics: Tensor | float) -> Step:
        is_done = is_final and torch.maximum(primal, dual) <= self.tolerance
        return Step(x, {"primal": primal, "dual": dual, **metrics}, is_done)


class _PeakTracker:
    """Keeps, per image, the estimate at which the residual ratio ‖u‖ / σₖ was largest."""

    def __init__(self, x: Tensor) -> None:
        self.estimate = x
        self.max_ratio = x.new_zeros(len(x))

    def select_step(self, step: Step, ratio: Tensor) -> Step:
        """Return `step` with the estimate at the peak. It is done where `ratio` has clearly decreased from there."""
        self.estimate = torch.where(broadcast_per_image(ratio >= self.max_ratio, step.x), step.x, self.estimate)
        self.max_ratio = torch.maximum(self.max_ratio, ratio)
        return replace(step, x=self.estimate, done=step.done | (ratio < RESIDUAL_RATIO_THRESHOLD * self.max_ratio))


def _pair_with_ratios(values: list[float]) -> Iterator[tuple[float, float]]:
    """Yield each value with its ratio to the previous one."""
    for previous, value in pairwise([values[0], *values]):
        yield value, value / previous
