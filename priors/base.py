"""The prior contract. Images are real `(batch, channels, *spatial)` tensors, nominally in [0, 1].

Each image of a batch gets the result that it would get alone.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Protocol, runtime_checkable

import numpy as np
from torch import Tensor, nn

from priors.errors import InputError
from priors.numerics.devices import Scalar
from priors.numerics.spectral import Spectrum

Sigma = Scalar
"""A noise standard deviation, or a regularization weight that is derived from one."""


@dataclass(frozen=True, kw_only=True)
class PriorSpec:
    """The inputs that a prior accepts. Adapters convert every other input to one of these.

    Args:
        spatial_dims: the supported numbers of spatial axes, or `None` for any. A 2-D prior gets a volume by slices.
        channels: the supported channel counts, or `None` for any.
        value_range: the intensities of black and white that `denoise` expects. `sigma` is scaled with them.
        size_multiple: each spatial size is padded to a multiple of this.
        sigma_map_channels: the channel counts for which `denoise_unevenly`, if defined, is used for spatially varying
            noise, or `None` for any.
        is_differentiable: whether autograd can differentiate `denoise`.
        is_iterate_trained: whether it was trained on a solver's iterates, and so needs fewer iterations.

    Example:
        >>> class Shrink(pnp.Prior):
        ...     spec = pnp.PriorSpec(channels=(1,), value_range=(-1, 1))
        ...
        ...     def denoise(self, x, sigma):
        ...         return x / (1 + sigma**2)
        >>> pnp.restore(np.tri(16), pnp.Identity((16, 16)), prior=Shrink(), sigma=0.1).image.shape
        (16, 16)
    """

    spatial_dims: tuple[int, ...] | None = (2,)
    channels: tuple[int, ...] | None = (1, 3)
    value_range: tuple[float, float] = (0.0, 1.0)
    size_multiple: int = 1
    sigma_map_channels: tuple[int, ...] | None = None
    is_differentiable: bool = True
    is_iterate_trained: bool = False

    def __post_init__(self) -> None:
        for name in ("spatial_dims", "channels"):
            counts = getattr(self, name)
            if not (counts is None or isinstance(counts, tuple | list) and counts and all(map(_is_count, counts))):
                raise InputError(f"{name} must be a tuple of positive integers, such as (1,), or None; got {counts!r}")
        if not _is_count(self.size_multiple):
            raise InputError(f"size_multiple must be a positive integer; got {self.size_multiple!r}")
        if np.shape(self.value_range) != (2,) or not -np.inf < self.value_range[0] < self.value_range[1] < np.inf:
            raise InputError(f"value_range must be (black, white) with black < white; got {self.value_range!r}")


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and int(value) > 0


@dataclass(frozen=True, kw_only=True)
class ProblemContext:
    """The properties of a problem that a prior may depend on. A prior has no access to the operator."""

    noise_std: float
    """The standard deviation of the measurement noise, in the units of the image."""
    channels: int
    """The number of real channels. A complex image has two per complex channel, real parts first."""
    spatial_dims: int
    iteration_count: int
    """The number of iterations that the solver plans with this prior."""
    is_complex: bool = False
    known: Tensor | None = None
    """The mask of the directly measured pixels, if the operator only samples pixels."""


class Prior(ABC):
    """A statistical model of images, defined by its denoiser on `(batch, channel, H, W)` tensors near [0, 1].

    Only `denoise` is required. `spec` declares other accepted inputs, such as volumes. The protocols in
    priors/base.py are optional capabilities, such as a `score`.

    Example:
        >>> class Flat(pnp.Prior):
        ...     def denoise(self, x, sigma):
        ...         mean = x.mean((2, 3), keepdim=True)
        ...         return mean + (x - mean) * 0.04 / (0.04 + sigma**2)
        >>> pnp.restore(np.tri(16), pnp.Identity((16, 16)), prior=Flat(), sigma=0.1).image.shape
        (16, 16)
    """

    floor: float = 0.01
    """The minimum sigma to which solvers anneal `denoise` for noiseless measurements."""

    spec: PriorSpec = PriorSpec()
    """The inputs that `denoise` accepts."""

    @abstractmethod
    def denoise(self, x: Tensor, sigma: Sigma) -> Tensor:
        """Return the minimum-error estimate of an image `x` with white Gaussian noise of standard deviation `sigma`.

        Solvers pass `sigma` as a float or a 0-d tensor. The built-in priors also accept one value per image.
        """

    def check_problem_support(self, context: ProblemContext) -> str | None:
        """Return why this problem lies outside the prior's training distribution, or `None` if it does not.

        A method uses its `specialized_prior` only where this returns `None`.
        """
        return None

    def bind_problem(self, context: ProblemContext) -> Prior:
        """Return the prior conditioned on `context`. The driver calls this once per solve, before `begin`."""
        return self

    def get_trainable_modules(self) -> dict[str, nn.Module]:
        """Return, by name, the modules whose current parameters `denoise` uses, so that an optimizer can train them."""
        if isinstance(self, nn.Module):
            return {"prior": self}
        return {name: value for name, value in vars(self).items() if isinstance(value, nn.Module)}

    def begin(self, known: Tensor | None = None) -> Prior:
        """Return the prior to use for one solve. `known` is the mask of the directly measured pixels.

        A stateful prior returns a copy, so that no state persists between solves.
        """
        return self

    def advance(self) -> None:  # noqa: B027
        """Advance the result of `begin` to the next iteration. Within an iteration, `denoise` is a fixed function."""


@runtime_checkable
class SupportsScore(Protocol):
    def score(self, x: Tensor, sigma: Sigma = 0.0) -> Tensor:
        """Return ∇ log p(x). If it can, a prior convolves p with noise `sigma`, so that a step of sigma² is stable."""


@runtime_checkable
class SupportsSigmaMap(Protocol):
    def denoise_unevenly(self, x: Tensor, sigma_map: Tensor, /) -> Tensor:
        """Return `denoise` for independent noise of standard deviation `sigma_map`, which broadcasts against `x`."""


def accepts_sigma_map(prior: Prior, channels: int) -> bool:
    """Return True if `prior` is to receive smoothly varying noise as a sigma map, instead of as fidelity weights."""
    declared = prior.spec.sigma_map_channels
    return isinstance(prior, SupportsSigmaMap) and (declared is None or channels in declared)


@runtime_checkable
class SupportsLikelihood(Protocol):
    def log_likelihood(self, x: Tensor) -> Tensor:
        """Return the log-likelihood in nats, per pixel or per patch."""


class Filters(Protocol):
    """A linear map D from images to responses."""

    @property
    def spectrum(self) -> Spectrum:
        """The eigenvalues of DᵀD."""

    def forward(self, x: Tensor) -> Tensor: ...

    def adjoint(self, w: Tensor) -> Tensor: ...


class Penalty(Protocol):
    """A penalty function φ of the filter responses."""

    @property
    def p(self) -> float:
        """The degree of homogeneity: φ(c w) = cᵖ φ(w). φ is convex for p >= 1, and quadratic for p = 2."""

    def value(self, w: Tensor) -> Tensor:
        """Return φ(w) of each image, of shape `(batch,)`."""

    def shrink(self, v: Tensor, weight: Sigma) -> Tensor:
        """Return the proximal operator, argmin over w of ½‖w − v‖² + weight φ(w)."""

    def weights(self, w: Tensor, smoothing: Sigma) -> Tensor:
        """Return the IRLS weights c: ½ Σ c v² + const majorizes φ(v) at v = w, with |w| clamped to `smoothing`."""


@dataclass(frozen=True)
class Form:
    """An analysis regularizer: −log p(x) is proportional to `penalty.value(filters.forward(x))`."""

    filters: Filters
    penalty: Penalty
    warm_prox: Callable[[Tensor, Sigma], tuple[Tensor, Tensor]] | None = None
    """Optional: `warm_prox(v, weight)` runs a few iterations on argmin ½‖x − v‖² + weight φ(Dx), and returns x, φ(Dx).

    Each call is warm-started from the previous one, so a `Form` belongs to one solve.
    """


@runtime_checkable
class AnalysisPrior(Protocol):
    def form(self, like: Tensor) -> Form:
        """Return the filters and the penalty for images with the shape, dtype and device of `like`."""

    def weight(self, sigma: Sigma, channels: int) -> Sigma:
        """Return the λ for which argmin ½‖x − y‖² + λ φ(Dx) has the minimum error at noise `sigma`."""
