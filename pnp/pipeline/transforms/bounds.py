"""Clipped indirect measurements as bounds on the noiseless ones."""

from dataclasses import replace
from typing import Self

import torch

from pnp.estimation.observation import Observation
from pnp.operators.restriction import restrict_measurements
from pnp.pipeline.transforms.base import MeasurementTransform, Restore


class BoundActivation(MeasurementTransform):
    """Restores without the clipped measurements, and adds those whose bounds the result violates as measurements.

    That is one active-set step on the censored likelihood. Unlike `CensoredFidelity` it keeps the solver that is tuned
    for the operator, without which a clipped sinogram loses up to 14 dB.
    """

    @classmethod
    def create(cls, observation: Observation, restore: Restore) -> Self | None:
        bounds = observation.bounds
        if bounds is None:
            return None
        unbounded = replace(observation, bounds=None)
        prediction = observation.units.predict_measurements(bounds.op, restore(unbounded, on_domain=True))
        is_violated = bounds.signs * (prediction - bounds.y) < 0
        op = restrict_measurements(bounds.op, observation.get_mask() | is_violated)
        return cls(replace(unbounded, op=op, y=torch.where(is_violated, bounds.y, observation.y)))
