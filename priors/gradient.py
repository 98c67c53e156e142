"""The gradient prior, −log p(x) ∝ Σ |∇x|ᵖ: Tikhonov at p = 2, total variation at 1, hyper-Laplacian below 1.

Rudin, Osher and Fatemi 1992; Levin et al. 2007; Krishnan and Fergus 2009.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from priors.adapters.batches import accept_sigma_per_image
from priors.adapters.opponent_regularizer import (
    build_opponent_regularizer,
    solve_opponent_prox,
    validate_luminance_weight,
)
from priors.base import Form, Prior, PriorSpec, Sigma
from priors.errors import make_unknown_name_error
from priors.numerics.batches import broadcast_per_image, compute_norms
from priors.numerics.devices import is_all_true_on_cpu, supports_cpu_kernels
from priors.numerics.differences import BOUNDARY_CONDITIONS, FILTER_BANKS, FiniteDifferences, compute_filter_energies
from priors.numerics.penalty import LpPenalty, validate_exponent
from priors.numerics.total_variation import PrimalDualTVProx

CHANNEL_AXIS, FILTER_AXIS = 1, 2
GROUP_AXES = {"all": (CHANNEL_AXIS, FILTER_AXIS), "directions": (FILTER_AXIS,), "channels": (CHANNEL_AXIS,), "none": ()}
"""For each value of `radial`, the axes of the responses over which the Euclidean norm is taken."""


@dataclass(frozen=True)
class GradientPrior(Prior):
    """The regularizer λ(σ) Σ |Dx|ᵖ, for any number of spatial axes and channels.

    For first differences of a grayscale image, λ(σ) = gain σ²⁻ᵖ (σ / 0.1)^growth.

    Args:
        p: the exponent, in (0, 2].
        gain: the scale of λ.
        growth: the excess exponent of σ in λ.
        filters: the filter bank D: "first", "second" or "both".
        radial: the responses that share one Euclidean norm; a key of `GROUP_AXES`.
        border: the boundary condition, "neumann" or "periodic".
        tolerance: the relative gap at which `prox` stops.
        brightness: if set, RGB images are penalized in opponent color space, with this weight on luminance.
    """

    p: float
    gain: float
    growth: float
    filters: str = "first"
    radial: str = "all"
    border: str = "neumann"
    tolerance: float = 1e-4
    brightness: float | None = None

    spec = PriorSpec(spatial_dims=None, channels=None)

    def __post_init__(self) -> None:
        validate_exponent(self.p)
        for key, valid in (("filters", FILTER_BANKS), ("radial", GROUP_AXES), ("border", BOUNDARY_CONDITIONS)):
            if getattr(self, key) not in valid:
                raise make_unknown_name_error(key, getattr(self, key), valid)
        validate_luminance_weight(self.brightness)

    def _build_plane_prior(self, channels: int) -> GradientPrior | None:
        """Return the prior of one opponent plane, or `None` if the image is not penalized in opponent space."""
        if self.brightness is None or channels != 3:
            return None
        radial = "directions" if FILTER_AXIS in GROUP_AXES[self.radial] else "none"
        return replace(self, brightness=None, radial=radial)

    def _compute_weight_scale(self, channels: int, spatial_dims: int) -> float:
        """Return λ / (gain σ²⁻ᵖ (σ / 0.1)^growth).

        Normalizing by the response of one group to white noise lets one `gain` calibrate every filter bank, channel
        count and dimension.
        """
        energies = compute_filter_energies(self.filters, spatial_dims)
        axes = GROUP_AXES[self.radial]
        group_energy = sum(energies) / (1 if FILTER_AXIS in axes else len(energies))
        group_energy *= channels if CHANNEL_AXIS in axes else 1
        # `gain` is stated for first differences in 2-D, which have an energy of 4.
        return 4 / sum(energies) * (group_energy / 4) ** (1 - self.p / 2)

    def _compute_dimension_gain(self, x: Tensor) -> float:
        """Return λ for the spatial axes of `x` over λ in 2-D. It is part of φ, because `weight` has no shape.

        It differs from 1 only if each filter is penalized separately, because their number depends on the dimension.
        """
        return self._compute_weight_scale(1, x.ndim - 2) / self._compute_weight_scale(1, 2)

    def _uses_tv_kernel(self, x: Tensor, weight: Sigma | None = None) -> bool:
        return (
            (self.p, self.filters, self.border) == (1, "first", "neumann")
            and FILTER_AXIS in GROUP_AXES[self.radial]
            and x.ndim == 4
            and supports_cpu_kernels(x, weight)
        )

    def form(self, like: Tensor) -> Form:
        if self.brightness and (plane_prior := self._build_plane_prior(like.shape[1])):
            return build_opponent_regularizer(plane_prior.form(like), self.brightness, like)
        filters = FiniteDifferences(self.filters, self.border, like)
        penalty = LpPenalty(self.p, GROUP_AXES[self.radial], self._compute_dimension_gain(like))
        # The choice ignores autograd, so that a solver runs the same algorithm with and without gradients.
        warm_prox = self._build_warm_prox(filters, penalty) if self._uses_tv_kernel(like.detach()) else None
        return Form(filters, penalty, warm_prox)

    def _build_warm_prox(
        self, filters: FiniteDifferences, penalty: LpPenalty
    ) -> Callable[[Tensor, Sigma], tuple[Tensor, Tensor]]:
        from priors.kernels.total_variation import WarmStartedTVProx

        compiled_prox = WarmStartedTVProx(self.radial == "all")
        torch_prox = PrimalDualTVProx(filters, penalty)

        def apply_warm_prox(v: Tensor, weight: Sigma) -> tuple[Tensor, Tensor]:
            return compiled_prox(v, float(weight)) if supports_cpu_kernels(v, weight) else torch_prox(v, weight)

        return apply_warm_prox

    def weight(self, sigma: Sigma, channels: int) -> Sigma:
        scale = (self._build_plane_prior(channels) or self)._compute_weight_scale(channels, 2)
        return self.gain * scale * sigma ** (2 - self.p + self.growth) / 0.1**self.growth

    @accept_sigma_per_image
    def denoise(self, x: Tensor, sigma: Sigma) -> Tensor:
        return self.prox(x, self.weight(sigma, x.shape[1]))

    def prox(self, y: Tensor, weight: Sigma) -> Tensor:
        """Return argmin ½‖x − y‖² + weight φ(Dx), to a relative gap of `tolerance`; for p < 1, a local minimum."""
        if self.brightness and (plane_prior := self._build_plane_prior(y.shape[1])):
            return solve_opponent_prox(plane_prior.prox, y, weight, self.brightness)
        if self._uses_tv_kernel(y, weight):
            from priors.kernels.total_variation import solve_tv_prox

            images = y if self.radial == "all" else y.flatten(0, 1)[:, None]
            return torch.stack([solve_tv_prox(image, float(weight), self.tolerance) for image in images]).view_as(y)
        form = self.form(y)
        if self.p == 2:
            return form.filters.spectrum.add_identity(1, 2 * self._compute_dimension_gain(y) * weight).solve(y)
        return self._solve_prox_by_admm(form, y, weight)

    def _solve_prox_by_admm(self, form: Form, y: Tensor, weight: Sigma) -> Tensor:
        """Run ADMM on the split w = Dx, with penalty parameter β and scaled dual variable u."""
        filters = form.filters
        if self.p >= 1:  # a fixed β at the center of the spectrum of DᵀD, [0, 8]; the error is O(1 / iterations²)
            beta, beta_growth, max_iterations = 4.0, 1.0, round(3 / self.tolerance**0.5)
        else:  # a non-convex penalty converges only with an increasing β, and needs few iterations
            beta, beta_growth, max_iterations = 0.5, 1.3, 16
        x = y
        u = torch.zeros_like(filters.forward(y))
        has_converged = y.new_zeros(len(y), dtype=torch.bool)
        for _ in range(max_iterations):
            responses = filters.forward(x)
            w = form.penalty.shrink(responses + u, weight / beta)
            u = (u + responses - w) / beta_growth
            beta *= beta_growth
            next_x = filters.spectrum.add_identity(1, beta).solve(y + beta * filters.adjoint(w - u))
            residual = compute_norms(next_x - x) + compute_norms(responses - w)
            x = torch.where(broadcast_per_image(has_converged, x), x, next_x)
            has_converged = has_converged | (residual <= self.tolerance * compute_norms(x - y))
            if is_all_true_on_cpu(has_converged):
                break
        return x

    @accept_sigma_per_image
    def score(self, x: Tensor, sigma: Sigma = 0.0) -> Tensor:
        """Return the gradient of −λ φ(Dx) / σ², with φ made quadratic below a magnitude of about 4σ (Huber)."""
        form = self.form(x)
        sigma = sigma + 1e-3  # a quarter of an 8-bit step, so that sigma = 0 has a finite score
        smoothing = 4 * sigma  # twice the gradient magnitude of noise with this sigma
        responses = form.filters.forward(x)
        penalty_gradient = form.penalty.weights(responses, smoothing) * responses
        weight = self.weight(sigma, x.shape[1])
        # The divisor limits the curvature to 1 / sigma², as convolving p with the noise density would.
        max_eigenvalue = self._compute_dimension_gain(x) * torch.as_tensor(form.filters.spectrum.values).max()
        curvature = weight * self.p * smoothing ** (self.p - 2) * max_eigenvalue
        return -weight / (sigma**2 * curvature.clamp(min=1)) * form.filters.adjoint(penalty_gradient)
