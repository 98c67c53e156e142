"""Transforms that replace spatially correlated noise by white noise."""

from dataclasses import replace
from typing import Self

from torch import Tensor

from pnp.estimation.observation import Observation
from pnp.noise.base import SpatiallyCorrelated
from pnp.noise.gaussian import Gaussian
from pnp.operators import Identity
from pnp.operators.abilities import ConvolutionOperator, ImageDomainOperator
from pnp.operators.restriction import get_base_operator
from pnp.pipeline.transforms.base import MeasurementTransform, Restore, WhiteningTransform
from pnp.pipeline.transforms.channel_whitening import with_channel_covariance
from pnp.pipeline.transforms.pyramid import PyramidLevel, build_pyramid, merge_pyramid

DEBLURRING_FREQUENCY = 0.18
"""The frequency, in cycles per pixel, at which the noise matters most to deblurring."""


class PyramidDecomposition(WhiteningTransform):
    """For denoising: the problem becomes the finest level of a pyramid, whose coarser levels are restored here."""

    def __init__(self, observation: Observation, noise: SpatiallyCorrelated, restore: Restore) -> None:
        def observe_level(level: PyramidLevel) -> Observation:
            sharpened = replace(observation, op=Identity(level.y.shape[2:]), y=level.y, nonnegative=False)
            return with_channel_covariance(sharpened, level.covariance)

        self.levels = build_pyramid(observation.y, noise)
        self.coarser_images = [restore(observe_level(level)) for level in self.levels[1:]]
        self.observation = observe_level(self.levels[0])

    @classmethod
    def create(cls, observation: Observation, restore: Restore) -> Self | None:
        if isinstance(observation.noise, SpatiallyCorrelated) and isinstance(observation.op, Identity):
            return cls(observation, observation.noise, restore)
        return None

    def invert(self, x: Tensor) -> Tensor:
        return merge_pyramid(self.levels, [x, *self.coarser_images])


class WhiteNoiseApproximation(MeasurementTransform):
    """For other operators whose measurements are an image.

    Under a blur, a mosaic or a mask, the noise counts as white, with its power at `DEBLURRING_FREQUENCY`. A downsampled
    image is denoised first, and then counts as exact.
    """

    @classmethod
    def create(cls, observation: Observation, restore: Restore) -> Self | None:
        noise, base_op = observation.noise, get_base_operator(observation.op)
        if not (isinstance(noise, SpatiallyCorrelated) and isinstance(base_op, ImageDomainOperator)):
            return None
        if isinstance(base_op, ConvolutionOperator) or base_op.mosaic > 1 or base_op is not observation.op:
            covariance = noise.density(DEBLURRING_FREQUENCY, observation.y.shape[1])
            return cls(with_channel_covariance(observation, covariance))
        pyramid = PyramidDecomposition(observation, noise, restore)
        return cls(replace(observation, y=pyramid.invert(restore(pyramid.observation)), noise=Gaussian(0.0)))
