"""The Radon transform: parallel-beam computed tomography."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from scipy.fft import next_fast_len
from torch import Tensor

from pnp.arrays.validation import validate_finite_array
from pnp.operators.autodiff import apply_external_map
from pnp.operators.base import Operator, Output, ShapeOrSpace, Values
from priors.errors import InputError
from priors.numerics.devices import supports_cpu_kernels


class Radon(Operator):
    """A `(detectors, views)` sinogram, as scikit-image's `radon(x, angles, circle=False)` returns it.

    The rotation axis passes through the pixel `shape // 2`. Rays are interpolated linearly between pixels
    (Joseph 1982).

    Args:
        shape: the image's `(H, W)`. Lengths are in pixels.
        angles: the angle of each view, in degrees.
        detectors: the number of detectors, each one pixel wide. The default covers the image's diagonal.
        centre: the zero-based detector index of the rotation axis. The default is the middle detector.

    Example:
        >>> pnp.Radon((2, 2), [0])(np.ones((2, 2))).ravel()
        array([2., 2., 0.])
    """

    kind = "ct"
    skips_validation = True
    blind_to_shifts = True

    def __init__(
        self, shape: ShapeOrSpace, angles: Any, detectors: int | None = None, centre: float | None = None
    ) -> None:
        super().__init__(shape)
        self.require_real_2d_space()
        if len(set(self.input_space.spacing)) > 1:
            raise InputError(f"Radon supports only square pixels, not {self.input_space}; resample the image")
        self.angles = np.deg2rad(validate_finite_array(angles, "angles").astype(np.float64).ravel())
        self.detectors = math.ceil(2**0.5 * max(self.shape)) if detectors is None else detectors
        self.centre = float(self.detectors // 2 if centre is None else centre)
        if not 0 <= self.centre < self.detectors:
            raise InputError(f"centre={centre} must be the index of one of the {self.detectors} detectors")
        self.output = Output((self.detectors, len(self.angles)))
        pixel_count = self.shape[0] * self.shape[1]
        # In each view a pixel has two weights, whose squares sum to about 3/4.
        self.gain = (0.75 * len(self.angles) * pixel_count / min(self.detectors * len(self.angles), pixel_count)) ** 0.5
        self._padding = math.ceil(math.hypot(*self.shape) / 2) + 2
        """Virtual detectors on each side, which receive the rays outside the real ones and so avoid bounds checks."""
        cos, sin = np.cos(self.angles), np.sin(self.angles)
        offset = self._padding + self.centre - self.shape[1] // 2 * cos + self.shape[0] // 2 * sin
        self._geometry = np.stack([offset, -sin, cos, 1 / np.maximum(abs(cos), abs(sin))], 1)
        """Per view: the detector coordinate of pixel (0, 0), its row and column increments, the footprint's height."""

    def _generate_footprints(self, like: Tensor) -> Iterator[tuple[int, Tensor, Tensor]]:
        """Yield `(view, detector index per pixel, weight per pixel)`, for both detectors that each pixel reaches."""
        rows, columns = (torch.arange(size, dtype=like.dtype, device=like.device) for size in self.shape)
        for view, (offset, row_step, column_step, height) in enumerate(self._geometry.tolist()):
            positions = (offset + row_step * rows[:, None] + column_step * columns).flatten()
            for detectors in (positions.floor(), positions.floor() + 1):
                yield view, detectors.long(), height * (1 - height * (positions - detectors).abs()).clamp(min=0)

    def forward(self, x: Tensor) -> Tensor:
        return apply_external_map(x, self._project_image, self._backproject_sinogram)

    def adjoint(self, y: Values) -> Values:
        return apply_external_map(y, self._backproject_sinogram, self._project_image)

    def _project_image(self, x: Tensor) -> Tensor:
        planes = x.flatten(0, 1)
        padded = x.new_zeros(len(planes), len(self.angles), self.detectors + 2 * self._padding)
        if supports_cpu_kernels(x):
            from priors.kernels.radon import forward_project

            forward_project(planes.contiguous().numpy(), self._geometry.astype(np.float32), padded.numpy())
        else:
            for view, detectors, weights in self._generate_footprints(x):
                padded[:, view].index_add_(1, detectors, planes.flatten(1) * weights)
        sinograms = padded[..., self._padding : -self._padding].mT
        return sinograms.unflatten(0, x.shape[:2]).clone(memory_format=torch.contiguous_format)

    def _backproject_sinogram(self, y: Tensor) -> Tensor:
        padded = F.pad(y.flatten(0, 1).mT, (self._padding, self._padding)).contiguous()
        x = y.new_zeros(*y.shape[:2], *self.shape)
        planes = x.flatten(0, 1)
        if supports_cpu_kernels(y):
            from priors.kernels.radon import back_project

            back_project(padded.numpy(), self._geometry.astype(np.float32), planes.numpy())
        else:
            for view, detectors, weights in self._generate_footprints(y):
                planes.flatten(1).add_(padded[:, view, detectors] * weights)
        return x

    def guess(self, y: Tensor) -> Tensor:
        """Return the filtered back-projection, with the ramp filter of Kak and Slaney 1988 under a Hann window."""
        length = next_fast_len(2 * self.detectors, real=True)
        lags = np.abs(np.fft.fftfreq(length, 1 / length))
        taps = np.where(lags == 0, 0.25, -(lags % 2) / (np.pi * np.maximum(lags, 1)) ** 2)
        ramp = np.fft.rfft(taps).real * np.cos(np.pi * np.fft.rfftfreq(length)) ** 2
        filtered = torch.fft.irfft(torch.fft.rfft(y.mT, length) * torch.from_numpy(ramp).to(y), length)
        return self.adjoint(filtered[..., : self.detectors].mT * (math.pi / len(self.angles)))
