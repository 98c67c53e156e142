"""Optional capabilities of an operator. Behavior follows from these protocols, never from `Operator.kind`.

Those that solvers use are in solvers/operator.py: a spectrum, a preconditioner, known pixels, and a measurement mask.
`ImageDomainOperator`, `ConvolutionOperator` and `Tileable` describe real 2-D images; `validate_operator` hides them for
any other `Space`.
"""

from typing import Any, Protocol, runtime_checkable

import numpy as np
from torch import Tensor

from pnp.operators.base import Operator
from priors.numerics.tiles import Window


@runtime_checkable
class ImageDomainOperator(Protocol):
    """Its measurements form an image, from which the noise can be estimated directly."""

    mosaic: int
    """The period of the color filter array: measurements this many pixels apart have the same color."""


@runtime_checkable
class ConvolutionOperator(ImageDomainOperator, Protocol):
    """A convolution. At the zeros of the kernel's spectrum, the measurements contain only noise."""

    @property
    def kernel(self) -> np.ndarray:
        """The `(h, w)` or `(h, w, 3)` kernel, normalized to sum 1."""


@runtime_checkable
class SupportsInitialEstimate(Protocol):
    def guess(self, y: Tensor) -> Tensor:
        """Return a fast, smooth initial estimate on the operator's domain."""


@runtime_checkable
class Tileable(Protocol):
    """Each measurement depends only on nearby pixels, so a large image can be solved tile by tile."""

    reach: int | None
    """The halo, in pixels, that a tile needs beyond its edge. `None` if this instance cannot be tiled."""
    period: int
    """Tiles start at multiples of this number of pixels."""

    def tile(self, y: Tensor, window: Window) -> tuple[Operator, Tensor]:
        """Return the operator and the measurements for the part of the image in `window`."""


@runtime_checkable
class SupportsRestriction(Protocol):
    def restrict_measurements(self, keep: Tensor) -> Operator:
        """Return the operator that measures only where the mask `keep` is true, with the same other capabilities."""


@runtime_checkable
class GroupedMeasurements(Protocol):
    def groups(self) -> np.ndarray:
        """Return an integer label per measurement. Equal labels are held out together, and negative ones never."""


@runtime_checkable
class OrderedAcquisition(Protocol):
    def get_acquisition_order(self) -> np.ndarray:
        """Return each measurement's index in an acquisition that may be truncated, if it differs from that in `y`."""


@runtime_checkable
class SupportsPreprocessing(Protocol):
    def preprocess_measurements(self, y: Any) -> Any:
        """Return the user's `y` corrected to fit the forward model, or raise InputError if no image explains it."""


def get_tile_reach(op: Operator) -> int | None:
    """Return the halo of a tile in pixels, or None if the image cannot be tiled."""
    return op.reach if isinstance(op, Tileable) else None
