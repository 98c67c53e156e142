"""Removal of the bias of noise whose mean is not the noiseless measurement."""

from dataclasses import replace
from typing import Self

from pnp.estimation.observation import Observation
from pnp.estimation.units import estimate_units
from pnp.noise.base import Biased
from pnp.noise.gaussian import Gaussian
from pnp.operators import Identity, Operator, Space
from pnp.operators.abilities import ImageDomainOperator
from pnp.operators.real_view import to_real_operator
from pnp.operators.restriction import get_base_operator, restrict_measurements
from pnp.pipeline.transforms.base import MeasurementTransform, Restore


class BiasCorrection(MeasurementTransform):
    """Solves y − (E[y | p] − p) = A x + white noise, where p is y denoised through its variance stabilizer.

    It applies where that stabilizer does not commute with the operator, or where the user named a fidelity.
    """

    @classmethod
    def create(cls, observation: Observation, restore: Restore) -> Self | None:
        noise, y, mask = observation.noise, observation.y, observation.get_mask()
        if not (isinstance(noise, Biased) and observation.depends_on_signal):
            return None
        base_op, layout = get_base_operator(observation.op), tuple(y.shape[2:])
        mosaic = base_op.mosaic if isinstance(base_op, ImageDomainOperator) else 1
        op: Operator = Identity(Space(layout), mosaic)
        op = to_real_operator(op if mask.all() else restrict_measurements(op, mask))
        pilot = restore(
            replace(observation, op=op, units=estimate_units(op, y), saturation_level=None, fidelity=None)
        ).clamp(min=0)
        corrected = (y - noise.compute_mean(pilot) + pilot) * mask
        is_censored = observation.censored_mask
        corrected = corrected if is_censored is None else y.where(is_censored, corrected)
        return cls(replace(observation, y=corrected, noise=Gaussian(observation.compute_rms_sigma())))
