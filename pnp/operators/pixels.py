"""Operators that sample pixels directly: all of them, a subset, or one color of each."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from pnp.arrays.space import Space
from pnp.arrays.tensors import to_tensor
from pnp.arrays.validation import validate_finite_array
from pnp.operators.base import Operator, ShapeOrSpace, Values
from pnp.operators.complex_values import apply_to_parts
from priors.errors import InputError, make_unknown_name_error
from priors.numerics.devices import CachedBuffer
from priors.numerics.smoothing import apply_box_filter, fill_gaps
from priors.numerics.spectral import Spectrum
from priors.numerics.tiles import Window


class Identity(Operator):
    """y = x: denoising.

    Args:
        shape: the image's `(H, W)`, or a `pnp.Space`.
        mosaic: the period of a raw image's color filter array: 2 for a Bayer mosaic. `restore` and `rank` then denoise
            each of its planes separately.

    Example:
        >>> pnp.Identity((1, 2))(np.array([[0.25, 0.5]])).tolist()
        [[0.25, 0.5]]
    """

    kind = "denoise"
    skips_validation = True
    orthonormal = True
    mosaic = 1
    period = 1
    reach: int | None = 0

    def __init__(self, shape: ShapeOrSpace, mosaic: int = 1) -> None:
        super().__init__(shape)
        if isinstance(mosaic, bool) or not isinstance(mosaic, int | np.integer) or mosaic < 1:
            raise InputError(f"mosaic must be the period in pixels, such as 2 for a Bayer mosaic, not {mosaic!r}")
        if mosaic > 1:
            self.require_real_2d_space()
            self.mosaic = int(mosaic)

    def forward(self, x: Tensor) -> Tensor:
        return x

    def adjoint(self, y: Values) -> Values:
        return y

    def spectrum(self, like: Tensor) -> Spectrum:
        return Spectrum("any", 1.0)

    def guess(self, y: Tensor) -> Tensor:
        return y

    def restrict_measurements(self, keep: Tensor) -> Operator:
        return _copy_mosaic(self, Mask(np.ones(self.shape), self.input_space)).restrict_measurements(keep)

    def tile(self, y: Tensor, window: Window) -> tuple[Operator, Tensor]:
        return Identity(y[..., *window].shape[2:]), y[..., *window]


class Mask(Operator):
    """y = x at the known pixels, and 0 elsewhere: inpainting.

    Args:
        keep: an array of the image's shape that is nonzero at the known pixels, or one with a last axis of 3 that
            holds one mask per color channel.
        space: a `pnp.Space`, for a volume or a complex image. The default is a real 2-D image.

    Example:
        >>> pnp.Mask(np.eye(2))(np.full((2, 2), 0.5)).tolist()
        [[0.5, 0.0], [0.0, 0.5]]
    """

    kind = "inpaint"
    skips_validation = True
    orthonormal = True
    mosaic = 1
    period = 1
    reach: int | None = 32  # no built-in prior propagates structure farther into a hole

    def __init__(self, keep: Any, space: Space | None = None) -> None:
        array = validate_finite_array(keep, "the mask")
        super().__init__(array.shape if space is None else space)
        if array.shape not in (self.shape, (*self.shape, 3)):
            raise InputError(f"the mask has shape {array.shape}, but space={space}; give both the same shape")
        if ((array != 0) & (array != array.max())).any():
            raise InputError("the mask must hold two values: 0 for missing pixels, and one other for known pixels")
        if not array.any():
            raise InputError("the mask keeps no pixel; it must be nonzero at the known pixels")
        self.channels = None if array.shape == self.shape else 3
        self.measured = CachedBuffer(to_tensor(array != 0, self.channels == 3).bool())

    def forward(self, x: Tensor) -> Tensor:
        return x * self.measured.cast_like(x)

    def adjoint(self, y: Values) -> Values:
        return y * self.measured.cast_like(y)

    def known(self, like: Tensor) -> Tensor:
        return self.measured.cast_like(like)

    def guess(self, y: Tensor) -> Tensor:
        """Return `y` with each missing sample interpolated from the known ones."""
        if y.is_complex():
            return apply_to_parts(self.guess, y)
        return fill_gaps(y, self.measured.cast_like(y))

    def restrict_measurements(self, keep: Tensor) -> Operator:
        return _copy_mosaic(self, Mask(_move_channels_last(self.measured.value & keep), self.input_space))

    def tile(self, y: Tensor, window: Window) -> tuple[Operator, Tensor]:
        keep = self.measured.value[..., *window]
        if not keep.any():
            raise InputError("the mask has a hole over 1000 pixels wide, which no prior can fill; crop it out")
        return Mask(_move_channels_last(keep)), y[..., *window]


def _copy_mosaic(source: Identity | Mask, target: Mask) -> Mask:
    if source.mosaic > 1:
        target.mosaic = source.mosaic
    return target


def _move_channels_last(mask: Tensor) -> Tensor:
    """Return a `(1, channel, ...)` mask in the layout that the constructor of `Mask` takes."""
    return mask[0].movedim(0, -1).squeeze(-1)


class Bayer(Operator):
    """A Bayer color filter array, which samples one color at each pixel: demosaicing. y is the `(H, W)` mosaic.

    Args:
        shape: the image's `(H, W)`.
        pattern: the colors of each 2x2 cell, row by row: RGGB, BGGR, GRBG or GBRG.

    Example:
        >>> orange = np.full((2, 2, 3), [1, 0.5, 0])
        >>> pnp.Bayer((2, 2))(orange).tolist()
        [[1.0, 0.5], [0.5, 0.0]]
    """

    kind = "demosaic"
    skips_validation = True
    orthonormal = True
    channels = 3
    mosaic = 2
    period = 2
    reach: int | None = 2
    PATTERNS = ("RGGB", "BGGR", "GRBG", "GBRG")

    def __init__(self, shape: ShapeOrSpace, pattern: str = "RGGB") -> None:
        super().__init__(shape)
        self.require_real_2d_space()
        self.pattern = str(pattern).upper()
        if self.pattern not in self.PATTERNS:
            raise make_unknown_name_error("Bayer pattern", pattern, self.PATTERNS)
        cell = np.array([[letter == color for letter in self.pattern] for color in "RGB"]).reshape(3, 2, 2)
        height, width = self.shape
        self.sites = CachedBuffer(
            torch.from_numpy(np.tile(cell, (height // 2 + 1, width // 2 + 1))[None, :, :height, :width])
        )
        """The `(1, 3, H, W)` mask of the sampled color at each pixel."""

    def forward(self, x: Tensor) -> Tensor:
        return (x * self.sites.cast_like(x)).sum(1, keepdim=True)

    def adjoint(self, y: Values) -> Values:
        return y * self.sites.cast_like(y)

    def known(self, like: Tensor) -> Tensor:
        return self.sites.cast_like(like)

    def guess(self, y: Tensor) -> Tensor:
        """Return a Hamilton-Adams estimate: green along the smoother direction, then the color differences."""
        sites = self.sites.cast_like(y)
        padded = F.pad(y, (2, 2, 2, 2), "reflect" if min(self.shape) > 2 else "replicate")
        estimates, gradient_energies = [], []
        for line in (padded[..., 2:-2, :].unfold(-1, 5, 1), padded[..., 2:-2].unfold(-2, 5, 1)):
            laplacian = 2 * line[..., 2] - line[..., 0] - line[..., 4]
            estimates.append((line[..., 1] + line[..., 3]) / 2 + laplacian / 4)
            gradient_energies.append(
                apply_box_filter(laplacian.abs() + (line[..., 1] - line[..., 3]).abs(), 1).square()
            )
        vertical_weight = (gradient_energies[0] + 1e-30) / (gradient_energies[0] + gradient_energies[1] + 2e-30)
        green = torch.where(sites[:, 1:2], y, torch.lerp(estimates[0], estimates[1], vertical_weight))
        color_differences = apply_box_filter((y - green) * sites, 1) / apply_box_filter(sites.to(y), 1).clamp(min=1e-9)
        return torch.where(sites, y, green + color_differences)

    def tile(self, y: Tensor, window: Window) -> tuple[Operator, Tensor]:
        return Bayer(y[..., *window].shape[2:], self.pattern), y[..., *window]
