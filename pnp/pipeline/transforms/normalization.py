"""The affine map from the user's units to those of the priors, in which an image lies near [0, 1]."""

import torch
from torch import Tensor

from pnp.estimation.observation import Observation
from pnp.estimation.units import compute_dc_response
from pnp.pipeline.transforms.base import ProblemTransform
from solvers.fidelity import DataFidelity


class UnitNormalization(ProblemTransform):
    """Solves for (x − black) / span, in float32 on the observation's device."""

    def __init__(self, observation: Observation) -> None:
        self.observation = observation
        self.units = observation.units

    @property
    def lower_bound(self) -> float | None:
        """The normalized value of 0, if the image is non-negative."""
        return -self.units.black / self.units.span if self.observation.nonnegative else None

    def normalize_fidelity(self, fidelity: DataFidelity) -> DataFidelity:
        """Return the fidelity of the normalized measurements, (y − black A1) / span."""
        black, device = self.units.black, self.observation.device
        offset = black * compute_dc_response(self.observation.op, fidelity.y) if black else 0.0
        return fidelity.rescale(offset, self.units.span).map_tensors(
            lambda values: values.to(device, torch.float32 if values.is_floating_point() else values.dtype)
        )

    def invert(self, x: Tensor) -> Tensor:
        return (x.cpu().to(self.observation.y.dtype) * self.units.span).add_(self.units.black)
