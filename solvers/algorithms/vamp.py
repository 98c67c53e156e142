"""Vector approximate message passing (Rangan, Schniter and Fletcher 2019; Ma and Ping 2017)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from priors.base import Prior
from priors.numerics.batches import broadcast_per_image, compute_squared_norms
from priors.numerics.devices import is_all_true_on_cpu
from solvers.algorithms.message_passing import MIN_SIGMA, MessagePassingSolver, compute_normalized_residual
from solvers.base import Step
from solvers.operator import LinearMap, count_measurements, draw_white_measurements, fit_constant_image
from solvers.problem import Problem

MAX_ITERATIONS = 80
"""The limit with `iterations=None`. A line drawing near the phase transition takes about 50."""
MIN_IMPROVEMENT_RATIO = 0.97
"""An iteration improves if its error is below this fraction of the last improved one, which is 0.26 dB."""
STALL_SCALE, MIN_STALLED_ITERATIONS, MAX_STALLED_ITERATIONS = 1.5, 4, 8
"""The solver stops after STALL_SCALE / rate iterations without improvement, within these bounds. They fluctuate around
the solution, more so at a low rate, and their mean is the estimate."""
NOISE_LEARNING_STALLED_ITERATIONS = 3
"""The same for `learn_noise`, whose estimates of the variance are averaged."""
PROBE_INTERVAL_SCALE = 17
"""While stalled, the divergence is estimated once in rate times this many iterations. Its error is amplified by
1 / rate, so below a rate of 12% every iteration estimates it."""
DIVERGENCE_TOLERANCE = 0.15
"""Relative to the rate. If the last two estimates of the divergence differ by more, it is estimated again."""
BLOWUP_RATIO = 2
"""The solver stops if the error exceeds its minimum by this factor, as it does beyond a denoiser's range."""
INITIAL_NOISE_FRACTION = 0.3
"""The fraction of the first residual that `learn_noise` takes for noise. At 0, a full rate would never denoise."""


@dataclass(frozen=True, kw_only=True)
class VAMP(MessagePassingSolver):
    """Alternates a linear step and a denoiser, each of which passes on only its extrinsic information.

    For M measurements at the rate δ with the noise variance v, the message m, and the pseudo-inverse A⁺:

        c  = A⁺(y − Am)
        r  = m + c / δ
        σ² = max(‖c‖² / M, v) (1 / δ − 1) + v
        x  = denoise(r, σ),  α = divergence(r)
        m  = (x − α r) / (1 − α)

    `noise` in the history is σ. With `iterations=None` the solver stops once σ no longer decreases.
    """

    derives_iterations: ClassVar[bool] = True

    average: float
    """With a stated number of `iterations`, the estimate is the mean over this final fraction of them."""
    learn_noise: bool = False
    """Whether v is estimated as (1 − α / δ) ‖c‖² / M, after Fletcher and Schniter 2017. The history then records its
    root as `sigma`, and the rows need be neither orthonormal nor of zero mean."""

    @property
    def fits_exact_data(self) -> bool:
        return not self.learn_noise

    def check_operator_support(self, op: LinearMap) -> str | None:
        if self.learn_noise:
            return None
        return super().check_operator_support(op) or (None if op.orthonormal else "orthonormal rows")

    def get_max_iterations(self, problem: Problem, prior: Prior) -> int:
        return self.iterations or MAX_ITERATIONS

    def iterate(self, problem: Problem, prior: Prior, x: Tensor) -> Iterator[Step]:
        op = problem.op
        measurement_count = count_measurements(op, problem.y)
        rate = measurement_count / x[0].numel()
        learner = _NoiseLearner(problem, x, rate) if self.learn_noise else None
        monitor = _StallMonitor(x, rate, self.learn_noise)
        uses_monitor = self.learn_noise or self.iterations is None
        iteration_count = self.get_max_iterations(problem, prior)
        averaging_start = round((1 - self.average) * iteration_count)
        message = fit_constant_image(op, problem.y)[0]
        divergence = divergence_change = x.new_zeros(())
        for iteration in range(iteration_count):
            if learner:  # 0/1 patterns measure the mean exactly, unlike any other component
                message = message + fit_constant_image(op, problem.residual(message))[0]
            correction = _compute_correction(problem, message)
            error = compute_squared_norms(correction) / measurement_count
            variance = learner.noise_fraction * error if learner else problem.sigma**2
            noise_std = (error.clamp(min=variance) * (1 / rate - 1) + variance).sqrt()
            r = message + correction / rate
            if uses_monitor:
                monitor.update_counts(error.sqrt() if learner else noise_std)

            denoised = self.apply_denoiser(problem, prior, r, noise_std)
            is_reusable = monitor.can_reuse_divergence(divergence_change)
            if not is_all_true_on_cpu(is_reusable):
                estimate = self.estimate_divergence(problem, prior, r, denoised, noise_std, iteration)
                divergence_change = torch.where(is_reusable, divergence_change, (estimate - divergence).abs())
                divergence = torch.where(is_reusable, divergence, estimate)
            alpha = broadcast_per_image(divergence, r)
            message = torch.lerp((denoised - alpha * r) / (1 - alpha), message, self.damping if iteration else 0.0)

            metrics: dict[str, Tensor | float] = {"noise": noise_std, "divergence": divergence}
            if learner:
                metrics["sigma"] = learner.update_sigma(error, divergence, monitor.averaging_weight)
            if uses_monitor:
                x = torch.lerp(x, denoised, broadcast_per_image(monitor.averaging_weight, x))
            else:
                x = torch.lerp(x, denoised, 1 / max(iteration + 1 - averaging_start, 1))
            yield Step(x, metrics, monitor.is_done)


def _compute_correction(problem: Problem, message: Tensor) -> Tensor:
    """Return A⁺(y − A message), through the fidelity."""
    if problem.op.orthonormal:
        return problem.op.adjoint(compute_normalized_residual(problem, message))
    return problem.data_step(message, 0.0) - message


class _StallMonitor:
    """Counts, per image, the consecutive iterations in which the predicted error has not improved."""

    def __init__(self, x: Tensor, rate: float, learns_noise: bool) -> None:
        self.rate = rate
        self.learns_noise = learns_noise
        stall_limit = min(max(round(STALL_SCALE / rate), MIN_STALLED_ITERATIONS), MAX_STALLED_ITERATIONS)
        self.stall_limit = NOISE_LEARNING_STALLED_ITERATIONS if learns_noise else stall_limit
        self.stall_count = self.error = x.new_zeros(len(x))
        self.best_error = torch.full_like(self.error, math.inf)

    def update_counts(self, error: Tensor) -> None:
        """Record the `(batch,)` predicted error of this iteration."""
        self.error = error.detach().clamp(min=MIN_SIGMA)
        has_improved = self.error < MIN_IMPROVEMENT_RATIO * self.best_error
        self.best_error = torch.where(has_improved, self.error, self.best_error)
        self.stall_count = torch.where(has_improved, 0.0, self.stall_count + 1)

    @property
    def has_diverged(self) -> Tensor:
        return self.error > BLOWUP_RATIO * self.best_error

    @property
    def is_done(self) -> Tensor:
        return self.has_diverged | (self.stall_count >= self.stall_limit)

    @property
    def averaging_weight(self) -> Tensor:
        """The weight of this iteration in the running mean over the stalled ones."""
        return ~self.has_diverged / self.stall_count.clamp(min=1)

    def can_reuse_divergence(self, divergence_change: Tensor) -> Tensor:
        """Return per image whether the previous divergence still holds, which saves one call of the denoiser."""
        if self.learns_noise:
            return torch.zeros_like(self.is_done)
        is_stationary = MIN_IMPROVEMENT_RATIO**2 * self.error < self.best_error
        is_between_probes = self.stall_count % max(int(PROBE_INTERVAL_SCALE * self.rate), 1) > 0
        is_consistent = divergence_change < DIVERGENCE_TOLERANCE * self.rate
        return self.is_done | (is_stationary & is_between_probes & is_consistent)


class _NoiseLearner:
    """Splits the residual into the message's error, whose fraction is divergence / rate, and the measurement noise."""

    def __init__(self, problem: Problem, x: Tensor, rate: float) -> None:
        noise = draw_white_measurements(problem.op, problem.y[:1])
        amplified = problem.op.data_step(noise, torch.zeros_like(x[:1]), 0.0)
        self.amplification = compute_squared_norms(amplified) / compute_squared_norms(noise)
        self.rate = rate
        self.noise_fraction = x.new_full((len(x),), INITIAL_NOISE_FRACTION)
        self.mean_variance = x.new_zeros(len(x))

    def update_sigma(self, error: Tensor, divergence: Tensor, averaging_weight: Tensor) -> Tensor:
        """Update `noise_fraction`, and return the running estimate of the noise in y, as `(batch,)`."""
        fraction = 1 - divergence / self.rate
        self.noise_fraction = fraction.clamp(min=0)
        self.mean_variance = torch.lerp(self.mean_variance, fraction * error / self.amplification, averaging_weight)
        return self.mean_variance.clamp(min=0).sqrt()
