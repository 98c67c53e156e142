"""Restriction of an operator to a subset of its measurements."""

from typing import Any

import torch
from torch import Tensor

from pnp.operators.abilities import ImageDomainOperator, SupportsRestriction, Tileable
from pnp.operators.base import Operator, Values
from pnp.operators.initial_estimate import compute_initial_estimate, estimate_by_smoothing
from priors.numerics.devices import CachedBuffer, Scalar
from priors.numerics.smoothing import fill_by_phase
from priors.numerics.tiles import Window
from solvers.operator import SupportsWienerGain, get_measurement_mask, make_preconditioner


class RestrictedOperator(Operator):
    """x ↦ keep · A x, for a boolean mask `keep` that broadcasts against the measurements of `base_operator`."""

    def __init__(self, base_operator: Operator, keep: Tensor) -> None:
        self.base_operator = base_operator
        self.measured = CachedBuffer(keep & get_measurement_mask(base_operator).value)
        self._unrestricted = get_base_operator(base_operator)  # `measured` includes the masks of nested restrictions
        self.copy_input_attributes(base_operator)
        for name in (
            "kind",
            "output",
            "gain",
            "orthonormal",
            "incoherent",
            "blind_to_shifts",
            "iteration_multiplier",
            "is_real_view",
            "skips_validation",
        ):
            setattr(self, name, getattr(base_operator, name))
        if isinstance(base_operator, Tileable):
            self.reach, self.period = base_operator.reach, base_operator.period

    def forward(self, x: Tensor) -> Tensor:
        return self._unrestricted.forward(x) * self.measured.cast_like(x)

    def adjoint(self, y: Values) -> Values:
        return self._unrestricted.adjoint(y * self.measured.cast_like(y))

    def encode_measurements(self, y: Tensor) -> Tensor:
        return self.base_operator.encode_measurements(y)

    def compute_mean_wiener_gain(self, rho: float) -> float:
        base = self.base_operator
        return base.compute_mean_wiener_gain(rho) if isinstance(base, SupportsWienerGain) else 0.0

    def precondition(self, x: Tensor, rho: Scalar) -> Tensor:
        return make_preconditioner(self.base_operator, rho)(x)

    def guess(self, y: Tensor) -> Tensor:
        """Return the base operator's initial estimate from the interpolated `y` if that is an image."""
        base = self.base_operator
        if not (isinstance(base, ImageDomainOperator) and self.input_space.is_real_2d):
            return estimate_by_smoothing(self, y)
        mask = self.measured.cast_like(y)
        filled = y if self.measured.value.all() else fill_by_phase(torch.where(mask, y, 0), mask, base.mosaic)
        return compute_initial_estimate(base, filled)

    def tile(self, y: Tensor, window: Window) -> tuple[Operator, Tensor]:
        assert isinstance(self.base_operator, Tileable)
        tile_operator, tile_measurements = self.base_operator.tile(y, window)
        mask = self.measured.value
        mask = mask.expand(1, mask.shape[1] if mask.ndim == y.ndim else 1, *y.shape[2:])
        return RestrictedOperator(tile_operator, self.base_operator.tile(mask, window)[1]), tile_measurements

    def _collect_parameters(self) -> dict[str, Tensor]:
        return self.base_operator.parameters

    def _replace_parameters(self, values: dict[str, Any]) -> Operator:
        return RestrictedOperator(self.base_operator.with_parameters(**values), self.measured.value)


def restrict_measurements(op: Operator, keep: Tensor) -> Operator:
    """Return the operator that measures only where the boolean mask `keep` is true, and returns zero elsewhere."""
    return op.restrict_measurements(keep) if isinstance(op, SupportsRestriction) else RestrictedOperator(op, keep)


def get_base_operator(op: Operator) -> Operator:
    """Return `op` without any `RestrictedOperator` wrappers."""
    return get_base_operator(op.base_operator) if isinstance(op, RestrictedOperator) else op
