"""Denoising of a color mosaic by plane, since adjacent pixels of different colors do not form a natural image."""

from dataclasses import replace
from typing import Self

import torch
from torch import Tensor

from pnp.arrays.tensors import to_array
from pnp.estimation.observation import Observation
from pnp.estimation.units import estimate_units
from pnp.noise.base import SpatiallyCorrelated, compute_noise_std
from pnp.noise.gaussian import Gaussian
from pnp.operators import Identity, Mask
from pnp.pipeline.transforms.base import Restore, WhiteningTransform
from priors.errors import InputError
from priors.numerics.smoothing import get_mosaic_phases


class MosaicSeparation(WhiteningTransform):
    """The problem becomes that of the mosaic's first plane. The other planes are restored here."""

    def __init__(self, observation: Observation, period: int, restore: Restore) -> None:
        y, noise = observation.y, observation.noise
        stds = compute_noise_std(noise, y.max().expand_as(y))
        # Neither parameters per pixel nor a correlation length carry over to a plane, so white noise replaces those.
        is_pointwise = not isinstance(noise, SpatiallyCorrelated) and bool(stds.min() == stds.max())
        pixel_stds = None if is_pointwise else observation.compute_stds().expand_as(y)

        def observe_plane(phase: tuple) -> Observation:
            plane, mask = y[phase].contiguous(), observation.get_mask()[phase]
            if not mask.any():
                raise InputError(f"every pixel of one plane of the {period}x{period} mosaic is missing")
            op = Identity(plane.shape[2:])
            plane_op = op if mask.all() else op.restrict_measurements(mask)
            return replace(
                observation,
                op=plane_op,
                y=plane,
                noise=noise if pixel_stds is None else Gaussian(to_array(pixel_stds[phase])),
                units=observation.units if observation.has_stated_units else estimate_units(plane_op, plane),
            )

        self.first_phase, *other_phases = get_mosaic_phases(y, period)
        self.image = torch.zeros_like(y)
        for phase in other_phases:
            self.image[phase] = restore(observe_plane(phase))
        self.observation = observe_plane(self.first_phase)

    @classmethod
    def create(cls, observation: Observation, restore: Restore) -> Self | None:
        op = observation.op
        return cls(observation, op.mosaic, restore) if isinstance(op, Identity | Mask) and op.mosaic > 1 else None

    def invert(self, x: Tensor) -> Tensor:
        image = self.image.clone()
        image[self.first_phase] = x
        return image
