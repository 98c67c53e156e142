"""The forward operator A as solvers see it: two products, a least-squares step, and optional capabilities."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Protocol, runtime_checkable

import torch
from torch import Tensor

from priors.numerics.batches import compute_inner_products
from priors.numerics.devices import CachedBuffer, Scalar
from priors.numerics.spectral import Spectrum
from solvers.linear import CG_MAX_ITERATIONS, TensorMap, get_cg_limits, solve_conjugate_gradients

MIN_RHO = 1e-6
"""The damping of a projection that divides by singular values. Without it, rounding errors grow without bound."""

DataStep = Callable[[Tensor, float], Tensor]
"""Maps `(z, rho)` to argmin f(Ax) + rho/2 ‖x − z‖², for a data fidelity f."""


class LinearMap(ABC):
    """Maps real `(batch, channel, *domain)` images to real `(batch, channel, ...)` measurements."""

    domain: tuple[int, ...]
    """The spatial shape of the unknown."""
    has_complex_input = False
    """Whether the image's channels are the real parts and then the imaginary parts of a complex image."""
    channels: int | None = None
    """The required number of image channels. With `None`, each channel is measured identically."""
    gain: float = 1.0
    """A typical singular value. Noise in y divided by `gain` is noise in the image."""
    orthonormal = False
    """Whether A Aᵀ = I on the measured entries."""
    incoherent = False
    """Whether the rows resemble white noise, as message passing assumes."""
    iteration_multiplier = 1.0
    """The factor by which weakly measured components slow down the convergence of a solver."""

    @abstractmethod
    def forward(self, x: Tensor) -> Tensor:
        """Return A x."""

    @abstractmethod
    def adjoint(self, y: Tensor) -> Tensor:
        """Return Aᵀ y."""

    def crop(self, x: Tensor) -> Tensor:
        """Return the requested image within the domain, which may extend beyond it."""
        return x

    def data_step(self, y: Tensor, z: Tensor, rho: float) -> Tensor:
        """Return argmin ½‖Ax − y‖² + rho/2 ‖x − z‖². At rho = 0 that is the projection of `z` onto Ax = y."""
        if self.orthonormal:
            return torch.add(z, self.adjoint(y - self.forward(z)), alpha=1 / (1 + rho))
        return WarmStartedLeastSquares(self)(y, z, rho)

    @property
    def has_iterative_step(self) -> bool:
        """Whether `data_step` runs conjugate gradients on the image."""
        return not self.orthonormal and type(self).data_step is LinearMap.data_step


class WarmStartedLeastSquares:
    """Solves a sequence of similar problems argmin ½ Σ w (Ax − y)² + rho/2 ‖x − z‖² by conjugate gradients.

    Each solve after the first starts from the previous x − z, and takes at most `iterations` steps.
    """

    def __init__(self, op: LinearMap, iterations: int = CG_MAX_ITERATIONS) -> None:
        self.op = op
        self.iterations = iterations
        self.previous_offset: Tensor | None = None

    def __call__(self, y: Tensor, z: Tensor, rho: float, weights: Tensor | None = None) -> Tensor:
        op = self.op
        rho = max(rho, MIN_RHO * op.gain**2)

        def back_project(values: Tensor) -> Tensor:
            return op.adjoint(values if weights is None else weights * values)

        def apply_normal_matrix(v: Tensor) -> Tensor:
            return back_project(op.forward(v)) + rho * v

        limits = get_cg_limits(z, iterations=CG_MAX_ITERATIONS if self.previous_offset is None else self.iterations)
        rhs = back_project(y - op.forward(z))
        precondition = make_preconditioner(op, rho)
        offset = solve_conjugate_gradients(apply_normal_matrix, rhs, *limits, precondition, self.previous_offset)
        self.previous_offset = offset.detach()
        return z + offset


@runtime_checkable
class SupportsSpectrum(Protocol):
    def spectrum(self, like: Tensor) -> Spectrum | None:
        """Return the eigenvalues of AᵀA, if a fast transform diagonalizes it."""


@runtime_checkable
class SupportsPreconditioner(Protocol):
    def precondition(self, x: Tensor, rho: Scalar) -> Tensor:
        """Return a cheap symmetric approximation of (AᵀA + rho)⁻¹ x, up to a factor. `rho` may differ per image."""


@runtime_checkable
class SupportsWienerGain(Protocol):
    def compute_mean_wiener_gain(self, rho: float) -> float:
        """Return the mean of s² / (s² + rho) over the singular values s: the fraction taken from the data.

        While autograd records the operator's parameters it is a 0-d tensor, and so is each rho of the schedule.
        """


@runtime_checkable
class SamplingOperator(Protocol):
    def known(self, like: Tensor) -> Tensor:
        """Return the mask of the directly measured pixels. The operator measures nothing else."""


@runtime_checkable
class MaskedOperator(Protocol):
    measured: CachedBuffer
    """The mask of the entries of y that are measurements. The other entries are always zero."""


def make_data_step(op: LinearMap, y: Tensor, cg_iterations: int) -> DataStep:
    """Return `op.data_step` for a sequence of calls. An iterative one is warm-started, with `cg_iterations` steps."""
    return partial(WarmStartedLeastSquares(op, cg_iterations) if op.has_iterative_step else op.data_step, y)


def get_channel_count(op: LinearMap, y: Tensor) -> int:
    """Return the number of channels of the image that `y` measures."""
    return op.channels or y.shape[1]


def get_spectrum(op: LinearMap, like: Tensor) -> Spectrum | None:
    """Return the eigenvalues of AᵀA, if the operator provides them."""
    return op.spectrum(like) if isinstance(op, SupportsSpectrum) else None


def get_known_pixels(op: LinearMap, like: Tensor) -> Tensor | None:
    """Return the mask of the measured pixels, if the operator only samples pixels."""
    return op.known(like) if isinstance(op, SamplingOperator) else None


def make_full_mask() -> CachedBuffer:
    """Return the measurement mask that includes every entry."""
    return CachedBuffer(torch.ones((), dtype=torch.bool))


def get_measurement_mask(op: LinearMap) -> CachedBuffer:
    """Return which entries of y are measurements, as a mask that broadcasts against y."""
    return op.measured if isinstance(op, MaskedOperator) and isinstance(op.measured, CachedBuffer) else make_full_mask()


def count_measurements(op: LinearMap, y: Tensor) -> int:
    """Return the number of measurements per image."""
    mask = get_measurement_mask(op).value
    return int(mask.sum()) * y[0].numel() // mask.numel()


def draw_white_measurements(op: LinearMap, like: Tensor) -> Tensor:
    """Return a fixed sample of unit white noise in the measured entries, shaped as `like`."""
    noise = torch.randn(like.shape, generator=torch.Generator().manual_seed(0))
    return noise.to(like) * get_measurement_mask(op).cast_like(like)


def fit_constant_image(op: LinearMap, y: Tensor) -> tuple[Tensor, Tensor]:
    """Return the constant image that fits `y` best in the least-squares sense, and its measurements."""
    ones = y.new_ones(len(y), get_channel_count(op, y), *op.domain)
    response = op.forward(ones)
    by_channel = response.flatten(0, 1)
    energy = compute_inner_products(by_channel, by_channel).clamp(min=1e-20)
    intensity = compute_inner_products(by_channel, y.flatten(0, 1)) / energy
    return ones * intensity.view(len(y), -1, *[1] * len(op.domain)), response * intensity.unflatten(0, y.shape[:2])


def apply_orthonormal_inverse(op: LinearMap, x: Tensor, rho: Scalar) -> Tensor:
    """Return rho (AᵀA + rho)⁻¹ x for orthonormal rows, damped so that it is never singular."""
    return x - op.adjoint(op.forward(x)) / (1 + rho + 10 * MIN_RHO)


def make_preconditioner(op: LinearMap, rho: Scalar) -> TensorMap:
    """Return the operator's approximation of (AᵀA + rho)⁻¹, or the identity if it has none."""
    if op.orthonormal:
        return partial(apply_orthonormal_inverse, op, rho=rho)
    if isinstance(op, SupportsPreconditioner):
        return partial(op.precondition, rho=rho)
    return lambda x: x
