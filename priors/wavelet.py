"""The wavelet prior, −log p(x) ∝ Σ |detail coefficients|ᵖ.

With an orthogonal transform, shrinking the coefficients is the exact proximal operator (Donoho and Johnstone 1994).
The undecimated frame averages that over all shifts (cycle spinning; Coifman and Donoho 1995). Boundaries are periodic.
"""

from dataclasses import dataclass

import pywt
from torch import Tensor

from priors.adapters.batches import accept_sigma_per_image
from priors.adapters.opponent_regularizer import (
    build_opponent_regularizer,
    solve_opponent_prox,
    validate_luminance_weight,
)
from priors.base import Form, Prior, PriorSpec, Sigma
from priors.errors import InputError
from priors.numerics.penalty import LpPenalty, validate_exponent
from priors.numerics.wavelets import OrthogonalWaveletTransform, UndecimatedWaveletTransform


def _get_group_axes(x: Tensor) -> tuple[int, ...]:
    """Return the channel axis if `x` has several channels, which then share one Euclidean norm."""
    return (1,) if x.shape[1] > 1 else ()


@dataclass(frozen=True)
class WaveletPrior(Prior):
    """The regularizer λ(σ) Σ decay^level |w|ᵖ over the details w, for any number of spatial axes and channels.

    For C channels, λ(σ) = gain (√C σ)²⁻ᵖ (σ / 0.1)^growth.

    Args:
        p: the exponent, in (0, 2].
        gain: the scale of λ.
        growth: the excess exponent of σ in λ.
        decay: the ratio of the weights of a level and the next finer level.
        wavelet: the PyWavelets name of an orthogonal wavelet.
        levels: the number of decomposition levels.
        shift_invariant: whether to use the undecimated frame instead of the orthogonal transform.
        brightness: if set, RGB images are penalized in opponent color space, with this weight on luminance.
    """

    p: float
    gain: float
    growth: float
    decay: float
    wavelet: str = "haar"
    levels: int = 3
    shift_invariant: bool = True
    brightness: float | None = None

    spec = PriorSpec(spatial_dims=None, channels=None)

    def __post_init__(self) -> None:
        validate_exponent(self.p)
        validate_luminance_weight(self.brightness)
        if self.wavelet not in pywt.wavelist(kind="discrete") or not pywt.Wavelet(self.wavelet).orthogonal:
            raise InputError(f"wavelet={self.wavelet!r} is not an orthogonal wavelet; use haar, dbN, symN or coifN")

    def form(self, like: Tensor) -> Form:
        transform_type = UndecimatedWaveletTransform if self.shift_invariant else OrthogonalWaveletTransform
        transform = transform_type(self.wavelet, self.levels, like.ndim - 2)
        gains = transform.compute_gains(like, self.p, self.decay)
        if self.brightness and like.shape[1] == 3:
            return build_opponent_regularizer(Form(transform, LpPenalty(self.p, (), gains)), self.brightness, like)
        return Form(transform, LpPenalty(self.p, _get_group_axes(like), gains))

    def weight(self, sigma: Sigma, channels: int) -> Sigma:
        return self.gain * channels ** (1 - self.p / 2) * sigma ** (2 - self.p + self.growth) / 0.1**self.growth

    @accept_sigma_per_image
    def denoise(self, x: Tensor, sigma: Sigma) -> Tensor:
        weight = self.weight(sigma, x.shape[1])
        if self.brightness and x.shape[1] == 3:
            return solve_opponent_prox(self._shrink_details, x, weight, self.brightness)
        return self._shrink_details(x, weight)

    def _shrink_details(self, x: Tensor, weight: Sigma) -> Tensor:
        """Return Dᵀ shrink(D x, weight)."""
        form = self.form(x)
        transform = form.filters
        if not isinstance(transform, UndecimatedWaveletTransform):
            return transform.adjoint(form.penalty.shrink(transform.forward(x), weight))
        level_weights = weight * transform.compute_gains(x, self.p, self.decay)[:: transform.details_per_level]
        penalty = LpPenalty(self.p, _get_group_axes(x))
        return transform.map_details(x, lambda band, level: penalty.shrink(band, level_weights[level]))
