"""The contract of a noise model. Values are in the units of the measurements, a `(batch, channel, ...)` tensor."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
import torch
from torch import Tensor

from priors.errors import InputError
from solvers.fidelity import DataFidelity, GaussianFidelity


class Noise(ABC):
    """The distribution of y given Ax. From `variance` alone, every prior and solver can use it.

    Example:
        >>> class Flicker(pnp.Noise):
        ...     def variance(self, clean):
        ...         return 0.02**2 + (0.1 * clean) ** 2
        >>> pnp.compare(np.tri(16) + 0.1, "denoise", ["tv"], noise=Flicker())["status"].item()
        'ok'
    """

    sigma_interval: tuple[float, float] | None = None
    """The 90% confidence interval of the root-mean-square noise, if the noise network estimated this model."""

    def with_sigma_interval(self, low: float, high: float) -> Self:
        """Return a copy that has this `sigma_interval`. It is no parameter, so the copy equals the original."""
        model = copy(self)
        vars(model)["sigma_interval"] = (float(low), float(high))
        return model

    @property
    def name(self) -> str:
        """The type of noise."""
        return type(self).__name__.lower()

    @abstractmethod
    def variance(self, clean: Tensor) -> Tensor | float:
        """Return the variance of each measurement given its noiseless value, in a shape that broadcasts against it."""

    def draw(self, clean: Tensor, rng: np.random.Generator) -> Tensor:
        """Return noisy measurements, given the noiseless ones. By default the noise is independent and Gaussian."""
        return clean + self.variance(clean) ** 0.5 * draw_standard_normal(clean, rng)

    def build_fidelity(self, y: Tensor, sigma: float, weights: Tensor | None) -> DataFidelity:
        """Return the data fidelity of `y`. By default it is weighted least squares.

        Args:
            y: the measurements.
            sigma: the root-mean-square standard deviation of their noise.
            weights: their inverse variances times sigma², or `None` if those are uniform.
        """
        return GaussianFidelity(y, sigma, weights)

    def __str__(self) -> str:
        return self.name


class VarianceStabilizer(Protocol):
    """An increasing function of each measurement, after which the noise no longer depends on the signal."""

    @property
    def noise(self) -> Noise:
        """The noise after the transform."""

    def forward(self, y: Tensor) -> Tensor: ...

    def inverse(self, mean: Tensor) -> Tensor:
        """Return the noiseless value whose noisy measurements have this mean after `forward`."""


@runtime_checkable
class SupportsStabilization(Protocol):
    """A model that provides its own stabilizer. For any other, one is integrated from `variance`."""

    def curve(self, y: Tensor) -> VarianceStabilizer:
        """Return the variance-stabilizing transform for data in the range of `y`."""


@runtime_checkable
class Biased(SupportsStabilization, Protocol):
    """A model under which the mean of y is not A x. The inverse of its stabilizer removes the bias."""

    def compute_mean(self, clean: Tensor) -> Tensor:
        """Return the mean of each measurement given its noiseless value."""

    def invert_mean(self, mean: Tensor) -> Tensor:
        """Return the noiseless value whose measurements have this mean."""


@runtime_checkable
class SpatiallyCorrelated(Protocol):
    def density(self, frequency: float, channels: int) -> np.ndarray:
        """Return the power spectral density at `frequency`, in cycles per pixel, as a covariance between channels."""


@runtime_checkable
class SupportsFit(Protocol):
    """A user's model that estimates its own parameters."""

    def fit(self, y: Tensor) -> Noise:
        """Return the model fitted to the measurements `y`."""


def draw_standard_normal(like: Tensor, rng: np.random.Generator) -> Tensor:
    """Return white noise of unit variance, shaped as `like`."""
    return torch.from_numpy(rng.standard_normal(like.shape, np.float32)).to(like)


def compute_noise_std(noise: Noise, clean: Tensor) -> Tensor:
    """Return the standard deviations, with as many axes as `clean`. An axis along which they are equal has length 1."""
    variance = torch.as_tensor(noise.variance(clean), dtype=clean.dtype, device=clean.device)
    if not (variance >= 0).all():
        raise InputError(f"noise {noise.name} gives a negative or undefined variance for these measurements")
    return variance.sqrt().reshape(*[1] * (clean.ndim - variance.ndim), *variance.shape)


def validate_noise_parameter(name: str, value: Any, above_zero: bool = False, maximum: float = np.inf) -> None:
    """Raise InputError unless `value`, a number or an array, is finite, non-negative and at most `maximum`."""
    array = np.asarray(value)
    is_numeric = array.dtype.kind in "uif" and array.size and np.isfinite(array).all()
    if is_numeric and (array.min() > 0 if above_zero else array.min() >= 0) and array.max() <= maximum:
        return
    limits = ("above 0" if above_zero else "0 or more") + (f" and at most {maximum:g}" if maximum < np.inf else "")
    raise InputError(f"{name} must be {limits}, not {repr(value) if array.size <= 3 else 'this array'}")


def validate_scalar_parameter(name: str, value: Any, above_zero: bool = False) -> None:
    """Raise InputError unless `value` is one finite, non-negative number."""
    validate_noise_parameter(name, value, above_zero)
    if np.ndim(value):
        raise InputError(f"{name} must be one number under this noise model, not an array of shape {np.shape(value)}")


def compute_noise_mean(noise: Noise, clean: Tensor) -> Tensor:
    """Return the mean of the measurements whose noiseless values are `clean`."""
    return noise.compute_mean(clean) if isinstance(noise, Biased) else clean


def broadcast_parameter(values: Any, like: Tensor) -> Tensor:
    """Return a scalar, one value per channel, or an array shaped as the user's y, so that it broadcasts with `like`."""
    array = torch.tensor(np.array(values, float)).to(like)
    channels, *layout = like.shape[1:]
    if array.ndim == 0:
        return array
    if array.shape == (channels,):
        return array.view(1, -1, *[1] * len(layout))
    planes = array.movedim(-1, 0) if channels > 1 and array.shape[-1] == channels else array[None]
    if planes.ndim == len(layout) and layout[-1] == 2:  # the two parts of a complex measurement share a value
        planes = planes[..., None].expand(*planes.shape, 2)
    if list(planes.shape[1:]) != layout:
        raise InputError(
            f"the noise has settings of shape {tuple(array.shape)}; give one number, one for each of the {channels} "
            "channel(s), or one for each measurement"
        )
    return planes[None]


def format_values(values: Any) -> str:
    """Return a short text for a parameter: its values if there are up to three, and else their range."""
    array = np.ravel(values)
    if len(array) > 3:
        return f"{array.min():.3g} to {array.max():.3g}"
    return ", ".join(f"{value:.3g}" for value in array)
