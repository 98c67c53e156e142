"""A dense matrix, and the limit on its size."""

from torch import Tensor

from priors.errors import InputError
from priors.numerics.devices import CachedBuffer, supports_cpu_kernels

MAX_ENTRIES = 300_000_000
"""1.2 GB in float32. It admits the RIDE paper's largest matrix, 40% of 160x160."""
MAX_FLOAT64_ENTRIES = 2**24
"""A matrix with at most this many entries (128 MB) is stored in float64."""


def validate_matrix_size(rows: int, columns: int) -> None:
    """Raise InputError if a dense matrix of this size exceeds `MAX_ENTRIES`. Call it before allocating the matrix."""
    if rows * columns > MAX_ENTRIES:
        raise InputError(
            f"a dense {rows} x {columns} matrix is past the limit of {MAX_ENTRIES // 10**6} million entries; "
            "use the fast patterns, scrambled or hadamard, or a SciPy LinearOperator"
        )


class DenseMatrix(CachedBuffer):
    """A real `(m, n)` matrix A that acts on the last axis of a tensor."""

    _has_required_grad = False

    @property
    def is_trainable(self) -> bool:
        """Whether A requires grad, or has been used while it did. An optimizer may then have changed it in place."""
        return self.value.requires_grad or self._has_required_grad

    def cast_like(self, x: Tensor) -> Tensor:
        """Return A with the dtype and device of `x`. A matrix that requires grad may change, so it is not cached."""
        if not self.value.requires_grad:
            return super().cast_like(x)
        super().__init__(self.value)  # drops the cached copies
        self._has_required_grad = True
        return self.value.to(x)

    def forward(self, x: Tensor) -> Tensor:
        """Return A x."""
        return x @ self.cast_like(x).T

    def adjoint(self, y: Tensor) -> Tensor:
        """Return Aᵀ y."""
        return y @ self.cast_like(y)

    def backproject_residual(self, y: Tensor, x: Tensor) -> Tensor:
        """Return Aᵀ(y − A x)."""
        if not supports_cpu_kernels(x, y, self.value):
            return self.adjoint(y - self.forward(x))
        from priors.kernels.dense import back_project_residual

        return back_project_residual(self.cast_like(x), y, x)
