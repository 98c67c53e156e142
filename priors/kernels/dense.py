"""Aᵀ(y − A x) on the CPU in one pass, which reads a large matrix from memory once instead of twice."""

import numpy as np
import torch
from numba import prange
from torch import Tensor

from priors.kernels.compilation import compile_inner_kernel, compile_parallel_kernel, sync_thread_count

Array = np.ndarray


@compile_inner_kernel
def _accumulate_row(row: Array, residual: float, x: Array, out: Array) -> None:
    """Add `row * (residual − row · x)` to `out`."""
    for j in range(len(row)):
        residual -= row[j] * x[j]
    for j in range(len(row)):
        out[j] += residual * row[j]


@compile_parallel_kernel
def _accumulate_rows(matrix: Array, y: Array, x: Array, out: Array) -> None:
    for worker in prange(len(out)):
        for i in range(np.int64(worker) * len(matrix) // len(out), (np.int64(worker) + 1) * len(matrix) // len(out)):
            for n in range(len(x)):
                _accumulate_row(matrix[i], y[n, i], x[n], out[worker, n])


def back_project_residual(matrix: Tensor, y: Tensor, x: Tensor) -> Tensor:
    """Return Aᵀ(y − A x) for an `(m, n)` matrix A, `(..., m)` measurements `y` and `(..., n)` images `x`."""
    measurements, images = (v.reshape(-1, v.shape[-1]).contiguous().numpy() for v in (y, x))
    out = np.zeros((sync_thread_count(), *images.shape), np.float32)
    _accumulate_rows(matrix.contiguous().numpy(), measurements, images, out)
    return torch.from_numpy(out.sum(0)).view(x.shape)
