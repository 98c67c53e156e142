"""The contract of a change of variables that `restore` applies before the solve, and inverts after it."""

from abc import ABC, abstractmethod
from typing import Protocol, Self

from torch import Tensor

from pnp.estimation.observation import Observation


class Restore(Protocol):
    def __call__(self, observation: Observation, on_domain: bool = False) -> Tensor:
        """Return the image of an auxiliary problem by the same method. With `on_domain` it includes the margin."""


class ProblemTransform(ABC):
    """A map from one inverse problem to a simpler one."""

    @abstractmethod
    def invert(self, x: Tensor) -> Tensor:
        """Return the image of the original problem, given the image `x` of the transformed one."""


class WhiteningTransform(ProblemTransform):
    """A transform that brings the noise closer to white Gaussian noise."""

    observation: Observation
    """The transformed problem."""

    @classmethod
    @abstractmethod
    def create(cls, observation: Observation, restore: Restore) -> Self | None:
        """Return the transform of `observation`, or `None` if it does not apply."""


class MeasurementTransform(WhiteningTransform):
    """A whitening transform that changes the measurements or their noise model, but not the image."""

    def __init__(self, observation: Observation) -> None:
        self.observation = observation

    def invert(self, x: Tensor) -> Tensor:
        return x


class SourceSeparation(WhiteningTransform):
    """Solves y − As = A(x − s), for an estimate s of the bright sources on the operator's domain."""

    def __init__(self, observation: Observation, sources: Tensor) -> None:
        self.observation = observation
        self.sources = sources

    def invert(self, x: Tensor) -> Tensor:
        return x + (self.sources if x.shape == self.sources.shape else self.observation.op.crop(self.sources))
