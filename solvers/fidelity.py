"""Data fidelities: the function f through which every solver reaches the measurements y.

f(p) = −σ² log p(y | p) up to a constant, at the prediction p = Ax. The factor σ², the nominal noise variance, makes
f equal to ½‖p − y‖² for white Gaussian noise, so one schedule serves every fidelity.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, Self

import torch
from torch import Tensor

from priors.numerics.batches import compute_squared_norms, sum_per_image
from solvers.convergence import compute_relative_norms, should_stop
from solvers.line_search import damp_step
from solvers.linear import CG_INEXACT_ITERATIONS, CG_MAX_ITERATIONS, TensorMap, get_cg_limits
from solvers.operator import MIN_RHO, DataStep, LinearMap, WarmStartedLeastSquares

HUBER_THRESHOLD = 1.345
"""In standard deviations. It gives 95% efficiency under Gaussian noise (Huber 1981)."""
MIN_POISSON_RATE = 0.01
"""In counts. Below it the Poisson loss continues as a parabola, so that it is finite for every prediction."""
MAX_NEWTON_ITERATIONS = 30
"""The limit of an isolated proximal step."""
WARM_NEWTON_ITERATIONS = 2
"""The limit within a solve, from the previous solution."""


@dataclass(frozen=True, eq=False)
class DataFidelity(ABC):
    """A convex function of the predicted measurements, which is a sum over their entries.

    Args:
        y: the measurements, `(batch, channel, ...)`. Every other tensor field broadcasts against them.
        sigma: the nominal standard deviation of their noise.
    """

    y: Tensor
    sigma: float

    @abstractmethod
    def compute_loss(self, prediction: Tensor) -> Tensor:
        """Return f(prediction) per image, as `(batch,)`."""

    @abstractmethod
    def compute_gradient(self, prediction: Tensor) -> Tensor:
        """Return ∇f(prediction), shaped as `prediction`."""

    @abstractmethod
    def approximate_at(self, prediction: Tensor) -> GaussianFidelity:
        """Return a weighted least-squares model of f that has the same gradient at `prediction`."""

    @property
    def is_white(self) -> bool:
        """Whether f(p) = ½‖p − y‖², for which an operator's closed forms hold."""
        return False

    def solve_prox(self, op: LinearMap, z: Tensor, rho: float) -> Tensor:
        """Return argmin f(Ax) + rho/2 ‖x − z‖²."""
        return _NewtonDataStep(self, op, CG_MAX_ITERATIONS, MAX_NEWTON_ITERATIONS)(z, rho)

    def make_data_step(self, op: LinearMap, cg_iterations: int) -> DataStep:
        """Return `solve_prox` for a sequence of similar calls, each warm-started with at most `cg_iterations` steps."""
        return _NewtonDataStep(self, op, math.ceil(cg_iterations / WARM_NEWTON_ITERATIONS), WARM_NEWTON_ITERATIONS)

    def rescale(self, offset: Tensor | float, scale: float) -> Self:
        """Return the fidelity for the measurements (y − offset) / scale."""
        return replace(self, y=(self.y - offset) / scale, sigma=self.sigma / scale)

    def map_tensors(self, function: TensorMap) -> Self:
        """Return the fidelity with `function` applied to each tensor field, broadcast to the shape of `y`."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        tensors = {name: value for name, value in values.items() if isinstance(value, Tensor)}
        mapped: dict[str, Any] = {name: function(value.expand_as(self.y)) for name, value in tensors.items()}
        return replace(self, **mapped)


@dataclass(frozen=True, eq=False)
class WeightedFidelity(DataFidelity):
    """A function of the residual r = p − y, in which each entry has a weight w.

    Args:
        weights: the precisions relative to 1 / sigma². `None` stands for 1.
    """

    weights: Tensor | None = None

    def apply_weights(self, values: Tensor) -> Tensor:
        """Return w times `values`."""
        return values if self.weights is None else self.weights * values


@dataclass(frozen=True, eq=False)
class GaussianFidelity(WeightedFidelity):
    """Weighted least squares: f = ½ Σ w r²."""

    @property
    def is_white(self) -> bool:
        return self.weights is None

    def compute_loss(self, prediction: Tensor) -> Tensor:
        return 0.5 * sum_per_image(self.apply_weights((prediction - self.y).square()))

    def compute_gradient(self, prediction: Tensor) -> Tensor:
        return self.apply_weights(prediction - self.y)

    def approximate_at(self, prediction: Tensor) -> GaussianFidelity:
        return self

    def solve_prox(self, op: LinearMap, z: Tensor, rho: float) -> Tensor:
        return self.make_data_step(op, CG_MAX_ITERATIONS)(z, rho)

    def make_data_step(self, op: LinearMap, cg_iterations: int) -> DataStep:
        return partial(_make_least_squares_solver(op, cg_iterations), self.y, weights=self.weights)


@dataclass(frozen=True, eq=False)
class HuberFidelity(WeightedFidelity):
    """Huber's loss of t = √w |r|: f = Σ ½ t² for t ≤ δ, and δ t − ½ δ² above, with δ = `threshold` × sigma."""

    threshold: float = HUBER_THRESHOLD

    def _compute_attenuation(self, prediction: Tensor) -> tuple[Tensor, Tensor]:
        """Return min(1, δ / t), and t²."""
        squares = self.apply_weights((prediction - self.y).square())
        delta = self.threshold * self.sigma
        return delta * squares.clamp(min=delta**2).rsqrt(), squares

    def compute_loss(self, prediction: Tensor) -> Tensor:
        attenuation, squares = self._compute_attenuation(prediction)
        return sum_per_image(squares * attenuation * (1 - attenuation / 2))

    def compute_gradient(self, prediction: Tensor) -> Tensor:
        return self.approximate_at(prediction).compute_gradient(prediction)

    def approximate_at(self, prediction: Tensor) -> GaussianFidelity:
        return GaussianFidelity(self.y, self.sigma, self.apply_weights(self._compute_attenuation(prediction)[0]))


@dataclass(frozen=True, eq=False, kw_only=True)
class CensoredFidelity(WeightedFidelity):
    """Least squares in which a saturated measurement is only a lower bound: there f = ½ w min(r, 0)².

    Args:
        is_censored: the mask of the saturated measurements.
    """

    is_censored: Tensor

    def compute_loss(self, prediction: Tensor) -> Tensor:
        return self.approximate_at(prediction).compute_loss(prediction)

    def compute_gradient(self, prediction: Tensor) -> Tensor:
        return self.approximate_at(prediction).compute_gradient(prediction)

    def approximate_at(self, prediction: Tensor) -> GaussianFidelity:
        is_active = ~self.is_censored | (prediction < self.y)
        return GaussianFidelity(self.y, self.sigma, self.apply_weights(is_active.to(prediction.dtype)))

    def make_data_step(self, op: LinearMap, cg_iterations: int) -> DataStep:
        """Return the Newton step or, for the many inexact steps of a convex solve, a majorization-minimization step.

        There the active set of a truncated Newton step oscillates. The majorizer is least squares with the censored
        measurements replaced by max(y, Ax), at the solution x of the previous call.
        """
        if cg_iterations > CG_INEXACT_ITERATIONS:
            return super().make_data_step(op, cg_iterations)
        solve_least_squares = _make_least_squares_solver(op, cg_iterations)
        previous: Tensor | None = None

        def take_step(z: Tensor, rho: float) -> Tensor:
            nonlocal previous
            prediction = op.forward(z if previous is None else previous)
            imputed = torch.where(self.is_censored, torch.maximum(self.y, prediction), self.y)
            previous = solve_least_squares(imputed, z, rho, self.weights)
            return previous

        return take_step


@dataclass(frozen=True, eq=False, kw_only=True)
class PoissonFidelity(DataFidelity):
    """The Poisson likelihood: f = sigma² Σ (λ − n + n log(n / λ)).

    The counts are n = (y − offset) / gain, and their rates λ = (p − offset) / gain. Read noise of variance s² is
    included by lowering the offset by s² / gain, which is the shifted-Poisson model (Snyder et al. 1995).

    Args:
        gain: the increment of a measurement per count.
        offset: the measurement at zero counts.
    """

    gain: Tensor | float
    offset: Tensor | float = 0.0

    def rescale(self, offset: Tensor | float, scale: float) -> Self:
        return replace(super().rescale(offset, scale), gain=self.gain / scale, offset=(self.offset - offset) / scale)

    def _expand_loss(self, prediction: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return n, λ₀ = max(λ, MIN_POISSON_RATE), λ − λ₀, and the curvature max(n, λ₀) / λ₀².

        That curvature is the larger of the observed and the expected information, so it is positive at n = 0.
        """
        counts = ((self.y - self.offset) / self.gain).clamp(min=0)
        rates = (prediction - self.offset) / self.gain
        clamped = rates.clamp(min=MIN_POISSON_RATE)
        return counts, clamped, rates - clamped, torch.maximum(counts, clamped) / clamped.square()

    def compute_loss(self, prediction: Tensor) -> Tensor:
        counts, rates, deficit, curvature = self._expand_loss(prediction)
        divergence = rates - counts + torch.xlogy(counts, counts) - counts * rates.log()
        extension = deficit * (1 - counts / rates + curvature * deficit / 2)
        return self.sigma**2 * sum_per_image(divergence + extension)

    def compute_gradient(self, prediction: Tensor) -> Tensor:
        counts, rates, deficit, curvature = self._expand_loss(prediction)
        return self.sigma**2 / self.gain * (1 - counts / rates + curvature * deficit)

    def approximate_at(self, prediction: Tensor) -> GaussianFidelity:
        weights = (self.sigma / self.gain) ** 2 * self._expand_loss(prediction)[3]
        return GaussianFidelity(prediction - self.compute_gradient(prediction) / weights, self.sigma, weights)


def _make_least_squares_solver(op: LinearMap, cg_iterations: int) -> Callable[..., Tensor]:
    """Return the map from `(y, z, rho, w)` to argmin ½ Σ w (Ax − y)² + rho/2 ‖x − z‖²."""

    solve_iteratively = WarmStartedLeastSquares(op, cg_iterations)

    def solve_least_squares(y: Tensor, z: Tensor, rho: float, weights: Tensor | None) -> Tensor:
        if weights is None and not op.has_iterative_step:
            return op.data_step(y, z, rho)
        if weights is not None and op.orthonormal:
            return z + op.adjoint((y - op.forward(z)) * weights / (weights + max(rho, MIN_RHO)))
        return solve_iteratively(y, z, rho, weights)

    return solve_least_squares


class _NewtonDataStep:
    """The proximal step of a non-quadratic fidelity, by damped iteratively reweighted least squares."""

    def __init__(self, fidelity: DataFidelity, op: LinearMap, cg_iterations: int, newton_iterations: int) -> None:
        self.newton_iterations = newton_iterations
        self.fidelity = fidelity
        self.op = op
        self.solve_least_squares = _make_least_squares_solver(op, cg_iterations)
        self.previous_solution: Tensor | None = None

    def __call__(self, z: Tensor, rho: float) -> Tensor:
        rho = max(rho, MIN_RHO * self.op.gain**2)

        def compute_objective(x: Tensor) -> Tensor:
            return self.fidelity.compute_loss(self.op.forward(x)) + rho / 2 * compute_squared_norms(x - z)

        x = z if self.previous_solution is None else self.previous_solution
        iterations, tolerance = get_cg_limits(z, iterations=self.newton_iterations)
        for iteration in range(iterations):
            model = self.fidelity.approximate_at(self.op.forward(x))
            step = self.solve_least_squares(model.y, z, rho, model.weights) - x
            x = damp_step(compute_objective, x, step)
            if should_stop(compute_relative_norms(step, x) <= tolerance, iteration + 1):
                break
        self.previous_solution = x
        return x
