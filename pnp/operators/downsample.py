"""Separable downsampling: super-resolution."""

from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from pnp.operators.base import Operator, Output, ShapeOrSpace, Values
from priors.errors import InputError, make_unknown_name_error
from priors.numerics.devices import CachedBuffer, Scalar
from priors.numerics.tiles import Window
from solvers.operator import MIN_RHO

FILTER_NAMES = ("bicubic", "box")


class Downsample(Operator):
    """Antialiased downsampling, y = R x Cᵀ with one matrix per axis: super-resolution.

    Args:
        shape: the high-resolution image's `(H, W)`. If these are not multiples of `factor`, the last measurements
            extend beyond the image.
        factor: the ratio of the image's size to that of y, along each axis.
        filter: "bicubic", as in a resize, or "box", which averages `factor` x `factor` pixels as a sensor does.

    Example:
        >>> pnp.Downsample((4, 4), 2, "box")(np.eye(4)).round(2).tolist()
        [[0.5, 0.0], [0.0, 0.5]]
    """

    kind = "superres"
    skips_validation = True
    mosaic = 1

    def __init__(self, shape: ShapeOrSpace, factor: int = 2, filter: str = "bicubic") -> None:
        super().__init__(shape)
        self.require_real_2d_space()
        if filter not in FILTER_NAMES:
            raise make_unknown_name_error("filter", filter, FILTER_NAMES)
        validate_factor(factor)
        self.factor = factor
        self.filter = filter
        self.gain = 1 / factor
        self.period = factor
        self.reach: int | None = 4 * factor  # the width of the bicubic filter
        self.output = Output(tuple(-(-size // factor) for size in self.shape))
        self.domain = tuple(size * factor for size in self.output.layout)

    @cached_property
    def _axis_matrices(self) -> list[_AxisMatrix]:
        return [_AxisMatrix(_build_downsampling_matrix(size, self.factor, self.filter)) for size in self.output.layout]

    def forward(self, x: Tensor) -> Tensor:
        rows, columns = (axis.matrix.cast_like(x) for axis in self._axis_matrices)
        return rows @ x @ columns.T

    def adjoint(self, y: Values) -> Values:
        rows, columns = (axis.matrix.cast_like(y) for axis in self._axis_matrices)
        return rows.T @ y @ columns

    def _apply_regularized_inverse(self, y: Tensor, rho: Scalar) -> Tensor:
        """Return Aᵀ (A Aᵀ + rho)⁻¹ y, from the eigendecomposition along each axis."""
        row_eigenvalues, column_eigenvalues = (axis.eigenvalues.cast_like(y) for axis in self._axis_matrices)
        u, v = (axis.eigenvectors.cast_like(y) for axis in self._axis_matrices)
        coefficients = u.T @ y @ v / (row_eigenvalues[:, None] * column_eigenvalues + rho)
        return self.adjoint(u @ coefficients @ v.T)

    def data_step(self, y: Tensor, z: Tensor, rho: float) -> Tensor:
        return z + self._apply_regularized_inverse(y - self.forward(z), rho)

    def precondition(self, x: Tensor, rho: Scalar) -> Tensor:
        return x - self._apply_regularized_inverse(self.forward(x), rho + 10 * MIN_RHO)

    def guess(self, y: Tensor) -> Tensor:
        """Return the bicubic interpolation of `y`."""
        return F.interpolate(y, scale_factor=self.factor, mode="bicubic")

    def tile(self, y: Tensor, window: Window) -> tuple[Operator, Tensor]:
        shape = tuple(extent.stop - extent.start for extent in window)
        return Downsample(shape, self.factor, self.filter), y[..., *downsample_window(window, self.factor)]


def validate_factor(factor: int) -> None:
    """Raise InputError unless the downsampling `factor` is a positive integer."""
    if not isinstance(factor, int) or factor < 1:
        raise InputError(f"factor must be an integer of at least 1, not {factor!r}")


def downsample_window(window: Window, factor: int) -> Window:
    """Return the window of the measurements that cover `window` of the high-resolution image."""
    rows, columns = (slice(extent.start // factor, -(-extent.stop // factor)) for extent in window)
    return rows, columns


class _AxisMatrix:
    """The matrix R of one axis, and the eigendecomposition of R Rᵀ."""

    def __init__(self, matrix: Tensor) -> None:
        self.matrix = CachedBuffer(matrix)
        self.eigenvalues, self.eigenvectors = map(CachedBuffer, torch.linalg.eigh(matrix @ matrix.T))


def _build_downsampling_matrix(size: int, factor: int, filter: str) -> Tensor:
    """Return the `(size, size * factor)` matrix of one axis, with symmetric boundaries."""
    offsets = np.arange(-2 * factor, 3 * factor)
    d = np.abs(offsets - (factor - 1) / 2) / factor  # the distance from the output sample, in output samples
    # The cubic of Keys 1981 with a = -0.5, which MATLAB and Pillow use to resize.
    cubic = np.where(d < 1, 1.5 * d**3 - 2.5 * d**2 + 1, (-0.5 * d**3 + 2.5 * d**2 - 4 * d + 2) * (d < 2))
    taps = cubic if filter == "bicubic" else 1.0 * (d < 0.5)
    reflected_indices = np.pad(np.arange(size * factor), 2 * factor, "symmetric")
    rows = np.arange(size)[:, None]
    matrix = np.zeros((size, size * factor))
    np.add.at(matrix, (rows, reflected_indices[(rows + 2) * factor + offsets]), taps / taps.sum())
    return torch.from_numpy(matrix)
