"""Batch orthogonal matching pursuit from the Gram matrix (Rubinstein, Zibulevsky and Elad 2008)."""

import torch
from torch import Tensor

from priors.base import Sigma
from priors.kernels.compilation import apply_linear
from priors.numerics.devices import is_all_true_on_cpu, supports_cpu_kernels

MIN_ORTHOGONAL_ENERGY = 1e-5
"""An atom with less energy outside the span of the selected atoms is linearly dependent, and ends the pursuit."""


def solve_omp(
    x: Tensor, atoms: Tensor, max_atom_count: int, tolerance: Sigma = 0.0, gram: Tensor | None = None
) -> Tensor:
    """Return `(n, K)` sparse codes α with α D ≈ x, for `(n, d)` signals x and `(K, d)` unit-norm atoms D.

    The support S grows greedily until ‖x − α D‖² <= `tolerance` or |S| = `max_atom_count`, and α_S is the
    least-squares solution on it. The result is differentiable with respect to `x`, with S held fixed.

    Args:
        gram: D Dᵀ, if it is already computed.
    """
    gram = atoms @ atoms.T if gram is None else gram
    correlations = apply_linear(x, atoms)
    excess_energy = x.square().sum(1) - tolerance
    if supports_cpu_kernels(correlations, excess_energy):
        from priors.kernels.omp import run_omp_kernel

        return run_omp_kernel(correlations, excess_energy, gram, max_atom_count, MIN_ORTHOGONAL_ENERGY)
    support, is_used, cholesky = _select_support(correlations, excess_energy, gram, max_atom_count)
    projections = torch.linalg.solve_triangular(cholesky.mT, correlations.gather(1, support)[..., None], upper=False)
    coefficients = torch.linalg.solve_triangular(cholesky, projections * is_used[..., None], upper=True)[..., 0]
    return torch.zeros_like(correlations).scatter_add(1, support, coefficients)


@torch.no_grad()
def _select_support(
    correlations: Tensor, excess_energy: Tensor, gram: Tensor, max_atom_count: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Run Gram-Schmidt on greedily selected atoms, each represented by its correlations with all atoms.

    Returns:
        for each signal, `max_atom_count` atom indices; which of those are used, always a prefix; and the upper
        Cholesky factor of the used atoms' Gram matrix, padded with the identity.
    """
    signal_count, atom_count = correlations.shape
    basis = gram.new_zeros(signal_count, max_atom_count, atom_count)
    cholesky = torch.eye(max_atom_count).to(gram).repeat(signal_count, 1, 1)
    support = gram.new_zeros(signal_count, max_atom_count, dtype=torch.long)
    is_used = torch.zeros_like(support, dtype=torch.bool)
    rows = torch.arange(signal_count, device=gram.device)
    is_active = excess_energy > 0
    for k in range(max_atom_count):
        if is_all_true_on_cpu(~is_active):
            break
        support[:, k] = atom_index = correlations.abs().argmax(1)
        overlaps = basis[rows, :k, atom_index]
        direction = gram[atom_index] - (overlaps[:, None] @ basis[:, :k])[:, 0]
        is_used[:, k] = is_active = is_active & (direction[rows, atom_index] > MIN_ORTHOGONAL_ENERGY)
        norm = torch.where(is_active, direction[rows, atom_index], 1).sqrt()
        basis[:, k] = direction / norm[:, None] * is_active[:, None]
        cholesky[:, :k, k], cholesky[:, k, k] = overlaps * is_active[:, None], norm
        projection = correlations[rows, atom_index] / norm * is_active
        correlations = correlations - projection[:, None] * basis[:, k]
        excess_energy = excess_energy - projection.square()
        is_active = is_active & (excess_energy > 0)
    return support, is_used, cholesky
