"""A preconditioner for a periodic convolution that is restricted to the unmeasured frame around an image.

The frame is the union of one band per axis. Along a band the convolution is still periodic, so an FFT leaves one small
Toeplitz system across the band for each frequency. The sum of the bands' inverses is an additive Schwarz method.
"""

import math

import torch
from torch import Tensor

DIAGONAL_JITTER = 2e-6
"""Added to eigenvalues in [0, 1], so that they stay positive under float32 rounding."""


def count_frame_entries(domain: tuple[int, ...], shape: tuple[int, ...]) -> int:
    """Return the approximate number of real values that a `FramePreconditioner` stores per channel."""
    return sum((total - size) ** 2 * math.prod(domain) // total for total, size in zip(domain, shape, strict=True))


class FramePreconditioner:
    """An approximate inverse of a periodic convolution on the frame.

    Args:
        impulse_response: that of the convolution, of shape `(channel, *domain)`.
        origin: the index of the image's first sample in the domain.
        shape: the shape of the image.
    """

    def __init__(self, impulse_response: Tensor, origin: tuple[int, ...], shape: tuple[int, ...]) -> None:
        self.bands = {
            axis: _BandInverse(impulse_response.movedim(axis + 1, 1), start, size)
            for axis, (start, size) in enumerate(zip(origin, shape, strict=True))
            if impulse_response.shape[axis + 1] > size
        }

    def __call__(self, values: Tensor) -> Tensor:
        result = torch.zeros_like(values)
        for axis, band in self.bands.items():
            band.add_solution(values.movedim(axis + 2, 2), result.movedim(axis + 2, 2))
        return result


class _BandInverse:
    """The inverse on the band of the first spatial axis that lies outside the `size` indices from `start`."""

    def __init__(self, impulse_response: Tensor, start: int, size: int) -> None:
        total = impulse_response.shape[1]
        offsets = torch.arange(total - size, device=impulse_response.device)
        self.indices = (start + size + offsets) % total
        self.periodic_axes = tuple(range(2 - impulse_response.ndim, 0))
        systems = self._apply_fft(impulse_response).movedim(1, -1)[..., (offsets[:, None] - offsets) % total]
        systems.diagonal(0, -2, -1).add_(DIAGONAL_JITTER)
        inverses = torch.cholesky_inverse(torch.linalg.cholesky_ex(systems).L)
        self.inverses = inverses.movedim((-2, -1), (1, 2)).contiguous()

    def _apply_fft(self, values: Tensor) -> Tensor:
        return torch.fft.rfftn(values, dim=self.periodic_axes) if self.periodic_axes else values

    def add_solution(self, values: Tensor, result: Tensor) -> None:
        """Add the solution for the right-hand side `values` to `result`. Both are `(batch, channel, *domain)`."""
        spectrum = self._apply_fft(values[:, :, self.indices])
        # Broadcast and sum: torch's batched product of small complex matrices is ten times slower on a CPU.
        solution = (self.inverses * spectrum[:, :, None]).sum(3)
        if self.periodic_axes:
            solution = torch.fft.irfftn(solution, values.shape[3:], self.periodic_axes)
        result[:, :, self.indices] += solution
