"""An analysis regularizer in opponent color space, with a separate weight for luminance.

The channels of a photograph share their high frequencies, so chrominance is smooth. Demosaicing depends on this.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from priors.adapters.color import get_opponent_basis, mix_channels
from priors.base import Filters, Form, Sigma
from priors.errors import InputError
from priors.numerics.penalty import LpPenalty
from priors.numerics.spectral import Spectrum


def _rotate_to_opponent(x: Tensor) -> Tensor:
    """Return luminance and two chrominances. The basis is orthonormal, so DᵀD and white noise are unchanged."""
    return mix_channels(get_opponent_basis(x), x).contiguous()


def _rotate_to_rgb(planes: Tensor) -> Tensor:
    """Return the inverse, and adjoint, of `_rotate_to_opponent`."""
    return mix_channels(get_opponent_basis(planes).T, planes).contiguous()


@dataclass(frozen=True)
class _OpponentFilters:
    plane_filters: Filters

    @property
    def spectrum(self) -> Spectrum:
        return self.plane_filters.spectrum

    def forward(self, x: Tensor) -> Tensor:
        return self.plane_filters.forward(_rotate_to_opponent(x))

    def adjoint(self, w: Tensor) -> Tensor:
        return _rotate_to_rgb(self.plane_filters.adjoint(w))


def validate_luminance_weight(brightness: float | None) -> None:
    """Raise InputError unless `brightness` is `None` or a positive finite number."""
    if brightness is not None and not 0 < brightness < math.inf:
        raise InputError(f"brightness must be a number above 0, or null; got brightness={brightness!r}")


def solve_opponent_prox(
    solve_plane_prox: Callable[[Tensor, Sigma], Tensor], y: Tensor, weight: Sigma, luminance_weight: float
) -> Tensor:
    """Return the proximal operator of the opponent regularizer at `y`, given that of a single plane."""
    weights = (luminance_weight * weight, weight, weight)
    planes = _rotate_to_opponent(y).split(1, 1)
    return _rotate_to_rgb(torch.cat(list(map(solve_plane_prox, planes, weights, strict=True)), 1))


def build_opponent_regularizer(plane_form: Form, luminance_weight: float, like: Tensor) -> Form:
    """Return the opponent regularizer for RGB images, given an Lp regularizer that is separable over channels."""
    assert isinstance(plane_form.penalty, LpPenalty)
    gains = like.new_tensor([luminance_weight, 1, 1])
    image_gains = gains.view(1, 3, *[1] * (like.ndim - 2))
    response_gains = gains.view(1, 3, *[1] * (plane_form.filters.forward(like[:1, :1]).ndim - 2))
    filters = _OpponentFilters(plane_form.filters)
    penalty = replace(plane_form.penalty, gain=plane_form.penalty.gain * response_gains)

    def apply_warm_prox(v: Tensor, weight: Sigma) -> tuple[Tensor, Tensor]:
        assert plane_form.warm_prox
        # The penalty is homogeneous of degree 1, so a per-plane weight is equivalent to rescaling the plane.
        x = _rotate_to_rgb(image_gains * plane_form.warm_prox(_rotate_to_opponent(v) / image_gains, weight)[0])
        return x, penalty.value(filters.forward(x))

    return Form(filters, penalty, apply_warm_prox if plane_form.warm_prox else None)
