"""Variance stabilization: a function g of each pixel after which the noise no longer depends on the signal."""

from dataclasses import replace
from typing import Self

from torch import Tensor

from pnp.estimation.observation import Observation
from pnp.estimation.units import estimate_units
from pnp.noise.base import SupportsStabilization, VarianceStabilizer, compute_noise_std
from pnp.noise.gaussian import Gaussian
from pnp.noise.stabilization import TabulatedStabilizer, make_knots
from pnp.operators.sampling import samples_pixels
from pnp.pipeline.transforms.base import Restore, WhiteningTransform
from priors.numerics.smoothing import fill_gaps


class VarianceStabilization(WhiteningTransform):
    """Solves g(y) = A g(x) + noise. That holds only if A samples pixels, since g then commutes with it."""

    def __init__(self, observation: Observation, stabilizer: VarianceStabilizer) -> None:
        self.stabilizer = stabilizer
        y = stabilizer.forward(observation.y) * observation.get_mask()
        units = estimate_units(observation.op, y)
        self.observation = replace(observation, y=y, noise=stabilizer.noise, units=units, nonnegative=False)

    @classmethod
    def create(cls, observation: Observation, restore: Restore) -> Self | None:
        if not (samples_pixels(observation.op) and observation.depends_on_signal):
            return None
        stabilizer = _build_stabilizer(observation)
        return cls(observation, stabilizer) if stabilizer else None

    def invert(self, x: Tensor) -> Tensor:
        return self.stabilizer.inverse(x)


def _build_stabilizer(observation: Observation) -> VarianceStabilizer | None:
    """Return the noise model's own stabilizer, or g = ∫ 1 / std. There is none if the noise also varies in space."""
    noise, mask = observation.noise, observation.get_mask()
    y = observation.y if mask.all() else fill_gaps(observation.y, mask)
    if isinstance(noise, SupportsStabilization):
        return noise.curve(y)
    std_at_maximum = compute_noise_std(noise, y.max().expand_as(y))
    if std_at_maximum.min() < std_at_maximum.max() or y.min() == y.max():
        return None
    knots = make_knots(y)
    return TabulatedStabilizer(
        knots, compute_noise_std(noise, knots.view(*[1] * (y.ndim - 1), -1)).flatten(), Gaussian(1.0)
    )
