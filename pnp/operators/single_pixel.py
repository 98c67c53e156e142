"""The single-pixel camera: each measurement is the inner product of the image with a pattern."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from pnp.operators.base import Operator, ShapeOrSpace, Values
from pnp.operators.patterns import Hadamard, OrthonormalGaussian, ScrambledDCT, ScrambledHadamard
from priors.errors import InputError, make_unknown_name_error
from solvers.diagonal import DiagonalForm, OrthogonalTransform

PATTERN_NAMES = ("scrambled", "gaussian", "hadamard", "scrambled_hadamard")


class SinglePixel(Operator):
    """A single-pixel camera with orthonormal patterns. y has `round(rate * H * W)` measurements.

    Args:
        shape: the image's `(H, W)`.
        rate: the number of measurements per pixel.
        seed: the seed of random patterns.
        patterns: "scrambled" patterns are random and fast at any size, and "scrambled_hadamard" ones are also binary.
            "gaussian" is the RIDE paper's dense matrix, and "hadamard" takes the first rows in `order`.
        order: the order of Hadamard patterns: "sequency", "natural", "cake" or "zigzag".
        indices: the Hadamard rows to take instead, zero-based in the natural order.
        flatten: "C" maps Hadamard rows to the image row by row, and "F" column by column, as MATLAB does.

    Example:
        >>> pnp.SinglePixel((16, 16), rate=0.25)(np.tri(16)).shape
        (64,)
    """

    skips_validation = True
    gain = 1.0
    assumed_flattening: str | None = None
    """`flatten`, if the other order would map the same measurements to a different image."""

    def __init__(
        self,
        shape: ShapeOrSpace,
        rate: float = 0.3,
        seed: int = 0,
        patterns: str = "scrambled",
        order: str = "sequency",
        indices: Any = None,
        flatten: str = "C",
    ) -> None:
        super().__init__(shape)
        self.require_real_2d_space()
        if patterns not in PATTERN_NAMES:
            raise make_unknown_name_error("patterns", patterns, PATTERN_NAMES)
        if not isinstance(rate, int | float) or not 0 < rate <= 1:
            raise InputError(f"rate is measurements per pixel, above 0 and at most 1 (0.3 for 30%), not {rate!r}")
        if indices is not None and patterns != "hadamard":
            raise InputError(f"indices select Hadamard rows, but patterns={patterns}; add patterns=hadamard")
        count = max(round(rate * self.shape[0] * self.shape[1]), 1)
        self.patterns: ScrambledDCT | OrthonormalGaussian | Hadamard | ScrambledHadamard
        if patterns == "hadamard":
            self.patterns = Hadamard(self.shape, count, order, indices, flatten)
            self.orthonormal = self.patterns.padded_shape == self.patterns.shape
        elif patterns == "scrambled_hadamard":
            self.patterns = ScrambledHadamard(self.shape, count, seed)
            self.orthonormal = self.patterns.size == self.shape[0] * self.shape[1]
        else:
            family = ScrambledDCT if patterns == "scrambled" else OrthonormalGaussian
            self.patterns = family(self.shape, count, np.random.default_rng(seed))
            self.orthonormal = True
        self.incoherent = patterns != "hadamard"
        if self.incoherent and self.orthonormal:
            self.kind = "random"

    def forward(self, x: Tensor) -> Tensor:
        return self.patterns.forward(x)

    def adjoint(self, y: Values) -> Values:
        return self.patterns.adjoint(y)

    def data_step(self, y: Tensor, z: Tensor, rho: float) -> Tensor:
        if not isinstance(self.patterns, OrthonormalGaussian):
            return super().data_step(y, z, rho)
        correction = self.patterns.matrix.backproject_residual(y, z.flatten(-2)).view(z.shape)
        return torch.add(z, correction, alpha=1 / (1 + rho))

    def get_diagonal_form(self, y: Tensor) -> DiagonalForm | None:
        patterns = self.patterns
        is_forward_overridden = type(self).forward is not SinglePixel.forward
        if isinstance(patterns, OrthonormalGaussian) or not self.orthonormal or is_forward_overridden:
            return None
        transform = OrthogonalTransform(patterns.apply_transform, patterns.apply_transform_adjoint)
        return DiagonalForm(transform, patterns.zero_fill(y.new_ones(y.shape[-1])), patterns.zero_fill(y))

    def groups(self) -> np.ndarray:
        """Return one hold-out label per measurement, and -1 for the constant Hadamard pattern."""
        groups = np.arange(self.output.layout[0])
        if isinstance(self.patterns, Hadamard):
            groups[self.patterns.rows.value.numpy() == 0] = -1
        return groups
