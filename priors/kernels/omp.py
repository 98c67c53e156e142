"""Batch orthogonal matching pursuit on the CPU, in which each signal stops independently. See `solve_omp`."""

import numpy as np
import torch
from numba import prange
from torch import Tensor

from priors.kernels.compilation import compile_inner_kernel, compile_parallel_kernel, sync_thread_count

Array = np.ndarray


@compile_inner_kernel
def _find_largest_magnitude(bits: Array) -> np.int32:
    """Return the argmax of |x|, given the floats' bit patterns: these have the same order, and the loops vectorize."""
    max_bits, index = np.int32(0), np.int32(len(bits))
    for j in range(len(bits)):
        max_bits = max(max_bits, np.int32(bits[j] & 0x7FFFFFFF))
    for j in range(len(bits)):
        index = min(index, np.int32(j) if np.int32(bits[j] & 0x7FFFFFFF) == max_bits else np.int32(len(bits)))
    return index


@compile_inner_kernel
def _orthogonalize_atom(direction: Array, atom: Array, basis: Array, count: int, index: int) -> None:
    """Set `direction` to the component of `atom`, number `index`, that is orthogonal to `basis[:count]`.

    Each vector is represented by its correlations with all atoms. Unrolling by four saves most of the stores.
    """
    for j in range(len(direction)):
        direction[j] = atom[j]
    unrolled_count = count - count % 4
    for i in range(0, unrolled_count, 4):
        a, b, c, d = basis[i], basis[i + 1], basis[i + 2], basis[i + 3]
        overlap_a, overlap_b, overlap_c, overlap_d = a[index], b[index], c[index], d[index]
        for j in range(len(direction)):
            direction[j] -= overlap_a * a[j] + overlap_b * b[j] + overlap_c * c[j] + overlap_d * d[j]
    for i in range(unrolled_count, count):
        overlap, basis_row = basis[i, index], basis[i]
        for j in range(len(direction)):
            direction[j] -= overlap * basis_row[j]


@compile_inner_kernel
def _encode_signal(
    row: Array,
    bits: Array,
    excess_energy: float,
    gram: Array,
    basis: Array,
    support: Array,
    coefficients: Array,
    min_energy: float,
) -> None:
    """Overwrite `row`, a signal's correlations with the atoms, with its sparse code. `bits` is `row` as int32."""
    atom_count = len(row)
    k = 0
    while k < len(support) and excess_energy > 0:
        atom_index = _find_largest_magnitude(bits)
        direction = basis[k]
        _orthogonalize_atom(direction, gram[atom_index], basis, k, atom_index)
        if not direction[atom_index] > min_energy:
            break
        scale = np.float32(1) / np.sqrt(direction[atom_index])
        coefficient = row[atom_index] * scale
        for j in range(atom_count):
            direction[j] *= scale
            row[j] -= coefficient * direction[j]
        support[k], coefficients[k] = atom_index, coefficient
        excess_energy -= coefficient * coefficient
        k += 1
    for j in range(atom_count):
        row[j] = 0
    for i in range(k - 1, -1, -1):
        for later in range(i + 1, k):
            coefficients[i] -= basis[i, support[later]] * coefficients[later]
        coefficients[i] /= basis[i, support[i]]
        row[support[i]] = coefficients[i]


@compile_parallel_kernel
def _encode_signals(
    rows: Array,
    bits: Array,
    excess_energy: Array,
    gram: Array,
    basis: Array,
    support: Array,
    coefficients: Array,
    min_energy: float,
) -> None:
    worker_count, max_atom_count = basis.shape[:2]
    for worker in prange(worker_count):
        scratch = basis[worker], support[worker, :max_atom_count], coefficients[worker]
        for n in range(worker, len(rows), worker_count):
            _encode_signal(rows[n], bits[n], excess_energy[n], gram, scratch[0], scratch[1], scratch[2], min_energy)


def run_omp_kernel(
    correlations: Tensor, excess_energy: Tensor, gram: Tensor, max_atom_count: int, min_energy: float
) -> Tensor:
    """Return the `(n, K)` sparse codes, which overwrite `correlations`.

    Args:
        excess_energy: for each signal, its squared norm minus the tolerated squared residual.
        min_energy: an atom with less energy outside the span of the selected atoms ends the pursuit.
    """
    worker_count = sync_thread_count()
    rows = correlations.contiguous().numpy()
    basis = gram.new_empty(worker_count, max_atom_count, len(gram)).numpy()  # torch aligns it to a cache line
    # 32 elements of padding prevent false sharing between workers.
    support = np.empty((worker_count, max_atom_count + 32), np.int64)
    coefficients = np.empty((worker_count, max_atom_count + 32), np.float32)
    _encode_signals(
        rows,
        rows.view(np.int32),
        excess_energy.numpy(),
        gram.contiguous().numpy(),
        basis,
        support,
        coefficients,
        min_energy,
    )
    return torch.from_numpy(rows)
