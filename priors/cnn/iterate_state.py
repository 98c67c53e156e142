"""The solver state on which the iterate-trained network is conditioned."""

from dataclasses import dataclass

import torch
from torch import Tensor

STATE_PLANE_COUNT = 4
"""The number of conditioning planes for each image channel."""


@dataclass
class IterateState:
    """The denoiser's input and output in the previous iteration, and what is known of the measurements."""

    noise_std: float | None
    """Of the measurements, in the units of the image. `None` means that it equals sigma, as in denoising."""
    known: Tensor | None = None
    """The mask of the directly measured pixels."""
    previous: tuple[Tensor, Tensor] | None = None
    current: tuple[Tensor, Tensor] | None = None
    """Becomes `previous` in `advance`, so that the denoiser is a fixed function within an iteration."""

    def get_conditions(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the previous input, the previous output and the mask plane, as `compute_state_planes` takes them.

        `x` stands in for the first two if no image of its shape was denoised in the previous iteration.
        """
        has_previous = self.previous is not None and self.previous[0].shape == x.shape
        previous_input, previous_output = self.previous if self.previous and has_previous else (x, x)
        mask_plane = x.new_zeros(1, 1, 1, 1) if self.known is None else (self.known.to(x) - 0.5).expand_as(x)
        return previous_input, previous_output, mask_plane

    def compute_planes(self, x: Tensor, sigma: Tensor) -> Tensor:
        """Return the conditioning planes of the whole of `x`."""
        return compute_state_planes(x, sigma, *self.get_conditions(x), self.noise_std)

    def record_iteration(self, x: Tensor, denoised: Tensor) -> None:
        self.current = (x, denoised)

    def advance(self) -> None:
        self.previous = self.current


def compute_state_planes(
    x: Tensor,
    sigma: Tensor,
    previous_input: Tensor,
    previous_output: Tensor,
    mask_plane: Tensor,
    noise_std: float | None,
) -> Tensor:
    """Return `(batch, STATE_PLANE_COUNT * channels, H, W)` conditioning planes. For each channel they are:

    1. c((x − previous_output) / sigma): what the solver added to the previous output.
    2. c((previous_input − previous_output) / sigma): what the denoiser removed in the previous iteration.
    3. `mask_plane`: ½ at measured pixels and −½ at missing ones, or 0 if the operator does not sample pixels.
    4. 2 √min(noise_std / sigma, 1): the reliability of the measurements, scaled to the range of the other planes.

    c(r) = r / √(1 + |r|) is linear below 1 and a square root above, because r reaches 100 at edges.
    """
    added = _compress_ratio((x - previous_output) / sigma)
    removed = _compress_ratio((previous_input - previous_output) / sigma)
    # The root of noise_std is taken outside autograd, where its derivative at 0 would be infinite.
    root_ratio = torch.ones_like(sigma) if noise_std is None else (noise_std**0.5 * sigma.rsqrt()).clamp(max=1)
    return torch.stack(torch.broadcast_tensors(added, removed, mask_plane, 2 * root_ratio), 2).flatten(1, 2)


def _compress_ratio(ratio: Tensor) -> Tensor:
    return ratio * ratio.abs().add_(1).rsqrt_()
