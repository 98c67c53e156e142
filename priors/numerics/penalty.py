"""The Lp penalty, φ(w) = Σ gain |w|ᵖ for 0 < p <= 2, and its exact proximal operator."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from priors.errors import InputError
from priors.numerics.batches import sum_per_image
from priors.numerics.devices import Scalar, requires_gradient

EPSILON = 1e-18
"""Keeps divisions and logarithms finite. Its square is still a normal float32."""


def validate_exponent(p: float) -> float:
    """Return `p`, or raise InputError if it is not in (0, 2]."""
    if not isinstance(p, int | float) or not 0 < p <= 2:
        raise InputError(f"p must be above 0 and at most 2; got p={p!r}")
    return p


def shrink_magnitude(r: Tensor, t: Scalar, p: float) -> Tensor:
    """Return the global minimizer over w >= 0 of ½(w − r)² + t wᵖ, for r >= 0 and t >= 0."""
    if p == 1:
        return (r - t).clamp_(min=0)
    if p == 2:
        return r / (1 + 2 * t)
    if requires_gradient(r, t):
        return _shrink_with_implicit_gradient(r, torch.as_tensor(t, dtype=r.dtype, device=r.device), p)
    if p == 1.5:  # a quadratic equation in √w
        return (r / (0.75 * t + (0.5625 * t**2 + r).sqrt() + EPSILON)).square()
    return _shrink_convex(r, t, p) if p > 1 else _shrink_nonconvex(r, t, p)


def _shrink_with_implicit_gradient(r: Tensor, t: Tensor, p: float) -> Tensor:
    """Differentiate the optimality condition w + t p wᵖ⁻¹ = r, so that the root finder needs no graph.

    dw = (dr − p wᵖ⁻¹ dt) / (1 + t p (p − 1) wᵖ⁻²) where w > 0, and 0 elsewhere.
    """
    w = shrink_magnitude(r.detach(), t.detach(), p)
    is_nonzero = w > EPSILON
    safe_w = torch.where(is_nonzero, w, 1)
    slope = torch.where(is_nonzero, 1 / (1 + t.detach() * p * (p - 1) * safe_w ** (p - 2)), 0)
    return w + slope * (r - r.detach() - p * safe_w ** (p - 1) * (t - t.detach()))


def _shrink_convex(r: Tensor, t: Scalar, p: float) -> Tensor:
    """Solve w + t p wᵖ⁻¹ = r for 1 < p < 2 by Newton's method in log w."""
    # log(w + t p wᵖ⁻¹) is convex and nearly piecewise linear in log w, so a few steps suffice for any r and t.
    log_r = (r + EPSILON).log()
    log_coefficient = (torch.zeros_like(r) + t * p + EPSILON).log()
    log_w = torch.minimum(log_r, (log_r - log_coefficient) / (p - 1))
    for _ in range(12):
        log_sum = torch.logaddexp(log_w, log_coefficient + (p - 1) * log_w)
        log_w = log_w - (log_sum - log_r) / (p - 1 + (2 - p) * (log_w - log_sum).exp())
    return log_w.exp()


def _shrink_nonconvex(r: Tensor, t: Scalar, p: float) -> Tensor:
    """Apply generalized soft thresholding for p < 1 (Zuo et al. 2013).

    The minimizer jumps from 0 to `min_nonzero` where r crosses `threshold`.
    """
    min_nonzero = (2 * (1 - p) * t) ** (1 / (2 - p)) + EPSILON
    threshold = min_nonzero * (2 - p) / (2 - 2 * p)
    clamped = r.clamp(min=threshold)
    if p == 0.5:  # a cubic equation in √w (Xu et al. 2012)
        angle = torch.acos((27**0.5 / 4 * t / (clamped * clamped.sqrt())).clamp_(max=1))
        w = 2 / 3 * clamped * (1 + torch.cos(2 / 3 * (math.pi - angle)))
    else:  # w + t p wᵖ⁻¹ is convex above the jump, so Newton's method converges monotonically
        w = clamped
        for _ in range(3 if r.dtype == torch.float32 else 7):  # enough steps to reach the dtype's rounding error
            coefficient = w.log().mul_(p - 2).exp_().mul_(t * p)
            w = w - (w + coefficient * w - clamped) / (1 + (p - 1) * coefficient)
    return w * (r > threshold)


def _compute_power(base: Tensor, exponent: float) -> Tensor:
    """Return `base ** exponent` for base >= 0, with the gradient defined as 0 at base = 0."""
    if not requires_gradient(base):
        return base**exponent
    is_positive = base > 0
    return torch.where(is_positive, torch.where(is_positive, base, 1) ** exponent, 0)


@dataclass(frozen=True)
class LpPenalty:
    """φ(w) = Σ gain |w|ᵖ. |w| is the absolute value of a response, or the Euclidean norm over `group_axes`."""

    p: float
    group_axes: tuple[int, ...] = ()
    gain: Tensor | float = 1.0

    def _compute_magnitude(self, w: Tensor) -> Tensor:
        return _compute_power(w.square().sum(self.group_axes, keepdim=True), 0.5) if self.group_axes else w.abs()

    def value(self, w: Tensor) -> Tensor:
        """Return φ(w) of each image, of shape `(batch,)`."""
        return sum_per_image(self.gain * _compute_power(self._compute_magnitude(w), self.p))

    def shrink(self, v: Tensor, weight: Scalar) -> Tensor:
        """Return argmin over w of ½‖w − v‖² + weight φ(w)."""
        t = weight * self.gain
        if self.p == 2:
            return v / (1 + 2 * t)
        r = self._compute_magnitude(v)
        factor = shrink_magnitude(r, t, self.p) / (r + EPSILON)
        if requires_gradient(v):  # an unpenalized response passes unchanged, so its derivative is 1 at v = 0 too
            factor = torch.where((r == 0) & (t == 0), 1, factor)
        return v * factor

    def weights(self, w: Tensor, smoothing: Scalar) -> Tensor:
        """Return the IRLS weights, gain p max(|w|, smoothing)ᵖ⁻²."""
        if self.p == 2:
            return 2 * self.gain * w.new_ones(())
        return self.gain * self.p * self._compute_magnitude(w).clamp(min=smoothing) ** (self.p - 2)
