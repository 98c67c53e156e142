"""Finite differences in N dimensions: the filter banks of the gradient prior."""

import math
from collections.abc import Callable
from functools import cache, cached_property
from itertools import combinations
from typing import NamedTuple

import torch
from torch import Tensor

from priors.numerics.spectral import Spectrum

FILTER_BANKS = {"first": (1,), "second": (2,), "both": (1, 2)}
"""The derivative orders that each filter bank contains."""

BOUNDARY_CONDITIONS = ("neumann", "periodic")


class DifferenceFilter(NamedTuple):
    """`gain` times the partial derivative of order `orders[i]` along each spatial axis `i`."""

    orders: tuple[int, ...]
    gain: float

    @property
    def energy(self) -> float:
        """The variance of the response to white noise of variance 1."""
        return self.gain**2 * math.prod(math.comb(2 * order, order) for order in self.orders)


def _list_derivatives(name: str, spatial_dims: int) -> list[DifferenceFilter]:
    axes = range(spatial_dims - 1, -1, -1)
    terms: list[tuple[tuple[int, ...], float]] = []
    if 1 in FILTER_BANKS[name]:
        terms += [((axis,), 1) for axis in axes]
    if 2 in FILTER_BANKS[name]:
        terms += [((axis, axis), 0.5) for axis in axes]
        terms += [(pair, 0.5**0.5) for pair in combinations(axes, 2)]
    return [DifferenceFilter(tuple(map(term.count, range(spatial_dims))), gain) for term, gain in terms]


@cache
def build_filter_bank(name: str, spatial_dims: int) -> tuple[DifferenceFilter, ...]:
    """Return the filters of a bank, last axis first.

    Order 1 is the gradient. Order 2 is half the Hessian, whose two equal mixed derivatives share one filter. The bank
    is scaled to its total energy in 2-D, so that weights and penalty parameters tuned on images hold in any dimension.
    """
    filters = _list_derivatives(name, spatial_dims)
    energy_ratio = sum(entry.energy for entry in _list_derivatives(name, 2)) / sum(entry.energy for entry in filters)
    return tuple(entry._replace(gain=entry.gain * energy_ratio**0.5) for entry in filters)


@cache
def compute_filter_energies(name: str, spatial_dims: int) -> tuple[float, ...]:
    """Return the energy of each filter of a bank."""
    return tuple(entry.energy for entry in build_filter_bank(name, spatial_dims))


class FiniteDifferences:
    """Map `(batch, channels, *spatial)` images to `(batch, channels, filters, *spatial)` responses.

    With the Neumann boundary condition, the difference across the boundary is zero.
    """

    def __init__(self, bank_name: str, boundary: str, like: Tensor) -> None:
        self.bank = build_filter_bank(bank_name, like.ndim - 2)
        self.is_periodic = boundary == "periodic"
        self._shape = like.shape[2:]
        self._like = like.new_empty(0)

    @cached_property
    def spectrum(self) -> Spectrum:
        """The eigenvalues of DᵀD: Σ gain² Πᵢ (2 − 2 cos ωᵢ)^orderᵢ."""
        axis_values = [
            2 - 2 * torch.cos(math.pi * (1 + self.is_periodic) / size * torch.arange(size, dtype=torch.float64))
            for size in self._shape
        ]
        if self.is_periodic:
            axis_values[-1] = axis_values[-1][: self._shape[-1] // 2 + 1]
        grids = [values.to(self._like).view(-1, *[1] * n) for n, values in enumerate(axis_values[::-1])][::-1]
        values = sum(
            math.prod((grid**order for grid, order in zip(grids, orders, strict=True) if order), start=gain**2)
            for orders, gain in self.bank
        )
        return Spectrum("fft" if self.is_periodic else "dct", values)

    def _apply_difference(self, x: Tensor, axis: int) -> Tensor:
        return x.diff(dim=axis, append=x.narrow(axis, 0 if self.is_periodic else -1, 1))

    def _apply_difference_adjoint(self, w: Tensor, axis: int) -> Tensor:
        if self.is_periodic:
            return w.roll(1, axis) - w
        interior = w.narrow(axis, 0, w.shape[axis] - 1)
        result = torch.zeros_like(w)
        result.narrow(axis, 1, interior.shape[axis]).add_(interior)
        result.narrow(axis, 0, interior.shape[axis]).sub_(interior)
        return result

    def _apply_filter(
        self, x: Tensor, entry: DifferenceFilter, apply_first_order: Callable[[Tensor, int], Tensor]
    ) -> Tensor:
        """Apply one filter or its adjoint. They differ only in `apply_first_order`: order 2 is self-adjoint."""
        for axis, order in enumerate(entry.orders, 2):
            if order == 1:
                x = apply_first_order(x, axis)
            elif order == 2:
                x = self._apply_difference_adjoint(self._apply_difference(x, axis), axis)
        return x if entry.gain == 1 else entry.gain * x

    def forward(self, x: Tensor) -> Tensor:
        """Return D x."""
        return torch.stack([self._apply_filter(x, entry, self._apply_difference) for entry in self.bank], 2)

    def adjoint(self, w: Tensor) -> Tensor:
        """Return Dᵀ w."""
        first, *others = (
            self._apply_filter(response, entry, self._apply_difference_adjoint)
            for response, entry in zip(w.unbind(2), self.bank, strict=True)
        )
        return sum(others, first)
