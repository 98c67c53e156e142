"""Separable periodic wavelet transforms in N dimensions: the orthogonal transform and the undecimated frame."""

from collections.abc import Callable, Sequence
from functools import reduce

import pywt
import torch
from torch import Tensor

from priors.numerics.spectral import Spectrum
from priors.numerics.tiles import Window


class _WaveletTransform:
    """A tight frame, DᵀD = I, built from one periodic two-channel filter bank on the last `spatial_dims` axes."""

    spectrum = Spectrum("any", 1.0)

    def __init__(self, wavelet: str, levels: int, spatial_dims: int, gain: float) -> None:
        lowpass, highpass = pywt.Wavelet(wavelet).filter_bank[:2]
        self.taps = [
            (index - len(lowpass) // 2, gain * low_tap, gain * high_tap)
            for index, (low_tap, high_tap) in enumerate(zip(lowpass, highpass, strict=True))
        ]
        self.levels = levels
        self.axes = range(-1, -1 - spatial_dims, -1)

    def _analyze_axis(self, x: Tensor, axis: int, dilation: int = 1) -> tuple[Tensor, Tensor]:
        """Return the undecimated lowpass and highpass responses along `axis`."""
        terms = ((_roll_axis(x, shift * dilation, axis), low_tap, high_tap) for shift, low_tap, high_tap in self.taps)
        shifted, low_tap, high_tap = next(terms)
        low = low_tap * shifted
        high = high_tap * shifted
        for shifted, low_tap, high_tap in terms:
            low.add_(shifted, alpha=low_tap)
            high.add_(shifted, alpha=high_tap)
        return low, high

    def _synthesize_axis(self, low: Tensor, high: Tensor, axis: int, dilation: int = 1) -> Tensor:
        """Return the adjoint of `_analyze_axis`."""
        terms = (
            _roll_axis((low_tap * low).add_(high, alpha=high_tap), -shift * dilation, axis)
            for shift, low_tap, high_tap in self.taps
        )
        return reduce(Tensor.add_, terms)


def _roll_axis(x: Tensor, shift: int, axis: int) -> Tensor:
    return x.roll(shift, axis) if shift else x


class OrthogonalWaveletTransform(_WaveletTransform):
    """Coefficients in Mallat's layout. The last sample of an odd length passes unchanged into the lowpass band."""

    def __init__(self, wavelet: str, levels: int, spatial_dims: int = 2) -> None:
        super().__init__(wavelet, levels, spatial_dims, gain=1.0)

    def _get_approximation(self, coefficients: Tensor, level: int) -> Tensor:
        """Return a view of the block of `coefficients` that holds the approximation after `level` levels."""
        sizes = coefficients.shape[-len(self.axes) :]
        window: Window = tuple(slice(-(-size >> level)) for size in sizes)
        return coefficients[..., *window]

    def forward(self, x: Tensor) -> Tensor:
        """Return the coefficients, in the shape of `x`."""
        w = x.clone()
        for level in range(self.levels):
            for axis in self.axes:
                block = self._get_approximation(w, level).movedim(axis, -1)
                even_length = block.shape[-1] // 2 * 2
                low, high = self._analyze_axis(block[..., :even_length], -1)
                block[:] = torch.cat([low[..., ::2], block[..., even_length:], high[..., ::2]], -1)
        return w

    def adjoint(self, w: Tensor) -> Tensor:
        """Return the image that has the coefficients `w`."""
        x = w.clone()
        for level in reversed(range(self.levels)):
            for axis in reversed(self.axes):
                block = self._get_approximation(x, level).movedim(axis, -1)
                half_length, remainder = divmod(block.shape[-1], 2)
                low, unpaired, high = block.split([half_length, remainder, half_length], -1)
                low, high = (torch.stack([band, torch.zeros_like(band)], -1).flatten(-2) for band in (low, high))
                block[:] = torch.cat([self._synthesize_axis(low, high, -1), unpaired], -1)
        return x

    def compute_gains(self, like: Tensor, p: float, decay: float) -> Tensor:
        """Return the penalty gain of each coefficient: `decay ** level` for details, 0 for the approximation."""
        gains = like.new_ones(like.shape[-len(self.axes) :])
        for level in range(self.levels + 1):
            self._get_approximation(gains, level).fill_(decay**level * (level < self.levels))
        return gains


class UndecimatedWaveletTransform(_WaveletTransform):
    """Coefficients of shape `(batch, channels, bands, *spatial)`.

    Each level has 2ᴺ − 1 detail bands for N spatial axes. The finest level is first, and the approximation is last.
    """

    def __init__(self, wavelet: str, levels: int, spatial_dims: int = 2) -> None:
        super().__init__(wavelet, levels, spatial_dims, gain=0.5**0.5)
        self.details_per_level = 2**spatial_dims - 1

    def _analyze_level(self, x: Tensor, level: int) -> list[Tensor]:
        """Return the approximation, then the detail bands."""
        bands = [x]
        for axis in self.axes:
            bands = [half for band in bands for half in self._analyze_axis(band, axis, 2**level)]
        return bands

    def _synthesize_level(self, bands: Sequence[Tensor], level: int) -> Tensor:
        """Return the adjoint of `_analyze_level`."""
        for axis in reversed(self.axes):
            pairs = zip(bands[::2], bands[1::2], strict=True)
            bands = [self._synthesize_axis(low, high, axis, 2**level) for low, high in pairs]
        return bands[0]

    def forward(self, x: Tensor) -> Tensor:
        """Return the coefficients of `x`."""
        bands: list[Tensor] = []
        for level in range(self.levels):
            x, *details = self._analyze_level(x, level)
            bands += details
        return torch.stack([*bands, x], 2)

    def adjoint(self, w: Tensor) -> Tensor:
        """Return Dᵀ w, which inverts `forward`."""
        *details, x = w.unbind(2)
        for level in reversed(range(self.levels)):
            start = level * self.details_per_level
            x = self._synthesize_level([x, *details[start : start + self.details_per_level]], level)
        return x

    def map_details(self, x: Tensor, function: Callable[[Tensor, int], Tensor], level: int = 0) -> Tensor:
        """Return `adjoint(forward(x))` with each detail band replaced by `function(band, level)`.

        This avoids the stacked coefficient tensor and its temporaries.
        """
        if level == self.levels:
            return x
        approximation, *details = self._analyze_level(x, level)
        details = [function(band, level) for band in details]
        return self._synthesize_level([self.map_details(approximation, function, level + 1), *details], level)

    def compute_gains(self, like: Tensor, p: float, decay: float) -> Tensor:
        """Return the penalty gain of each band, such that the penalty is the mean over all orthogonal shifts."""
        # Against the orthogonal transform, each level has 2ᴺ times as many coefficients, each √2ᴺ times smaller.
        exponent = (p - 2) * len(self.axes) / 2
        gains = [2 ** (exponent * (level + 1)) * decay**level for level in range(self.levels)]
        per_band = [gain for gain in gains for _ in range(self.details_per_level)]
        return like.new_tensor([*per_band, 0.0]).view(-1, *[1] * len(self.axes))
