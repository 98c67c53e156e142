"""Convolution with a known kernel: camera shake, defocus, coded exposure, coded aperture and microscope PSFs."""

import copy
import math
from functools import partial
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from scipy.fft import next_fast_len
from torch import Tensor

from pnp.arrays.validation import validate_finite_array
from pnp.operators.base import Operator, Output, ShapeOrSpace, Values
from pnp.operators.borders import FramePreconditioner, count_frame_entries
from pnp.operators.complex_values import apply_to_parts
from pnp.operators.dense import MAX_ENTRIES
from priors.errors import InputError, make_unknown_name_error
from priors.numerics.devices import CachedBuffer, Scalar
from priors.numerics.smoothing import fill_gaps
from priors.numerics.spectral import HalfSpectrum, Spectrum, apply_fourier_filter
from priors.numerics.tiles import Window
from solvers.diagonal import DiagonalForm, OrthogonalTransform
from solvers.linear import TensorMap, get_cg_limits, solve_conjugate_gradients
from solvers.operator import MIN_RHO, make_full_mask

BOUNDARIES = ("unknown", "periodic")
PRECONDITIONER_DAMPING = 3e-3
"""Added to rho where a frame or a gap is unmeasured: the periodic inverse is then approximate and must amplify less."""
MAX_ITERATION_MULTIPLIER = 4
"""The unmeasured frame converges more slowly the larger it is. This suffices for a kernel as large as the image."""
MAX_PRECONDITIONED_RHO = 0.02
"""Above this rho, plain conjugate gradients solve the frame system faster than preconditioned ones."""
FRAME_TOLERANCE = 0.03
"""The float32 tolerance of the frame system, or √rho if that is smaller, since the step amplifies errors by 1 / √rho.
The next data step continues from the result, so a smaller tolerance improves the PSNR by less than 0.01 dB."""
EXTRA_FREQUENCY_COUNT = 16
"""Frequencies per axis, in addition to two per kernel sample, that suffice for a mean over the kernel's spectrum."""
PRECONDITIONER_RHO_RATIO = 4
"""The frame preconditioner is rebuilt when rho changes by this factor. The mismatch costs about one CG iteration."""


class Blur(Operator):
    """Convolution with a kernel whose origin is at index `size // 2`: deblurring. y has the shape of the image.

    Args:
        shape: the image's `(H, W)`, or a `pnp.Space`.
        kernel: a real array with one axis per spatial axis, and optionally a last axis of 3 for one kernel per color
            channel. Each is normalized to sum 1. A tensor that requires grad receives gradients.
        boundary: "unknown" also solves for the samples outside the image that contribute to y. "periodic" wraps
            the image around.

    Example:
        >>> impulse = np.pad([[1.0]], 2)
        >>> abs(pnp.Blur((5, 5), [[1, 2, 1]])(impulse)[2]).round(2).tolist()
        [0.0, 0.25, 0.5, 0.25, 0.0]
    """

    kind = "deblur"
    skips_validation = True
    gain = 1.0
    mosaic = 1
    period = 1
    reach: int | None = None

    def __init__(self, shape: ShapeOrSpace, kernel: Any, boundary: str = "unknown") -> None:
        super().__init__(shape)
        if boundary not in BOUNDARIES:
            raise make_unknown_name_error("boundary", boundary, BOUNDARIES)
        self.boundary = boundary
        self.measured = make_full_mask()
        self._axes = tuple(range(-len(self.shape), 0))
        self._set_kernel(kernel)

    def _set_kernel(self, kernel: Any) -> None:
        """Store `kernel`, derive the channels and the domain from it, and reset the caches."""
        self._kernel = _parse_kernel(kernel, self.shape)
        self._kernel_shape = tuple(self._kernel.shape[: len(self.shape)])
        self.channels = 3 if self._kernel.ndim > len(self.shape) else None
        self.output = Output(self.shape, self.channels or 1, self.input_space.is_complex)
        if self.boundary == "unknown":
            support = [size + width - 1 for size, width in zip(self.shape, self._kernel_shape, strict=True)]
            self.domain = tuple(next_fast_len(size, real=True) for size in support)
            self.origin = tuple((width - 1) // 2 for width in self._kernel_shape)
            self.reach = 2 * max(self._kernel_shape)  # an error at a tile's edge rings for about two kernel widths
            unknowns_per_measurement = math.prod(support) / math.prod(self.shape)
            self.iteration_multiplier = min(unknowns_per_measurement**2, MAX_ITERATION_MULTIPLIER)
        self._transfer: CachedBuffer | None = None
        self._frame_cache: dict[tuple[float, torch.dtype, torch.device], FramePreconditioner] = {}

    @property
    def kernel(self) -> np.ndarray:
        """The current kernel as a float64 array, normalized to sum 1 in each channel."""
        array = self._kernel.detach().cpu().double().numpy()
        return array / array.sum(tuple(range(len(self.shape))))

    @kernel.setter
    def kernel(self, kernel: Any) -> None:
        self._set_kernel(kernel)

    def _collect_parameters(self) -> dict[str, Tensor]:
        return {"kernel": self._kernel}

    def _replace_parameters(self, values: dict[str, Any]) -> Operator:
        op = self._copy_without_caches()
        op._set_kernel(values["kernel"])
        return op

    def get_transfer_function(self, like: Tensor) -> Tensor:
        """Return the `rfftn` of the kernel on the domain, per channel, with the precision and device of `like`.

        It is computed on first use, since a tiled solve never needs it. That of a kernel that requires grad is never
        cached: an optimizer changes the kernel in place, and a backward pass frees its graph.
        """
        if self._kernel.requires_grad:
            self._transfer, self._frame_cache = None, {}
            return self._compute_transfer(self._kernel.to(like.device, like.real.dtype))
        if self._transfer is None:
            with torch.inference_mode(False):  # a later graph cannot use an inference tensor
                self._transfer = CachedBuffer(self._compute_transfer(self._kernel.double()))
        return self._transfer.cast_like(like)

    def _compute_transfer(self, kernel: Tensor) -> Tensor:
        kernels = kernel.movedim(-1, 0) if self.channels else kernel[None]
        padded = self._pad_to_domain(kernels / kernels.sum(self._axes, keepdim=True), (0,) * len(self.shape))
        centered = padded.roll([-(width // 2) for width in self._kernel_shape], self._axes)
        return torch.fft.rfftn(centered, dim=self._axes)

    def _compute_power_spectrum(self, like: Tensor) -> Tensor:
        transfer = self.get_transfer_function(like)
        return transfer.real.square().addcmul_(transfer.imag, transfer.imag)

    def _apply_filter(self, x: Tensor, response: Tensor) -> Tensor:
        """Return the periodic convolution of `x` with the real kernel whose `rfftn` is `response`."""
        if x.is_complex():
            return apply_to_parts(lambda part: self._apply_filter(part, response), x)
        return apply_fourier_filter(x, response)

    def _pad_to_domain(self, x: Tensor, origin: tuple[int, ...]) -> Tensor:
        extents = zip(origin, x.shape[-len(origin) :], self.domain, strict=True)
        widths = [(start, total - size - start) for start, size, total in extents]
        return F.pad(x, [width for pair in reversed(widths) for width in pair])

    def _embed_measurements(self, y: Tensor) -> Tensor:
        """Return `y` on the domain, with zeros where nothing is measured."""
        return self._pad_to_domain(y * self.measured.cast_like(y), self.origin)

    @property
    def _is_real_circulant(self) -> bool:
        return self._is_circulant and not self.input_space.is_complex

    @property
    def _is_circulant(self) -> bool:
        return self.boundary == "periodic" and self.measured.value.ndim == 0

    def forward(self, x: Tensor) -> Tensor:
        y = self.crop(self._apply_filter(x, self.get_transfer_function(x)))
        mask = self.measured.cast_like(x)
        return y * mask if mask.ndim else y

    def adjoint(self, y: Values) -> Values:
        return self._apply_filter(self._embed_measurements(y), self.get_transfer_function(y).conj())

    def data_step(self, y: Tensor, z: Tensor, rho: float) -> Tensor:
        """Return z + Hᵀ (H Hᵀ + rho)⁻¹ r, where H is the periodic convolution on the domain.

        The residual r is y − A z where y is measured. Elsewhere it is the minimizer of rᵀ (H Hᵀ + rho)⁻¹ r, found by
        conjugate gradients, with which the periodic formula is exact (Reeves 2005).
        """
        if z.is_complex():
            return apply_to_parts(partial(self.data_step, rho=rho), y, z)
        rho = max(rho, MIN_RHO)
        transfer = self.get_transfer_function(z)
        inverse = 1 / (self._compute_power_spectrum(z) + rho)
        if self._is_circulant:
            spectrum = torch.fft.rfftn(y, dim=self._axes)
            spectrum.addcmul_(torch.fft.rfftn(z, dim=self._axes), transfer, value=-1)
            return z + torch.fft.irfftn(spectrum.mul_(transfer.conj()).mul_(inverse), self.shape, self._axes)
        residual = self._embed_measurements(y - self.forward(z))
        unmeasured = 1 - self._embed_measurements(torch.ones_like(y[:1, :1]))
        damping = rho * inverse

        def apply_system(values: Tensor) -> Tensor:
            return self._apply_filter(values, damping).mul_(unmeasured)

        rho_value = torch.as_tensor(rho, dtype=torch.float64).item()  # rho may carry the kernel's gradient
        precondition = self._build_frame_preconditioner(rho_value, z)
        limits = get_cg_limits(z, min(rho_value**0.5, FRAME_TOLERANCE))
        correction = solve_conjugate_gradients(apply_system, apply_system(residual), *limits, precondition)
        # The mask confines the gradient to the unmeasured samples, on which the system is invertible.
        residual = torch.addcmul(residual, correction, unmeasured, value=-1)
        return z + self._apply_filter(residual, transfer.conj() * inverse)

    @torch.no_grad()
    def _build_frame_preconditioner(self, rho: float, like: Tensor) -> TensorMap:
        """Return an approximate inverse of the data step's system, on the frame and on any gaps in the image."""
        is_too_large = len(self.shape) > 2 and count_frame_entries(self.domain, self.shape) > MAX_ENTRIES
        if rho > MAX_PRECONDITIONED_RHO or is_too_large:
            return lambda values: values
        rounded_rho = float(PRECONDITIONER_RHO_RATIO ** round(math.log(rho, PRECONDITIONER_RHO_RATIO)))
        key = (rounded_rho, like.dtype, like.device)
        frame = self._frame_cache.get(key)
        if frame is None:
            damping = rounded_rho / (self._compute_power_spectrum(like) + rounded_rho)
            frame = FramePreconditioner(torch.fft.irfftn(damping, self.domain, self._axes), self.origin, self.shape)
            self._frame_cache = {key: frame}
        if not self.measured.value.ndim:
            return frame
        gaps = self._pad_to_domain((~self.measured.cast_like(like)).to(like), self.origin)
        weights = gaps / (rho / (self._compute_power_spectrum(like) + rho)).mean()
        return lambda values: frame(values).addcmul_(values, weights)

    def compute_mean_wiener_gain(self, rho: float) -> Any:
        """Return the mean of |H|² / (|H|² + rho) over all frequencies: a float, or a tensor if it needs a gradient."""
        sizes = [2 * width + EXTRA_FREQUENCY_COUNT for width in self._kernel_shape]
        axes = tuple(range(len(sizes)))
        kernel = self._kernel.double()
        power = torch.view_as_real(torch.fft.fftn(kernel / kernel.sum(axes), sizes, axes)).square().sum(-1)
        gain = (power / (power + max(rho, MIN_RHO))).mean()
        return gain if gain.requires_grad else float(gain)

    def precondition(self, x: Tensor, rho: Scalar) -> Tensor:
        damping = 0 if self._is_circulant else PRECONDITIONER_DAMPING
        return self._apply_filter(x, 1 / (self._compute_power_spectrum(x) + rho + damping))

    def spectrum(self, like: Tensor) -> Spectrum | None:
        return Spectrum("fft", self._compute_power_spectrum(like)) if self._is_real_circulant else None

    def get_diagonal_form(self, y: Tensor) -> DiagonalForm | None:
        # The modulus and the phase are not differentiable at the zeros of the transfer function.
        if not self._is_real_circulant or self._kernel.requires_grad:
            return None
        basis = HalfSpectrum(self.shape, y)
        moduli = self._compute_power_spectrum(y).sqrt()
        phases = torch.where(moduli > 0, self.get_transfer_function(y) * moduli.reciprocal(), 1)
        coefficients = basis.convert_coefficients(torch.fft.rfftn(y, dim=self._axes) * phases.conj())
        gains = torch.stack([moduli, moduli], -1).flatten(-2)
        return DiagonalForm(OrthogonalTransform(basis.forward, basis.inverse), gains, coefficients)

    def guess(self, y: Tensor) -> Tensor:
        if y.is_complex():
            return apply_to_parts(self.guess, y)
        mask = self.measured.cast_like(y)
        return self.extend(fill_gaps(y, mask) if mask.ndim else y)

    def restrict_measurements(self, keep: Tensor) -> Operator:
        restricted = copy.copy(self)
        restricted.measured = CachedBuffer(keep & self.measured.value)
        return restricted

    def tile(self, y: Tensor, window: Window) -> tuple[Operator, Tensor]:
        op = Blur(y[..., *window].shape[2:], self._kernel)
        mask = self.measured.value
        return op.restrict_measurements(mask[..., *window]) if mask.ndim else op, y[..., *window]


def _parse_kernel(kernel: Any, shape: tuple[int, ...]) -> Tensor:
    """Return a valid `kernel` for an image of `shape`: itself if it requires grad, or else a normalized CPU copy."""
    array = validate_finite_array(kernel, "the kernel").astype(np.float64)
    is_trainable = isinstance(kernel, Tensor) and kernel.requires_grad
    ndim, axes = len(shape), tuple(range(len(shape)))
    has_equal_channels = array.shape[ndim:] == (3,) and (array == array[..., :1]).all()
    if not is_trainable and (array.shape[ndim:] == (1,) or has_equal_channels):
        array = array[..., 0]
    if array.ndim < ndim or array.shape[ndim:] not in ((), (3,)):
        raise InputError(
            f"the kernel must have {ndim} axes for an image of shape {shape}, and a last axis of 3 only for color; "
            f"got shape {array.shape}"
        )
    if any(array.shape[axis] > shape[axis] for axis in axes):
        raise InputError(f"the kernel {array.shape} is larger than the image {shape}; crop it, or check the two files")
    if (array.sum(axes) <= 1e-6 * np.abs(array).sum(axes)).any():
        raise InputError("the kernel sums to zero or less; a blur kernel must be positive on a zero background")
    return kernel if is_trainable else torch.from_numpy(array / array.sum(axes))
