"""Gaussian-mixture kernels: symmetric quadratic forms at half the arithmetic, and sums over sparse responsibilities."""

import numpy as np
import torch
from numba import prange
from torch import Tensor

from priors.kernels.compilation import compile_inner_kernel, compile_kernel, compile_parallel_kernel, sync_thread_count
from priors.kernels.simd import LANES, load, multiply_matrices, round_up_to_lanes, splat, store, to_aligned_array

Array = np.ndarray
BLOCK_SIZE = 64
"""Patches per matrix product: a multiple of `MATMUL_ROW_COUNT` that is small enough to stay in the cache."""
MIN_RESPONSIBILITY = 2e-3
"""A component with a smaller responsibility is skipped. It could change the patch by this fraction of sigma."""


class CompiledPosterior:
    """The precisions Λₖ, the products Λₖ μₖ and the log constants of a `Posterior`, in the kernels' memory layout."""

    def __init__(self, precisions: Tensor, weighted_means: Tensor, log_constants: Tensor) -> None:
        # Pairing each entry with the one `shift` later, cyclically, yields every product xᵢ xⱼ in d / 2 shifts.
        d = weighted_means.shape[1]
        shift, i = torch.meshgrid(torch.arange(d // 2 + 1), torch.arange(d), indexing="ij")
        coefficients = torch.where(2 * shift % d == 0, -0.5, -1.0)[..., None]
        self.quadratic = to_aligned_array(coefficients * precisions.flatten(1).T[i * d + (i + shift) % d])
        self.linear = to_aligned_array(weighted_means.T)
        self.log_constants = log_constants
        self.precisions = to_aligned_array(precisions)
        self.weighted_means = to_aligned_array(weighted_means)

    def compute_log_joint(self, x: Tensor) -> Tensor:
        """Return log p(x, k) as `(n, K)`, for `(n, d)` rows `x`."""
        count, d = x.shape
        rows = -(-count // BLOCK_SIZE) * BLOCK_SIZE
        wrapped_rows = x.new_zeros(rows, round_up_to_lanes(d) + round_up_to_lanes(d // 2 + 1))
        wrapped_rows[:count, :d] = x
        wrapped_rows[:count, d : d + d // 2] = x[:, : d // 2]
        out = x.new_empty(rows, self.linear.shape[1])
        scratch = x.new_empty(sync_thread_count(), BLOCK_SIZE, round_up_to_lanes(d))
        _compute_log_joint(wrapped_rows.numpy(), self.quadratic, self.linear, scratch.numpy(), out.numpy())
        return out[:count, : len(self.log_constants)] + self.log_constants

    def compute_score(self, x: Tensor, responsibilities: Tensor) -> Tensor:
        """Return Σₖ rₖ Λₖ (μₖ − x) for each row of `x`, given its `(n, K)` responsibilities r."""
        # A linear ramp, unlike a hard threshold, keeps the function continuous for AMP's divergence estimate.
        responsibilities = torch.minimum(responsibilities, (responsibilities - MIN_RESPONSIBILITY).mul_(2)).clamp_(
            min=0
        )
        rows = to_aligned_array(x)
        out = x.new_zeros(rows.shape)
        scratch = x.new_zeros(sync_thread_count(), 2, BLOCK_SIZE, rows.shape[1])
        _accumulate_score(
            rows,
            responsibilities.T.contiguous().numpy(),
            self.precisions,
            self.weighted_means,
            scratch.numpy(),
            out.numpy(),
        )
        return out[:, : x.shape[1]] / responsibilities.sum(1, keepdim=True)


def compute_second_moments(x: Tensor, responsibilities: Tensor) -> Tensor:
    """Return Σₙ rₙₖ xₙ xₙᵀ as `(K, d, d)`, for `(n, K)` responsibilities r that are mostly zero."""
    rows = to_aligned_array(x)
    d = x.shape[1]
    width = rows.shape[1]
    out = x.new_zeros(responsibilities.shape[1], width, width)
    scratch = x.new_zeros(sync_thread_count(), 2, BLOCK_SIZE * width)
    _accumulate_moments(rows, responsibilities.T.contiguous().numpy(), scratch.numpy(), out.numpy())
    return out[:, :d, :d]


@compile_inner_kernel
def _compute_log_joint_block(wrapped_rows: Array, quadratic: Array, linear: Array, products: Array, out: Array) -> None:
    multiply_matrices(out, wrapped_rows, linear, BLOCK_SIZE, False)
    for shift in range(len(quadratic)):
        for n in range(BLOCK_SIZE):
            for j in range(0, products.shape[1], LANES):
                store(products, n, j, load(wrapped_rows, n, j) * load(wrapped_rows, n, j + shift))
        multiply_matrices(out, products, quadratic[shift], BLOCK_SIZE, True)


@compile_parallel_kernel
def _compute_log_joint(wrapped_rows: Array, quadratic: Array, linear: Array, scratch: Array, out: Array) -> None:
    for worker in prange(len(scratch)):
        for first in range(np.int64(worker) * BLOCK_SIZE, len(wrapped_rows), len(scratch) * BLOCK_SIZE):
            _compute_log_joint_block(wrapped_rows[first:], quadratic, linear, scratch[worker], out[first:])


@compile_inner_kernel
def _gather_members(x: Array, responsibilities: Array, first: int, stop: int, members: Array) -> tuple[int, int]:
    """Copy the next rows with a positive responsibility into `members`. Return their count and the next row index."""
    count = 0
    while first < stop and count < BLOCK_SIZE:
        if responsibilities[first] > 0:
            for j in range(0, x.shape[1], LANES):
                store(members, count, j, load(x, first, j))
            count += 1
        first += 1
    return count, first


@compile_inner_kernel
def _accumulate_score_rows(
    x: Array,
    responsibilities: Array,
    precisions: Array,
    weighted_means: Array,
    scratch: Array,
    out: Array,
    start: int,
    stop: int,
) -> None:
    members, products = scratch[0], scratch[1]
    for k in range(len(responsibilities)):
        first = start
        while first < stop:
            count, next_row = _gather_members(x, responsibilities[k], first, stop, members)
            multiply_matrices(products, members, precisions[k], count, False)
            member = 0
            for n in range(first, next_row):
                if responsibilities[k, n] > 0:
                    for j in range(0, x.shape[1], LANES):
                        component_score = load(weighted_means, k, j) - load(products, member, j)
                        store(out, n, j, load(out, n, j) + splat(responsibilities[k, n]) * component_score)
                    member += 1
            first = next_row


@compile_parallel_kernel
def _accumulate_score(
    x: Array, responsibilities: Array, precisions: Array, weighted_means: Array, scratch: Array, out: Array
) -> None:
    rows_per_worker = -(-len(x) // len(scratch))
    for worker in prange(len(scratch)):
        start = np.int64(worker) * rows_per_worker
        _accumulate_score_rows(
            x,
            responsibilities,
            precisions,
            weighted_means,
            scratch[worker],
            out,
            start,
            min(start + rows_per_worker, len(x)),
        )


@compile_kernel
def _accumulate_component_moment(x: Array, responsibilities: Array, scratch: Array, out: Array) -> None:
    width = x.shape[1]
    members = scratch[0].reshape(BLOCK_SIZE, width)
    weighted = scratch[1].reshape(width, BLOCK_SIZE)
    first = 0
    while first < len(x):
        count, next_row = _gather_members(x, responsibilities, first, len(x), members)
        member = 0
        for n in range(first, next_row):
            if responsibilities[n] > 0:
                for i in range(width):
                    weighted[i, member] = responsibilities[n] * x[n, i]
                member += 1
        multiply_matrices(out, weighted, members[:count], width, True)
        first = next_row


@compile_parallel_kernel
def _accumulate_moments(x: Array, responsibilities: Array, scratch: Array, out: Array) -> None:
    for worker in prange(len(scratch)):
        for k in range(worker, len(responsibilities), len(scratch)):
            _accumulate_component_moment(x, responsibilities[k], scratch[worker], out[k])
