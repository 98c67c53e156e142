"""Isotropic TV denoising on the CPU: accelerated primal-dual (Chambolle and Pock 2011, algorithm 2) in fused loops."""

import numpy as np
import torch
from numba import prange
from torch import Tensor

from priors.kernels.compilation import compile_inner_kernel, compile_parallel_kernel, sync_thread_count

Array = np.ndarray
ITERATIONS_PER_SWEEP = 8
"""Iterations between two evaluations of the duality gap, each of which costs about as much as one iteration."""
MAX_SWEEP_COUNT = 500
"""Terminates a run whose tolerance is below float32's rounding error."""


@compile_inner_kernel
def _compute_projection_factor(squared_norm: float, weight: float) -> float:
    """Return the factor that projects a vector with this squared norm onto the ball of radius `weight`."""
    return weight / np.sqrt(squared_norm if squared_norm > weight * weight else weight * weight)


@compile_inner_kernel
def _update_dual_row(x_bar: Array, p: Array, q: Array, norm: Array, i: int, step: float, weight: float) -> None:
    """(p, q) ← projection of (p, q) + step ∇x̄ onto the ball of radius `weight`, in row `i`."""
    channels, height, _ = x_bar.shape
    width = q.shape[2]
    below = min(i + 1, height - 1)
    is_grayscale = channels == 1  # one pass over the row then suffices, which halves the time
    if not is_grayscale:
        for j in range(width):
            norm[j] = 0
    for c in range(channels):
        row, next_row = x_bar[c, i], x_bar[c, below]
        p_row, q_row = p[c, i, 1:], q[c, i + 1]
        for j in range(width):
            a = p_row[j] + step * (row[j + 1] - row[j])
            d = q_row[j] + step * (next_row[j] - row[j])
            if is_grayscale:
                factor = _compute_projection_factor(a * a + d * d, weight)
                p_row[j], q_row[j] = a * factor, d * factor
            else:
                p_row[j], q_row[j] = a, d
                norm[j] += a * a + d * d
    if is_grayscale:
        return
    for j in range(width):
        norm[j] = _compute_projection_factor(norm[j], weight)
    for c in range(channels):
        p_row, q_row = p[c, i, 1:], q[c, i + 1]
        for j in range(width):
            p_row[j] *= norm[j]
            q_row[j] *= norm[j]


@compile_inner_kernel
def _update_primal_row(
    y: Array, x: Array, x_bar: Array, p: Array, q: Array, i: int, primal_step: float, theta: float
) -> None:
    """x ← x + τ / (1 + τ) (y + div(p, q) − x) and x̄ ← x + θ (x − x_previous), in row `i`."""
    channels, _, width = y.shape
    for c in range(channels):
        data = y[c, i]
        x_row = x[c, i]
        x_bar_row = x_bar[c, i]
        p_row = p[c, i]
        q_above = q[c, i]
        q_row = q[c, i + 1]
        for j in range(width):
            update = primal_step * (data[j] + p_row[j + 1] - p_row[j] + q_row[j] - q_above[j] - x_row[j])
            updated = x_row[j] + update
            x_row[j] = updated
            x_bar_row[j] = updated + theta * update
        x_bar_row[width] = x_bar_row[width - 1]


@compile_inner_kernel
def _compute_row_sums(y: Array, x: Array, p: Array, q: Array, norm: Array, i: int, weight: float, sums: Array) -> None:
    """Set `sums[:, i]` to the terms of row `i` in ‖x − y‖², in TV(x) and in the duality gap."""
    channels, height, width = y.shape
    below = min(i + 1, height - 1)
    squared_error = gap = total = np.float32(0)
    for j in range(width):
        norm[j] = 0
    for c in range(channels):
        data = y[c, i]
        row = x[c, i]
        next_row = x[c, below]
        p_row = p[c, i]
        q_above = q[c, i]
        q_row = q[c, i + 1]
        for j in range(width - 1):
            step = row[j + 1] - row[j]
            norm[j] += step * step
            gap -= step * p_row[j + 1]
        for j in range(width):
            step = next_row[j] - row[j]
            error = row[j] - data[j]
            norm[j] += step * step
            squared_error += error * error
            error -= p_row[j + 1] - p_row[j] + q_row[j] - q_above[j]
            gap += np.float32(0.5) * error * error - step * q_row[j]
    for j in range(width):
        total += np.sqrt(norm[j])
    sums[0, i] = squared_error
    sums[1, i] = total
    sums[2, i] = gap + weight * total


@compile_parallel_kernel
def _run_sweep(
    y: Array, x: Array, x_bar: Array, p: Array, q: Array, norms: Array, steps: Array, weight: float, sums: Array
) -> None:
    """Run one iteration per row of `steps`, which holds σ, τ / (1 + τ) and θ. Then fill `sums` for every image row."""
    band_count = len(norms)
    height = y.shape[1]
    for n in range(len(steps)):
        step, primal_step, theta = steps[n, 0], steps[n, 1], steps[n, 2]
        # The last dual row of a band is all that the next band reads. Updating it first decouples the bands.
        for band in range(band_count):
            _update_dual_row(x_bar, p, q, norms[band], (band + 1) * height // band_count - 1, step, weight)
        for band in prange(band_count):
            last_row = (np.int64(band) + 1) * height // band_count - 1
            for i in range(np.int64(band) * height // band_count, last_row + 1):
                if i < last_row:
                    _update_dual_row(x_bar, p, q, norms[band], i, step, weight)
                _update_primal_row(y, x, x_bar, p, q, i, primal_step, theta)
    for band in prange(band_count):
        for i in range(np.int64(band) * height // band_count, (np.int64(band) + 1) * height // band_count):
            _compute_row_sums(y, x, p, q, norms[band], i, weight, sums)


class _PrimalDualState:
    """The primal and dual variables of one `(C, H, W)` image."""

    def __init__(self, initial: Array) -> None:
        channels, height, width = initial.shape
        self.x = initial.copy()
        # `x_bar` repeats its last column, and the duals start with zeros, so that no loop has a boundary case.
        self.x_bar = np.concatenate([initial, initial[..., -1:]], 2)
        self.p = np.zeros((channels, height, width + 1), np.float32)
        self.q = np.zeros((channels, height + 1, width), np.float32)
        self.norms = np.empty(
            (min(sync_thread_count(), height), width + 32), np.float32
        )  # padded against false sharing
        self.sums = np.empty((3, height))

    def run_sweep(self, y: Array, steps: Array, weight: float) -> Array:
        """Run the iterations of `steps`, and return ‖x − y‖², TV(x) and the duality gap."""
        _run_sweep(y, self.x, self.x_bar, self.p, self.q, self.norms, steps, np.float32(max(weight, 1e-12)), self.sums)
        return self.sums.sum(1)


def solve_tv_prox(image: Tensor, weight: float, tolerance: float) -> Tensor:
    """Return argmin ½‖x − image‖² + weight TV(x) of a `(C, H, W)` image, to a relative duality gap of `tolerance`."""
    y = image.contiguous().numpy()
    state = _PrimalDualState(y)
    steps = np.empty((ITERATIONS_PER_SWEEP, 3), np.float32)
    tau = 2.0  # any first step converges; the dual step is 1 / (8 tau), as ‖D‖² <= 8
    for _ in range(MAX_SWEEP_COUNT):
        for step in steps:
            theta = (1 + tau) ** -0.5
            step[:] = 1 / (8 * tau), tau / (1 + tau), theta
            tau *= theta
        squared_error, variation, gap = state.run_sweep(y, steps, weight)
        if not gap > tolerance * (squared_error / 2 + weight * variation):
            break
    return torch.from_numpy(state.x)


class WarmStartedTVProx:
    """`Form.warm_prox` for TV. The step sizes are constant, because the input `v` changes between calls."""

    def __init__(self, couples_channels: bool, tau: float = 0.5) -> None:
        self.couples_channels = couples_channels
        self.states = list[_PrimalDualState]()
        self.steps = np.array([[1 / (8 * tau), tau / (1 + tau), 1]] * ITERATIONS_PER_SWEEP, np.float32)

    def __call__(self, v: Tensor, weight: float) -> tuple[Tensor, Tensor]:
        images = (v if self.couples_channels else v.flatten(0, 1)[:, None]).contiguous().numpy()
        self.states = self.states or [_PrimalDualState(y) for y in images]
        variations = [state.run_sweep(y, self.steps, weight)[1] for state, y in zip(self.states, images, strict=True)]
        x = np.stack([state.x for state in self.states]).reshape(v.shape)
        return torch.from_numpy(x), torch.from_numpy(np.reshape(variations, (len(v), -1)).sum(1))
