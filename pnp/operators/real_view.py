"""The view that solvers have of an operator: real images in, real measurements out."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pnp.operators.abilities import GroupedMeasurements
from pnp.operators.base import Operator, Output, Values
from priors.numerics.devices import CachedBuffer, Scalar
from priors.numerics.spectral import Spectrum
from solvers.operator import SupportsPreconditioner, SupportsWienerGain, get_measurement_mask, get_spectrum


def to_real_operator(op: Operator, channel_count: int = 1) -> Operator:
    """Return `op` as a map of real tensors, with one measurement channel per image channel or one in total.

    An operator on real 2-D images that already has this form is returned as it is.

    Args:
        op: the user's operator.
        channel_count: the number of channels of a complex image, unless `op` determines it.
    """
    is_plain = op.input_space.is_real_2d and not op.output.is_complex and not op.mixes_channels
    return op if op.is_real_view or is_plain else RealViewOperator(op, channel_count)


class RealViewOperator(Operator):
    """Another operator as a map of real tensors.

    A complex image of C channels becomes 2C real channels, real parts first. Measurement channels that do not
    correspond to those of the real image move to a last axis, and the real and imaginary parts of a complex measurement
    lie along one more. The view implements none of the protocols that assume a real 2-D image.
    """

    is_real_view = True

    def __init__(self, op: Operator, channel_count: int = 1) -> None:
        self.op = op
        self.copy_input_attributes(op)
        for name in (
            "kind",
            "incoherent",
            "blind_to_shifts",
            "iteration_multiplier",
            "required_dtype",
            "skips_validation",
        ):
            setattr(self, name, getattr(op, name))
        layout, output_channels, has_complex_output = op.output
        self.channels = op.channels or (1 if op.mixes_channels else None)
        self._moves_channels = op.mixes_channels
        self._encodes_image = op.takes_complex_tensors
        if self._encodes_image:
            output_channels = output_channels if self.channels else channel_count
            self.has_complex_input = True
            self.channels = 2 * (self.channels or channel_count)
            self._moves_channels = output_channels > 1
        trailing_axes = (output_channels,) * self._moves_channels + (2,) * has_complex_output
        self.output = Output((*layout, *trailing_axes), 1 if self._moves_channels else output_channels)
        self.measured = get_measurement_mask(op)
        if self.measured.value.ndim:
            mask = self._move_channels(self.measured.value.expand(1, output_channels, *layout))
            self.measured = CachedBuffer(mask[..., None] if has_complex_output else mask)

    @property
    def gain(self) -> float:  # type: ignore[override]
        return self.op.gain

    @property
    def orthonormal(self) -> bool:  # type: ignore[override]
        """Complex rows that are orthonormal do not stay so when they are restricted to real images."""
        return self.op.orthonormal and (self._encodes_image or not self.op.output.is_complex)

    def _move_channels(self, y: Tensor) -> Tensor:
        return y.movedim(1, -1)[:, None] if self._moves_channels else y

    def encode_measurements(self, y: Tensor) -> Tensor:
        y = self._move_channels(y)
        return torch.view_as_real(y.resolve_conj()) if y.is_complex() else y

    def decode_measurements(self, y: Tensor) -> Tensor:
        """Return the inverse of `encode_measurements`."""
        if self.op.output.is_complex:
            y = torch.complex(*y.unbind(-1))
        return y[:, 0].movedim(-1, 1) if self._moves_channels else y

    def to_wrapped_image(self, x: Tensor) -> Tensor:
        """Return the solver's image `x` as the wrapped operator takes it."""
        return self.decode_image(x) if self._encodes_image else x

    def from_wrapped_image(self, x: Tensor) -> Tensor:
        """Return an image from the wrapped operator as the solver takes it."""
        return self.encode_image(x) if self._encodes_image else x.real

    def forward(self, x: Tensor) -> Tensor:
        return self.encode_measurements(self.op.forward(self.to_wrapped_image(x)))

    def adjoint(self, y: Values) -> Values:
        return self.from_wrapped_image(self.op.adjoint(self.decode_measurements(y)))

    @property
    def _has_own_data_step(self) -> bool:
        return type(self.op).data_step is not Operator.data_step and not self.op.has_iterative_step

    @property
    def has_iterative_step(self) -> bool:
        return not (self.orthonormal or self._has_own_data_step)

    def data_step(self, y: Tensor, z: Tensor, rho: float) -> Tensor:
        if not self._has_own_data_step:
            return super().data_step(y, z, rho)
        return self.from_wrapped_image(self.op.data_step(self.decode_measurements(y), self.to_wrapped_image(z), rho))

    def precondition(self, x: Tensor, rho: Scalar) -> Tensor:
        if not isinstance(self.op, SupportsPreconditioner):
            return x
        return self.from_wrapped_image(self.op.precondition(self.to_wrapped_image(x), rho))

    def spectrum(self, like: Tensor) -> Spectrum | None:
        """Return the wrapped operator's spectrum. For a complex image, only a multiple of the identity carries over."""
        spectrum = get_spectrum(self.op, like)
        return None if spectrum and self._encodes_image and spectrum.basis != "any" else spectrum

    def compute_mean_wiener_gain(self, rho: float) -> float:
        return self.op.compute_mean_wiener_gain(rho) if isinstance(self.op, SupportsWienerGain) else 0.0

    def parse_measurements(self, y: Any, dtype: torch.dtype | None = None) -> Tensor:
        return self.encode_measurements(self.op.parse_measurements(y, dtype))

    def __call__(self, image: Any) -> np.ndarray:
        return self.op(image)

    def groups(self) -> np.ndarray:
        """Return hold-out labels under which the two parts of a complex measurement stay together."""
        layout = self.output.layout
        if isinstance(self.op, GroupedMeasurements) and not self.op.mixes_channels:
            trailing_axes = (None,) * (len(layout) - len(self.op.output.layout))
            return np.broadcast_to(self.op.groups()[..., *trailing_axes], layout)
        return np.arange(math.prod(layout)).reshape(layout) // (2 if self.op.output.is_complex else 1)

    def _collect_parameters(self) -> dict[str, Tensor]:
        return self.op.parameters

    def _replace_parameters(self, values: dict[str, Any]) -> Operator:
        return RealViewOperator(self.op.with_parameters(**values), (self.channels or 2) // 2)
