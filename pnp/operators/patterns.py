"""Pattern families of the single-pixel camera. Each maps `(..., H, W)` images to `(..., m)` measurements."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import scipy  # its submodules load on first use
import torch
import torch.nn.functional as F
from torch import Tensor

from pnp.operators.dense import MAX_FLOAT64_ENTRIES, DenseMatrix, validate_matrix_size
from priors.errors import InputError, make_unknown_name_error
from priors.numerics.devices import CachedBuffer
from priors.numerics.spectral import dct2, idct2
from priors.numerics.walsh import apply_walsh_hadamard


class SubsampledTransform(ABC):
    """Patterns that are a subset, `rows`, of the `size` rows of a fast isometric transform."""

    rows: CachedBuffer
    size: int

    @abstractmethod
    def apply_transform(self, x: Tensor) -> Tensor:
        """Return the coefficients of all rows, of shape `(..., size)`."""

    @abstractmethod
    def apply_transform_adjoint(self, coefficients: Tensor) -> Tensor:
        """Return the adjoint of `apply_transform`, applied to `coefficients`."""

    def zero_fill(self, y: Tensor) -> Tensor:
        """Return the coefficients of all rows: `y` at `rows`, and zero elsewhere."""
        return _scatter_entries(y, self.rows.cast_like(y), self.size)

    def forward(self, x: Tensor) -> Tensor:
        return _gather_entries(self.apply_transform(x), self.rows.cast_like(x))

    def adjoint(self, y: Tensor) -> Tensor:
        return self.apply_transform_adjoint(self.zero_fill(y))


class ScrambledDCT(SubsampledTransform):
    """A structurally random matrix: random signs, a random permutation, a 2-D DCT, and `count` random rows."""

    def __init__(self, shape: tuple[int, ...], count: int, rng: np.random.Generator) -> None:
        self.shape = shape
        self.size = size = shape[0] * shape[1]
        self.signs = CachedBuffer(torch.from_numpy(rng.choice(np.array([-1, 1], np.float32), size)))
        order = torch.from_numpy(rng.permutation(size))
        self.order = CachedBuffer(order)
        self.inverse_order = CachedBuffer(order.argsort())
        self.rows = CachedBuffer(torch.from_numpy(np.sort(rng.permutation(size)[:count])))

    def apply_transform(self, x: Tensor) -> Tensor:
        scrambled = _gather_entries(x.flatten(-2) * self.signs.cast_like(x), self.order.cast_like(x))
        return dct2(scrambled.unflatten(-1, self.shape)).flatten(-2)

    def apply_transform_adjoint(self, coefficients: Tensor) -> Tensor:
        scrambled = idct2(coefficients.unflatten(-1, self.shape)).flatten(-2)
        pixels = _gather_entries(scrambled, self.inverse_order.cast_like(scrambled))
        return (pixels * self.signs.cast_like(pixels)).unflatten(-1, self.shape)


class OrthonormalGaussian:
    """A dense Gaussian matrix of `count` rows, orthonormalized in place by Cholesky QR."""

    def __init__(self, shape: tuple[int, ...], count: int, rng: np.random.Generator) -> None:
        self.shape = shape
        size = shape[0] * shape[1]
        validate_matrix_size(count, size)
        columns = rng.standard_normal((count, size), np.float32).T
        if count * size <= MAX_FLOAT64_ENTRIES:
            columns = columns.astype(np.float64)
        compute_gram, solve_triangular = scipy.linalg.blas.get_blas_funcs(("syrk", "trsm"), (columns,))
        is_ill_conditioned = count > size / 2  # a nearly square matrix needs a shifted pass before the plain one
        for shift in (30 * np.finfo(columns.dtype).eps, 0) if is_ill_conditioned else (0,):
            gram = compute_gram(1, columns, trans=1)
            gram.flat[:: count + 1] *= 1 + shift
            factor = scipy.linalg.cholesky(gram, overwrite_a=True, check_finite=False)
            columns = solve_triangular(1, factor, columns, side=1, overwrite_b=True)
        self.matrix = DenseMatrix(torch.from_numpy(columns.T))

    def forward(self, x: Tensor) -> Tensor:
        return self.matrix.forward(x.flatten(-2))

    def adjoint(self, y: Tensor) -> Tensor:
        return self.matrix.adjoint(y).unflatten(-1, self.shape)


class Hadamard(SubsampledTransform):
    """Rows of Sylvester's Hadamard matrix, on the flattened image. A size that is no power of two crops the patterns.

    The rows are `indices` if those are given, and otherwise the first `count` in `order`.
    """

    ORDERS = ("natural", "sequency", "cake", "zigzag")

    def __init__(self, shape: tuple[int, ...], count: int, order: str, indices: Any, flatten: str) -> None:
        if flatten not in ("C", "F"):
            raise make_unknown_name_error("flatten", flatten, ("C", "F"))
        self.is_transposed = flatten == "F"
        self.shape = shape[::-1] if self.is_transposed else shape
        self.padded_shape = (_round_up_to_power_of_two(self.shape[0]), _round_up_to_power_of_two(self.shape[1]))
        self.size = self.padded_shape[0] * self.padded_shape[1]
        rows = self._sort_rows(order)[:count] if indices is None else self._parse_indices(indices)
        self.rows = CachedBuffer(torch.from_numpy(rows.astype(np.int64)))

    def _parse_indices(self, indices: Any) -> np.ndarray:
        rows = np.asarray(indices).ravel()
        if not len(rows) or (rows % 1).any() or rows.min() < 0 or rows.max() >= self.size or len(set(rows)) < len(rows):
            raise InputError(f"Hadamard indices must be distinct integers from 0 to {self.size - 1}")
        return rows

    def _sort_rows(self, order: str) -> np.ndarray:
        """Return the natural indices of all rows, sorted by `order`."""
        vertical, horizontal = map(_count_sign_changes, self.padded_shape)
        match order:
            case "natural":
                return np.arange(self.size)
            case "sequency":
                return _count_sign_changes(self.size).argsort()
            case "cake":  # by the number of connected regions (Yu 2019)
                return np.outer(vertical + 1, horizontal + 1).ravel().argsort(stable=True)
            case "zigzag":  # by the sum of both sequencies, alternating direction along each diagonal as in JPEG
                diagonal = vertical[:, None] + horizontal
                position = np.where(diagonal % 2, 1, -1) * vertical[:, None]
                return np.lexsort((position.ravel(), diagonal.ravel()))
        raise make_unknown_name_error("order", order, self.ORDERS)

    def apply_transform(self, x: Tensor) -> Tensor:
        padding = (0, self.padded_shape[1] - self.shape[1], 0, self.padded_shape[0] - self.shape[0])
        return apply_walsh_hadamard(F.pad(x.mT if self.is_transposed else x, padding).flatten(-2))

    def apply_transform_adjoint(self, coefficients: Tensor) -> Tensor:
        x = apply_walsh_hadamard(coefficients).unflatten(-1, self.padded_shape)[..., : self.shape[0], : self.shape[1]]
        return x.mT.contiguous() if self.is_transposed else x


class ScrambledHadamard(SubsampledTransform):
    """Random rows of Sylvester's matrix, on randomly permuted pixels with random signs. The patterns are binary."""

    def __init__(self, shape: tuple[int, ...], count: int, seed: int) -> None:
        self.shape = shape
        pixel_count = shape[0] * shape[1]
        self.size = _round_up_to_power_of_two(pixel_count)
        rng = np.random.RandomState(seed)  # stored descriptions need a stream that is equal in all NumPy versions
        self.signs = CachedBuffer(torch.from_numpy(2.0 * rng.randint(2, size=pixel_count, dtype=np.int8) - 1))
        self.columns = CachedBuffer(torch.from_numpy(rng.permutation(self.size)[:pixel_count].astype(np.int64)))
        self.rows = CachedBuffer(torch.from_numpy(rng.permutation(self.size)[:count].astype(np.int64)))

    def apply_transform(self, x: Tensor) -> Tensor:
        pixels = x.flatten(-2) * self.signs.cast_like(x)
        return apply_walsh_hadamard(_scatter_entries(pixels, self.columns.cast_like(x), self.size))

    def apply_transform_adjoint(self, coefficients: Tensor) -> Tensor:
        pixels = _gather_entries(apply_walsh_hadamard(coefficients), self.columns.cast_like(coefficients))
        return (pixels * self.signs.cast_like(pixels)).unflatten(-1, self.shape)


def _round_up_to_power_of_two(size: int) -> int:
    return 1 << (size - 1).bit_length()


def _gather_entries(x: Tensor, index: Tensor) -> Tensor:
    """Return `x[..., index]`."""
    return x.gather(-1, index.expand(*x.shape[:-1], -1))


def _scatter_entries(y: Tensor, index: Tensor, size: int) -> Tensor:
    """Return the adjoint of `_gather_entries`, with a last axis of `size`."""
    return y.new_zeros(*y.shape[:-1], size).scatter_(-1, index.expand_as(y), y)


def _count_sign_changes(size: int) -> np.ndarray:
    """Return the sequency, or number of sign changes, of each row of Sylvester's matrix of order `size`."""
    changes = np.zeros(1, np.int64)
    while len(changes) < size:
        # Row 2k repeats each entry of row k twice; row 2k + 1 follows each entry with its negative.
        changes = np.stack([changes, 2 * len(changes) - 1 - changes], 1).ravel()
    return changes
