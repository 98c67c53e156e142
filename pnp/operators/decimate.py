"""Convolution followed by subsampling: the super-resolution model of the plug-and-play literature."""

from typing import Any

import torch.nn.functional as F
from torch import Tensor

from pnp.operators.base import Operator, Output, ShapeOrSpace, Values
from pnp.operators.blur import Blur
from pnp.operators.downsample import downsample_window, validate_factor
from priors.numerics.tiles import Window


class Decimate(Operator):
    """`Blur(shape, kernel)(x)[::factor, ::factor]`, with the unknown boundary of `Blur`."""

    kind = "superres"
    skips_validation = True
    mosaic = 1

    def __init__(self, shape: ShapeOrSpace, kernel: Any, factor: int) -> None:
        super().__init__(shape)
        self.require_real_2d_space()
        validate_factor(factor)
        self.blur = Blur(shape, kernel)
        self.copy_input_attributes(self.blur)
        self.reach = self.blur.reach
        self.period = factor
        self.gain = 1 / factor
        self.output = Output(tuple(-(-size // factor) for size in self.shape), self.channels or 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.blur.forward(x)[..., :: self.period, :: self.period]

    def adjoint(self, y: Values) -> Values:
        zero_filled = y.new_zeros(*y.shape[:2], *self.shape)
        zero_filled[..., :: self.period, :: self.period] = y
        return self.blur.adjoint(zero_filled)

    def guess(self, y: Tensor) -> Tensor:
        """Return the bicubic interpolation of `y`."""
        height, width = ((size - 1) * self.period + 1 for size in y.shape[2:])
        interpolated = F.interpolate(y, (height, width), mode="bicubic", align_corners=True)
        return self.extend(F.pad(interpolated, (0, self.shape[1] - width, 0, self.shape[0] - height), "replicate"))

    def tile(self, y: Tensor, window: Window) -> tuple[Operator, Tensor]:
        shape = tuple(extent.stop - extent.start for extent in window)
        return Decimate(shape, self.parameters["kernel"], self.period), y[..., *downsample_window(window, self.period)]

    def _collect_parameters(self) -> dict[str, Tensor]:
        return self.blur.parameters

    def _replace_parameters(self, values: dict[str, Any]) -> Operator:
        return Decimate(self.input_space, values["kernel"], self.period)
