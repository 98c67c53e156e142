"""The loop around every solver: it adapts the prior, records the history, and stops."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

import torch
from torch import Tensor

from priors.adapters.batches import PerImageAdapter
from priors.adapters.selection import adapt_prior
from priors.base import Prior, ProblemContext
from priors.errors import InputError, format_qualified_name
from priors.numerics.batches import broadcast_per_image
from solvers.base import Solver, Step
from solvers.convergence import should_stop
from solvers.operator import get_channel_count, get_known_pixels
from solvers.problem import Problem

type Callback[Image] = Callable[[int, Image], dict[str, float] | None]
"""Receives the iteration number and the estimate. The metrics it returns join the history; its time is not counted."""
History = list[dict[str, float]]
"""One row per iteration: `iteration`, `seconds`, and the metrics of the solver and the callback."""
Status = Literal["converged", "completed"]
"""`converged` if the stopping criterion was met, and `completed` if all iterations ran."""


class Diverged(ArithmeticError):
    """Raised when a solver's estimate is no longer finite. In a comparison, that method's row fails instead.

    Args:
        message: one line that names the solver.

    Example:
        >>> class Unstable(pnp.Solver):
        ...     def iterate(self, problem, prior, x):
        ...         yield pnp.Step(x / 0)
        >>> try:
        ...     pnp.restore(np.tri(16), pnp.Identity((16, 16)), "l2", solver=Unstable(), sigma=0.1)
        ... except pnp.Diverged as error:
        ...     print(error)
        Unstable gave non-finite values; try another solver or a smaller step
    """


@dataclass(frozen=True)
class Solution:
    """The result of `solve`. The history of a batch holds the means over its images."""

    image: Tensor
    history: History
    seconds: float
    status: Status


def solve(
    problem: Problem, prior: Prior, solver: Solver, initial: Tensor, callback: Callback[Tensor] | None = None
) -> Solution:
    """Run `solver` until it stops or reaches its iteration limit.

    Each image of the batch gets the result that it would get alone: one that has stopped keeps its estimate. The result
    is differentiable with respect to the measurements, `initial`, and the parameters of the operator and the prior.

    Args:
        problem: the operator and the data fidelity.
        prior: any prior. It is adapted to the image's axes and channels here.
        solver: the algorithm.
        initial: the first iterate, `(batch, channel, *domain)`.
        callback: called after each iteration.
    """
    start_time = time.perf_counter()
    problem = replace(problem)  # resets the generator
    context = build_problem_context(problem, prior, solver)
    prior = _begin_prior(prior, context, solver, len(initial))
    x = initial
    is_done: Tensor | bool = False
    rows: list[dict[str, Tensor | float]] = []
    steps = islice(solver.iterate(problem, prior, initial), solver.get_max_iterations(problem, prior))
    for iteration, step in enumerate(steps, 1):
        _validate_step(step, x, solver)
        if isinstance(is_done, Tensor) and (len(x) > 1 or not x.is_cpu):
            x = torch.where(broadcast_per_image(is_done, x), x, step.x)
        else:
            x = step.x
        if should_stop(~x.sum().isfinite(), iteration):
            break
        if callback and not x.is_cpu:
            torch.accelerator.synchronize(x.device)  # or queued work would count as the callback's time
        callback_time = time.perf_counter()
        callback_metrics = callback(iteration, x) if callback else None
        seconds = callback_time - start_time
        rows.append({"iteration": iteration, "seconds": seconds, **step.figures, **(callback_metrics or {})})
        start_time += time.perf_counter() - callback_time
        is_done = is_done | step.done
        if should_stop(is_done, iteration):
            break
        prior.advance()
    if not x.sum().isfinite():
        raise Diverged(f"{type(solver).__name__} gave non-finite values; try another solver or a smaller step")
    if problem.sigma == 0 and solver.fits_exact_data:
        x = problem.data_step(x, 0.0)
    history = [{name: _to_float(value) for name, value in row.items()} for row in rows]
    status: Status = "converged" if torch.as_tensor(is_done).all() else "completed"
    return Solution(x, history, time.perf_counter() - start_time, status)


def build_problem_context(problem: Problem, prior: Prior, solver: Solver) -> ProblemContext:
    """Return what `prior` may know of `problem`, if it runs in `solver`."""
    op = problem.op
    return ProblemContext(
        noise_std=problem.image_noise,
        channels=get_channel_count(op, problem.y),
        spatial_dims=len(op.domain),
        iteration_count=solver.get_max_iterations(problem, prior),
        is_complex=op.has_complex_input,
        known=get_known_pixels(op, problem.y),
    )


def _begin_prior(prior: Prior, context: ProblemContext, solver: Solver, batch_size: int) -> Prior:
    """Return the object that serves one solve, with separate state for each image."""
    prior = adapt_prior(prior.bind_problem(context), context.spatial_dims, context.channels, context.is_complex)
    if batch_size == 1 or solver.has_objective(prior):
        return prior.begin(context.known)
    return PerImageAdapter(prior, batch_size, context.known)


def _validate_step(step: object, x: Tensor, solver: Solver) -> None:
    if not (isinstance(step, Step) and isinstance(step.x, Tensor) and step.x.shape == x.shape):
        name = format_qualified_name(type(solver))
        raise InputError(f"{name} must yield pnp.Step(x) with x of shape {tuple(x.shape)}; run `pnp check`")


def _to_float(metric: Tensor | float) -> float:
    if not isinstance(metric, Tensor):
        return metric
    return metric.item() if metric.numel() == 1 else metric.mean().item()
