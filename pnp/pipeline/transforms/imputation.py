"""Imputation of missing pixels, which turns an inpainting problem into a denoising problem."""

from dataclasses import replace
from typing import Self

import torch

from pnp.estimation.observation import Observation
from pnp.noise.base import SpatiallyCorrelated
from pnp.noise.gaussian import Gaussian
from pnp.operators import Identity, Mask
from pnp.pipeline.transforms.base import MeasurementTransform, Restore
from priors.numerics.smoothing import fill_isolated_gaps
from solvers.operator import get_measurement_mask


class GapImputation(MeasurementTransform):
    """Applies where invalid pixels were removed from a denoising problem, and where the pyramid needs every pixel.

    Isolated gaps are interpolated. Others are inpainted under white noise.
    """

    @classmethod
    def create(cls, observation: Observation, restore: Restore) -> Self | None:
        needs_all_pixels = observation.is_denoising or isinstance(observation.noise, SpatiallyCorrelated)
        if not (isinstance(observation.op, Mask) and needs_all_pixels):
            return None
        known = get_measurement_mask(observation.op).cast_like(observation.y)
        y = fill_isolated_gaps(observation.y, known) if observation.is_denoising else None
        if y is None:
            inpainting = replace(observation, noise=Gaussian(observation.compute_rms_sigma()), is_denoising=False)
            y = torch.where(known, observation.y, restore(inpainting))
        return cls(replace(observation, op=Identity(observation.op.shape), y=y, is_denoising=True))
