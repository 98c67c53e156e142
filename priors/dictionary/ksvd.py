"""K-SVD (Aharon, Elad and Bruckstein 2006), at one scale or on a quadtree (Mairal, Sapiro and Elad 2008)."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from priors.base import Sigma
from priors.dictionary.omp import solve_omp
from priors.kernels.compilation import apply_linear


def build_overcomplete_dct(size: int, count: int) -> Tensor:
    """Return `(count, size²)` unit-norm atoms, lowest frequencies first: the usual initialization of K-SVD."""
    side = math.ceil(count**0.5)
    cosines = torch.cos(math.pi / side * torch.arange(side)[:, None] * (torch.arange(size) + 0.5))
    cosines[1:] -= cosines[1:].mean(1, keepdim=True)
    order = (torch.arange(side)[:, None] + torch.arange(side)).flatten().argsort(stable=True)
    return F.normalize(torch.kron(cosines, cosines)[order[:count]])


def update_atoms(atoms: Tensor, codes: Tensor, residual: Tensor, weights: Tensor | None = None) -> Tensor:
    """Return the `(K, d)` atoms after the dictionary update of K-SVD. The `(n, d)` `residual` is updated in place.

    Each atom d and its nonzero coefficients α minimize ‖E − α dᵀ‖², where E is the residual without that atom. One step
    of alternating least squares replaces the rank-one SVD, which allows `(n, d)` pixel `weights`.
    """
    atoms = atoms.clone()
    for atom, column in zip(atoms, codes.T.contiguous(), strict=True):
        signal_indices = column.nonzero()[:, 0] if column.is_cpu else torch.arange(len(column), device=column.device)
        coefficients = column[signal_indices]
        error = residual[signal_indices].addr_(coefficients, atom)
        # Weak regularization toward the old atom leaves an unused atom, or a pixel with zero weight, unchanged.
        if weights is None:
            atom[:] = F.normalize(coefficients @ error + 1e-6 * atom, dim=0)
            new_coefficients = error @ atom
        else:
            weight = weights[signal_indices]
            atom[:] = F.normalize(
                (coefficients @ (weight * error) + 1e-6 * atom) / (coefficients**2 @ weight + 1e-6), dim=0
            )
            new_coefficients = (weight * error) @ atom / (weight @ atom**2 + 1e-6)
        residual[signal_indices] = error.addr_(new_coefficients * (coefficients != 0), atom, alpha=-1)
    return atoms


class Dictionary:
    """A quadtree dictionary. `scales[s]` holds `(K, d / 4ˢ)` atoms, which apply to each of a patch's 4ˢ blocks."""

    def __init__(self, scales: list[Tensor]) -> None:
        self.scales = scales
        self.size = math.isqrt(scales[0].shape[1])
        embedded_atoms = []
        for scale, atoms in enumerate(scales):
            positions = torch.eye(4**scale).to(atoms)
            embedded_atoms.append(self._merge_blocks(torch.kron(positions, atoms.contiguous()), scale))
        self.atoms = torch.cat(embedded_atoms)
        self.gram = self.atoms @ self.atoms.T

    def _split_into_blocks(self, patches: Tensor, scale: int) -> Tensor:
        n, side = 2**scale, self.size >> scale
        return patches.reshape(-1, n, side, n, side).transpose(2, 3).reshape(-1, side**2)

    def _merge_blocks(self, blocks: Tensor, scale: int) -> Tensor:
        n, side = 2**scale, self.size >> scale
        return blocks.reshape(-1, n, n, side, side).transpose(2, 3).reshape(-1, self.size**2)

    def compute_codes(self, x: Tensor, rms_error: Sigma, max_atom_count: int | None = None) -> Tensor:
        """Return the OMP codes of `(n, size²)` patches, stopping at `rms_error` or at `max_atom_count` atoms."""
        return solve_omp(
            x, self.atoms, max_atom_count or min(self.size**2 // 2, 64), self.size**2 * rms_error**2, self.gram
        )

    def synthesize_patches(self, codes: Tensor) -> Tensor:
        """Return the `(n, size²)` patches `codes @ atoms`."""
        return apply_linear(codes, self.atoms.T)

    def run_ksvd_iteration(self, x: Tensor, rms_error: Sigma, weights: Tensor | None = None) -> Dictionary:
        """Return the dictionary after sparse coding and an atom update on the patches `x`, with pixel `weights`."""
        codes = self.compute_codes(x, rms_error)
        residual = x - self.synthesize_patches(codes)
        scales = []
        codes_by_scale = codes.split([4**scale * len(atoms) for scale, atoms in enumerate(self.scales)], 1)
        for scale, (atoms, scale_codes) in enumerate(zip(self.scales, codes_by_scale, strict=True)):
            blocks = self._split_into_blocks(residual, scale)
            block_weights = None if weights is None else self._split_into_blocks(weights, scale)
            scales.append(update_atoms(atoms, scale_codes.reshape(-1, len(atoms)), blocks, block_weights))
            residual = self._merge_blocks(blocks, scale)
        return Dictionary(scales)
