"""A general linear operator, given as an array, a sparse matrix or a SciPy LinearOperator."""

import copy
import math
from functools import cached_property
from typing import Any

import numpy as np
import scipy  # its submodules load on first use
import torch
from torch import Tensor

from pnp.arrays.space import Space
from pnp.arrays.validation import validate_finite_array, validate_image_shape
from pnp.operators.autodiff import apply_external_map
from pnp.operators.base import Operator, Output, ShapeOrSpace, Values
from pnp.operators.complex_values import apply_to_parts
from pnp.operators.dense import MAX_FLOAT64_ENTRIES, DenseMatrix, validate_matrix_size
from pnp.operators.real_view import to_real_operator
from pnp.operators.restriction import RestrictedOperator
from pnp.operators.validation import validate_adjoint
from priors.errors import InputError, make_unknown_name_error
from priors.numerics.batches import broadcast_per_image
from priors.numerics.devices import CachedBuffer, Scalar
from solvers.operator import MIN_RHO, make_full_mask

GRAM_CHUNK_SIZE = 2048
"""The number of columns that are converted to float64 at a time while the Gram matrix is accumulated."""


class _ImplicitMatrix:
    """A real SciPy operator, which acts on the last axis of a tensor and runs on the CPU."""

    def __init__(self, operator: scipy.sparse.linalg.LinearOperator) -> None:
        self.operator = operator

    def forward(self, x: Tensor) -> Tensor:
        if x.is_complex():
            return apply_to_parts(self.forward, x)
        return apply_external_map(x, self._apply_matvec, self._apply_rmatvec)

    def adjoint(self, y: Tensor) -> Tensor:
        if y.is_complex():
            return apply_to_parts(self.adjoint, y)
        return apply_external_map(y, self._apply_rmatvec, self._apply_matvec)

    def _apply_matvec(self, x: Tensor) -> Tensor:
        return _map_vectors(self.operator.matvec, x)

    def _apply_rmatvec(self, y: Tensor) -> Tensor:
        try:
            return _map_vectors(self.operator.rmatvec, y)
        except NotImplementedError as error:
            raise InputError("the LinearOperator has no adjoint; give it rmatvec") from error


def _map_vectors(product: Any, x: Tensor) -> Tensor:
    """Return the NumPy function `product` applied to each vector along the last axis of `x`."""
    vectors = x.reshape(-1, x.shape[-1]).double().numpy(force=True)
    results = validate_finite_array([product(vector) for vector in vectors], "the LinearOperator's result")
    return torch.from_numpy(results).to(x).view(*x.shape[:-1], -1)


class Matrix(Operator):
    """y = A x.ravel(order), for arbitrary real patterns. The rows need not be orthogonal or normalized.

    Args:
        A: an array, a sparse matrix or a SciPy `LinearOperator`, with one pattern per row. A tensor that requires grad
            receives gradients.
        shape: the image's `(H, W)`, `(H, W, 3)` if each pattern spans all three channels, or a `pnp.Space`.
        order: "C" flattens the image row by row, and "F" column by column, as MATLAB does.
        block: `(h, w)` if A measures each block of that size. y then has one row per block, in row-major order.

    Example:
        >>> rows = np.array([[1, 1, 0, 0], [0, 0, 1, 1]])
        >>> pnp.Matrix(rows, (2, 2))(np.tri(2)).tolist()
        [1.0, 2.0]
    """

    skips_validation = True  # the constructor validates a LinearOperator's adjoint
    assumed_flattening: str | None = None
    """`order`, if it was inferred for the patterns of a file."""

    def __init__(self, A: Any, shape: ShapeOrSpace, order: str = "C", block: tuple[int, ...] | None = None) -> None:
        super().__init__(shape)
        if order not in ("C", "F"):
            raise make_unknown_name_error("order", order, ("C", "F"))
        self.order = order
        self.blockwise = block is not None
        self.block = self.shape if block is None else _parse_block(block, self.shape)
        self._block_grid = tuple(size // width for size, width in zip(self.shape, self.block, strict=True))
        self.measured = make_full_mask()
        self._set_matrix(A, may_span_channels=not isinstance(shape, Space) and len(shape) == 3)

    def _set_matrix(self, A: Any, may_span_channels: bool) -> None:
        self.matrix = _parse_matrix(A)
        self.row_count, self.column_count = np.shape(A)
        pixel_count = math.prod(self.block)
        if self.column_count != pixel_count and not (may_span_channels and self.column_count == 3 * pixel_count):
            raise InputError(f"the patterns have {self.column_count} pixels, but shape {self.block} has {pixel_count}")
        self.channels = 3 if self.column_count > pixel_count else None
        layout = (math.prod(self._block_grid), self.row_count) if self.blockwise else (self.row_count,)
        self.output = Output(layout, is_complex=self.input_space.is_complex)
        if isinstance(A, scipy.sparse.linalg.LinearOperator):
            validate_adjoint(to_real_operator(self), "the LinearOperator, rmatvec,")
        self._probe_rows()

    @torch.no_grad()
    def _probe_rows(self) -> None:
        """Estimate the gain, and whether the rows are orthonormal or incoherent, from a few products."""
        noise = torch.randn(4, self.column_count, generator=torch.Generator().manual_seed(0))
        if self.column_count > 1:
            noise -= noise.mean(1, keepdim=True)  # 0/1 patterns share one atypically large response to the mean
        noise_response = self.matrix.forward(noise)
        dc_response = self.matrix.forward(torch.ones(1, self.column_count))
        energy = float(noise_response.square().sum() / noise.square().mean() / len(noise))
        dc_energy = float(dc_response.square().sum())
        if not energy + dc_energy > 0:
            raise InputError("the patterns are all zero")
        y = noise_response + dc_response
        error = self.matrix.forward(self.matrix.adjoint(y)) - noise_response - dc_response
        self._has_orthonormal_rows = bool(error.norm() < 1e-5 * y.norm())
        rms_singular_value = (energy / min(self.row_count, self.column_count)) ** 0.5
        self.gain = rms_singular_value or float(dc_response.norm()) / self.column_count**0.5
        if self._has_orthonormal_rows:
            self.gain = 1.0
        # White rows respond to a constant image as they do to white noise.
        self.incoherent = not self.blockwise and 0.5 * energy < dc_energy < 2 * energy

    @property
    def _is_trainable(self) -> bool:
        return isinstance(self.matrix, DenseMatrix) and self.matrix.is_trainable

    @property
    def orthonormal(self) -> bool:
        """Whether A Aᵀ = I. It is False for a trainable A, since a gradient step does not preserve it."""
        return self._has_orthonormal_rows and not self._is_trainable

    @orthonormal.setter
    def orthonormal(self, value: bool) -> None:
        self._has_orthonormal_rows = value

    def _collect_parameters(self) -> dict[str, Tensor]:
        return {"A": self.matrix.value} if isinstance(self.matrix, DenseMatrix) else {}

    def _replace_parameters(self, values: dict[str, Any]) -> Operator:
        op = self._copy_without_caches()
        op._set_matrix(values["A"], may_span_channels=self.channels == 3)
        if op.measured.value.ndim and op.row_count != self.row_count:
            raise InputError(f"A has {op.row_count} rows, but the operator's mask is for {self.row_count}")
        return op

    def _get_vector_axes(self) -> tuple[int, ...]:
        """Return the axes of `(batch, channel, block row, row, block column, column, ...)` that a pattern spans."""
        axes = (*range(3, 2 * len(self.shape) + 2, 2), *([1] if self.channels else []))
        return axes if self.order == "C" else axes[::-1]

    def _get_split_shape(self, batch_size: int, channel_count: int) -> list[int]:
        pairs = zip(self._block_grid, self.block, strict=True)
        return [batch_size, channel_count, *(size for pair in pairs for size in pair)]

    def _flatten_image(self, x: Tensor) -> Tensor:
        """Return the `(batch, channel, [block,] column)` vectors that A multiplies."""
        axes = self._get_vector_axes()
        blocks = x.reshape(self._get_split_shape(*x.shape[:2])).movedim(axes, tuple(range(-len(axes), 0)))
        return blocks.reshape(len(x), -1, *self.output.layout[:-1], self.column_count)

    def _unflatten_image(self, vectors: Tensor) -> Tensor:
        """Return the inverse of `_flatten_image`."""
        axes = self._get_vector_axes()
        sizes = self._get_split_shape(len(vectors), self.channels or vectors.shape[1])
        order = (*(axis for axis in range(len(sizes)) if axis not in axes), *axes)
        blocks = vectors.reshape([sizes[axis] for axis in order]).movedim(tuple(range(len(order))), order)
        return blocks.reshape(*sizes[:2], *self.shape)

    def forward(self, x: Tensor) -> Tensor:
        return self.matrix.forward(self._flatten_image(x)) * self.measured.cast_like(x)

    def adjoint(self, y: Values) -> Values:
        return self._unflatten_image(self.matrix.adjoint(y * self.measured.cast_like(y)))

    @property
    def _uses_svd(self) -> bool:
        """Whether the data step uses the SVD, which is exact for any rows. That of a trainable A would go stale."""
        return isinstance(self.matrix, DenseMatrix) and not (self.orthonormal or self._is_trainable)

    @cached_property
    def _svd(self) -> tuple[DenseMatrix, CachedBuffer]:
        """Uᵀ and s² of the compact SVD of the measured rows, from the eigendecomposition of the smaller Gram matrix."""
        assert isinstance(self.matrix, DenseMatrix)
        mask = self.measured.value
        matrix = (self.matrix.value * mask[:, None] if mask.ndim else self.matrix.value).numpy(force=True)
        is_wide = self.row_count <= self.column_count
        wide = matrix if is_wide else matrix.T
        starts = range(0, wide.shape[1], GRAM_CHUNK_SIZE)
        chunks = (wide[:, start : start + GRAM_CHUNK_SIZE].astype(np.float64) for start in starts)
        gram = sum(chunk @ chunk.T for chunk in chunks)
        eigenvalues, eigenvectors = scipy.linalg.eigh(gram, driver="evd", check_finite=False)
        # Smaller eigenvalues are rounding errors of linearly dependent rows.
        is_nonzero = eigenvalues > max(1e-10 * self.gain**2, 1e-13 * eigenvalues[-1])
        eigenvalues, eigenvectors = eigenvalues[is_nonzero], eigenvectors[:, is_nonzero]
        left_vectors = eigenvectors if is_wide else matrix @ eigenvectors / np.sqrt(eigenvalues)
        basis = DenseMatrix(torch.from_numpy(np.ascontiguousarray(left_vectors.T)))
        return basis, CachedBuffer(torch.from_numpy(eigenvalues))

    def _apply_regularized_inverse(self, y: Tensor, rho: Scalar) -> Tensor:
        """Return Aᵀ (A Aᵀ + rho)⁻¹ y."""
        basis, eigenvalues = self._svd
        return self.adjoint(basis.adjoint(basis.forward(y) / (eigenvalues.cast_like(y) + rho)))

    @property
    def has_iterative_step(self) -> bool:
        return not (self.orthonormal or self._uses_svd)

    def data_step(self, y: Tensor, z: Tensor, rho: float) -> Tensor:
        if not self._uses_svd:
            return super().data_step(y, z, rho)
        return z + self._apply_regularized_inverse(y - self.forward(z), max(rho, MIN_RHO * self.gain**2))

    def precondition(self, x: Tensor, rho: Scalar) -> Tensor:
        if not self._uses_svd:
            return x
        # The factor keeps the map positive definite in float32, where the mean of 0/1 patterns cancels inexactly.
        y = self.forward(x)
        return 1.0001 * x - self._apply_regularized_inverse(y, broadcast_per_image(torch.as_tensor(rho), y))

    @torch.no_grad()
    def groups(self) -> np.ndarray:
        """Return hold-out labels per row, shared by all blocks. Complementary rows share one; constant rows get -1."""
        noise = torch.randn(2, self.column_count, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
        signatures = self.matrix.forward((noise - noise.mean(1, keepdim=True)).float()).abs().numpy()
        groups = np.arange(self.row_count)
        tolerance = 1e-4 * np.abs(signatures).mean()  # the float32 rounding error of a long row
        if self.row_count % 2 == 0:
            for first, second in ((groups[::2], groups[1::2]), np.split(groups, 2)):
                if np.mean(np.abs(signatures[:, first] - signatures[:, second]).max(0) < 100 * tolerance) > 0.9:
                    groups[second] = first
                    break
        groups = np.unique(groups, return_inverse=True)[1]
        groups[signatures.max(0) < tolerance] = -1
        return groups

    def restrict_measurements(self, keep: Tensor) -> Operator:
        if not self._uses_svd or keep.numel() != self.row_count:
            return RestrictedOperator(self, keep)
        restricted = copy.copy(self)
        vars(restricted).pop("_svd", None)
        restricted.measured = CachedBuffer(keep.flatten() & self.measured.value)
        return restricted


def _parse_block(block: Any, shape: tuple[int, ...]) -> tuple[int, ...]:
    sizes = validate_image_shape(block) if len(shape) == 2 else Space(block).shape
    if len(sizes) != len(shape) or any(size % width for size, width in zip(shape, sizes, strict=True)):
        raise InputError(f"blocks of {sizes} do not tile an image of {shape}; each size must divide that of the image")
    return sizes


def _parse_matrix(A: Any) -> DenseMatrix | _ImplicitMatrix:
    """Return `A`, validated. A tensor that requires grad is referenced, and any other array is copied."""
    if isinstance(A, scipy.sparse.linalg.LinearOperator) or scipy.sparse.issparse(A):
        return _ImplicitMatrix(scipy.sparse.linalg.aslinearoperator(A))
    if np.ndim(A) != 2:
        raise InputError(f"A must be a matrix with one pattern in each row, not shape {np.shape(A)}")
    validate_matrix_size(*np.shape(A))
    array = validate_finite_array(A, "the matrix")
    if isinstance(A, Tensor) and A.requires_grad:
        return DenseMatrix(A)
    dtype = np.float32 if array.size > MAX_FLOAT64_ENTRIES else np.float64
    return DenseMatrix(torch.from_numpy(np.array(array, dtype, order="C")))
