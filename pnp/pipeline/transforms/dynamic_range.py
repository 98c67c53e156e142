"""Separation of the sources that are far outside the range of an image's bulk, so that they do not set its units."""

import math
from dataclasses import replace
from typing import Self

import numpy as np

from pnp.arrays.tensors import to_array
from pnp.estimation.noise_sample import subsample_values
from pnp.estimation.observation import Observation
from pnp.estimation.units import Units, compute_bulk_range
from pnp.noise.base import compute_noise_std
from pnp.noise.gaussian import Gaussian
from pnp.operators.abilities import ImageDomainOperator
from pnp.operators.restriction import get_base_operator
from pnp.pipeline.fidelity import build_fidelity
from pnp.pipeline.transforms.base import Restore, SourceSeparation
from solvers.fidelity import WeightedFidelity

MIN_SPAN_RATIO, MAX_SPAN_RATIO = 8, 1e5
"""Of the image's span to the bulk's. Below, one stage is as good. Above, the bulk is constant to float32 rounding."""
NOMINAL_SIGMA = 0.1
"""The normalized noise of a constant background. The priors are tuned near it."""


class DynamicRangeSeparation(SourceSeparation):
    """Restores in stages of decreasing span, and moves the part of each result outside the next range into s.

    A prior resolves a fixed fraction of the span, so a bright star would leave the sky noisy. Each stage fits the
    residual y − As, which also returns the flux that earlier stages lost.
    """

    @classmethod
    def create(cls, observation: Observation, restore: Restore) -> Self | None:
        if observation.has_stated_units or observation.op.has_complex_input:
            return None
        stages = _plan_stage_units(observation)
        # A likelihood that is no function of the residual alone does not hold for y − As.
        if not stages or not isinstance(build_fidelity(observation), WeightedFidelity):
            return None
        op, y, level = observation.op, observation.y, observation.saturation_level
        stage = replace(observation, has_stated_units=True)
        sources = y.new_zeros(())
        for units in stages:
            x = restore(stage, on_domain=True)
            if observation.depends_on_signal:  # the noise of the sources remains after they are subtracted
                stds = compute_noise_std(observation.noise, stage.units.predict_measurements(op, x + sources))
                stage = replace(stage, noise=Gaussian(to_array(stds.expand_as(y))))
            sources = sources + (x - x.clamp(units.black, units.black + units.span))
            response = Units(0.0, units.span).predict_measurements(op, sources)
            residual_level = None if level is None else level - response
            stage = replace(stage, y=y - response, units=units, saturation_level=residual_level)
        return cls(stage, sources)


def _plan_stage_units(observation: Observation) -> list[Units]:
    """Return the units of the stages after the first, whose spans decrease geometrically to that of the bulk.

    The bulk fills the central half of the last span.
    """
    op, y, units = observation.op, observation.y, observation.units
    if isinstance(get_base_operator(op), ImageDomainOperator):
        # Earlier transforms may have shifted y, and the units of a blurred image include the ringing of its sources.
        mask = observation.get_mask()
        low, high = compute_bulk_range(subsample_values((y if mask.all() else y[mask]).numpy()))
    else:
        low, high = units.bulk or (units.black, units.black + units.span)
    bulk_span = max(2 * (high - low), observation.compute_rms_sigma() / op.gain / NOMINAL_SIGMA)
    if not MIN_SPAN_RATIO * bulk_span < units.span < MAX_SPAN_RATIO * bulk_span:
        return []
    stage_count = round(math.log(units.span / bulk_span, MIN_SPAN_RATIO))
    spans = np.geomspace(units.span, bulk_span, stage_count + 1)[1:].tolist()
    return [Units((low + high - span) / 2, span) for span in spans]
