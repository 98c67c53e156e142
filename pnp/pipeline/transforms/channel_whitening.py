"""A linear mix of the three color channels after which their noise is independent and of one variance."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from pnp.estimation.observation import Observation
from pnp.estimation.units import compute_dc_response, estimate_mean_intensity
from pnp.noise.base import Noise
from pnp.noise.gaussian import Gaussian
from pnp.pipeline.fidelity import is_uniform
from pnp.pipeline.transforms.base import Restore, WhiteningTransform
from solvers.operator import get_measurement_mask

MIN_STD_RATIO = 0.1
"""The minimum noise of a principal axis relative to the noisiest, which bounds the amplification of each axis."""


@dataclass(frozen=True, eq=False)
class ChannelCorrelatedNoise(Noise):
    """Spatially white Gaussian noise with a 3x3 `covariance` between the channels."""

    covariance: np.ndarray

    def variance(self, clean: Tensor) -> Tensor:
        return _align_with_channels(clean.new_tensor(self.covariance.diagonal().tolist()), clean)


def with_channel_covariance(observation: Observation, covariance: np.ndarray) -> Observation:
    """Return `observation` with white noise of this covariance or, if that cannot be whitened, of its maximum."""
    if len(covariance) == 3 and _commutes_with_channel_mixing(observation):
        return replace(observation, noise=ChannelCorrelatedNoise(covariance))
    return replace(observation, noise=Gaussian(float(np.linalg.eigvalsh(covariance)[-1]) ** 0.5))


class ChannelWhitening(WhiteningTransform):
    """Solves M y = A M x + white noise, with M = c R Σ^(−1/2) for the channel covariance Σ.

    The rotation R maps gray to gray, where priors expect most of an image's variance, and c restores its contrast.
    """

    def __init__(self, observation: Observation, covariance: np.ndarray) -> None:
        op, y = observation.op, observation.y
        variances, axes = np.linalg.eigh(covariance)
        relative_stds = np.sqrt((variances / (variances[-1] or 1)).clip(MIN_STD_RATIO**2))
        whitening = axes / relative_stds @ axes.T
        gray = np.full(3, 3**-0.5)
        matrix = _compute_rotation(whitening @ gray, gray) @ whitening

        dc_response = compute_dc_response(op, y)
        self.means = y.new_tensor([estimate_mean_intensity(op, channel) for channel in y.split(1, 1)])
        centered = y - _align_with_channels(self.means, y) * dc_response
        mixed = mix_channels(matrix, centered)
        # Gray keeps its contrast, unless the image as a whole would then lose contrast.
        scale = max(1 / np.linalg.norm(matrix @ gray), float(centered.norm() / mixed.norm().clamp(min=1e-30)))
        self.inverse_matrix = np.linalg.inv(scale * matrix)
        mixed = mixed.mul_(scale).add_(self.means.mean() * dc_response)
        noise = Gaussian(float(scale * variances[-1] ** 0.5))
        self.observation = replace(observation, y=mixed, noise=noise, nonnegative=False)

    @classmethod
    def create(cls, observation: Observation, restore: Restore) -> Self | None:
        if isinstance(observation.noise, ChannelCorrelatedNoise):
            return cls(observation, observation.noise.covariance)
        if observation.depends_on_signal or not _commutes_with_channel_mixing(observation):
            return None
        stds = observation.compute_stds()
        if stds.shape != (1, 3, *[1] * (stds.ndim - 2)) or is_uniform(stds):
            return None
        return cls(observation, np.diag(stds.flatten().double().square().numpy(force=True)))

    def invert(self, x: Tensor) -> Tensor:
        return mix_channels(self.inverse_matrix, x - self.means.mean()).add_(_align_with_channels(self.means, x))


def mix_channels(matrix: np.ndarray, values: Tensor) -> Tensor:
    """Return `values` with `matrix` applied along the channel axis."""
    return torch.einsum("oc,bc...->bo...", torch.from_numpy(matrix).to(values), values).contiguous()


def _commutes_with_channel_mixing(observation: Observation) -> bool:
    """Return True if every channel is measured identically. Saturation applies to the unmixed channels."""
    mask = get_measurement_mask(observation.op).value
    has_shared_mask = mask.ndim < observation.y.ndim or mask.shape[1] == 1
    return (
        not observation.op.channels
        and has_shared_mask
        and observation.saturation_level is None
        and observation.model_error_std is None
    )


def _align_with_channels(values: Tensor, like: Tensor) -> Tensor:
    return values.view(1, -1, *[1] * (like.ndim - 2))


def _compute_rotation(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return the smallest rotation that aligns `source` with the unit vector `target`, by Rodrigues' formula."""
    source = source / np.linalg.norm(source)
    generator = np.outer(target, source) - np.outer(source, target)
    return np.eye(3) + generator + generator @ generator / (1 + source @ target)
