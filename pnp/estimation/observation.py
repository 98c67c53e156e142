"""An observation: the measurements of one image with their operator, noise model and units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from torch import Tensor

from pnp.estimation.units import Units
from pnp.noise.base import Noise, compute_noise_std
from pnp.noise.gaussian import Gaussian
from pnp.noise.impulse import Impulse
from pnp.operators.abilities import ImageDomainOperator
from pnp.operators.base import Operator
from pnp.operators.restriction import get_base_operator
from priors.numerics.smoothing import apply_box_filter, get_mosaic_phases
from solvers.operator import get_measurement_mask

LOCAL_MEAN_RADIUS = 3
"""The radius of the mean that estimates a noiseless pixel. The pixel's own noise then has a weight of 2%."""


@dataclass(frozen=True)
class MeasurementBounds:
    """Clipped indirect measurements: signs × (A x − y) ≥ 0."""

    op: Operator
    """The operator that includes them."""
    y: Tensor
    signs: Tensor
    """1 where a measurement is clipped at the maximum, −1 at the minimum, and 0 elsewhere."""


@dataclass(frozen=True)
class Observation:
    """Everything is in the user's units, and `op` omits the invalid measurements."""

    op: Operator
    y: Tensor
    noise: Noise
    units: Units = Units()
    has_stated_units: bool = False
    is_denoising: bool = False
    """Whether the operator was the identity before invalid measurements were removed."""
    saturation_level: Tensor | float | None = None
    """Measurements at this value, which may differ between them, are clipped, and so are only lower bounds."""
    bounds: MeasurementBounds | None = None
    """The clipped indirect measurements, which `op` omits."""
    model_error_std: Tensor | None = None
    """The standard deviation of each measurement's error apart from the noise, where `y` was modified."""
    fidelity: str | None = None
    """The data fidelity that the user named."""
    nonnegative: bool = False
    """Whether the image is known to have no negative pixel."""
    device: str = "cpu"
    """Where the solver runs. Everything before and after it stays on the CPU, since it may need float64."""
    seed: int = 0
    """The seed of the solver's random numbers."""

    def get_mask(self) -> Tensor:
        """Return which entries of `y` are valid measurements, shaped as `y`."""
        return get_measurement_mask(self.op).cast_like(self.y).expand_as(self.y)

    @property
    def censored_mask(self) -> Tensor | None:
        """The mask of the clipped measurements, or `None` if there is no saturation level."""
        return None if self.saturation_level is None else (self.y >= self.saturation_level) & self.get_mask()

    def estimate_noiseless(self) -> Tensor:
        """Return a rough estimate of the noiseless measurements, at which signal-dependent noise is evaluated."""
        base_op = get_base_operator(self.op)
        if not isinstance(base_op, ImageDomainOperator):
            return self.y
        mask = self.get_mask().to(self.y)
        local_mean = self.y.clone()
        for phase in get_mosaic_phases(self.y, base_op.mosaic):
            valid_fraction = apply_box_filter(mask[phase], LOCAL_MEAN_RADIUS)
            local_mean[phase] = apply_box_filter(self.y[phase], LOCAL_MEAN_RADIUS) / valid_fraction.clamp(min=1e-6)
        return local_mean

    def compute_stds(self) -> Tensor:
        """Return the standard deviation of each measurement, in a shape that broadcasts against `y`."""
        return compute_noise_std(self.noise, self.estimate_noiseless() if self.depends_on_signal else self.y)

    def draw_measurements(self, noiseless: Tensor, rng: np.random.Generator) -> Tensor:
        """Return `noiseless` with newly drawn noise. Outliers are already removed from `op`, so none are drawn."""
        noise = Gaussian(self.noise.sigma) if isinstance(self.noise, Impulse) else self.noise
        y = noise.draw(noiseless, rng)
        return (y if self.saturation_level is None else y.clamp(max=self.saturation_level)) * get_measurement_mask(
            self.op
        ).cast_like(noiseless)

    @cached_property
    def depends_on_signal(self) -> bool:
        """Whether the noise differs between the smallest and the largest measurement."""
        low, high = (compute_noise_std(self.noise, value.expand_as(self.y)) for value in self.y.aminmax())
        return bool((low != high).any())

    def compute_rms_sigma(self, stds: Tensor | None = None) -> float:
        """Return the root-mean-square noise of the valid measurements, from their `stds` if already computed."""
        stds = self.compute_stds() if stds is None else stds
        if stds.numel() > 1:
            stds = stds.expand_as(self.y)[self.get_mask()]
        return float(stds.double().square().mean().sqrt())
