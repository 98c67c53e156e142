"""Operators as users write them, and built-in operators on spaces other than real 2-D images."""

import numpy as np
import torch
import torch.nn.functional as F
from scipy.sparse.linalg import aslinearoperator
from support import draw_uniform

import pnp

SHAPE = (48, 48)
_FREQUENCY = np.hypot(*np.meshgrid(np.fft.fftfreq(48), np.fft.fftfreq(48)))
FOURIER_MASK = draw_uniform(*SHAPE) < (0.1 / (_FREQUENCY + 1e-9)) ** 1.2

SIGNAL = pnp.Space((11,))
VOLUME = pnp.Space((3, 4, 5), spacing=(2, 1, 1))
COMPLEX_IMAGE = pnp.Space((4, 5), dtype=complex)
COMPLEX_VOLUME = pnp.Space((3, 3, 4), dtype=complex)
SPACES = {"signal": SIGNAL, "volume": VOLUME, "complex": COMPLEX_IMAGE, "complex_volume": COMPLEX_VOLUME}


class UserFourier(pnp.Operator):
    def forward(self, x):
        return torch.fft.fft2(x, norm="ortho")[..., torch.from_numpy(FOURIER_MASK)]


class UserFourierWithAdjoint(UserFourier):
    def adjoint(self, y):
        spectrum = y.new_zeros(*y.shape[:2], *SHAPE)
        spectrum[..., torch.from_numpy(FOURIER_MASK)] = y
        return torch.fft.ifft2(spectrum, norm="ortho")


class UnnormalizedFourier(pnp.Operator):
    def forward(self, x):
        return torch.fft.fft2(x)[..., torch.from_numpy(FOURIER_MASK)]


class TwoCoilFourier(UserFourier):
    def forward(self, x):
        ramp = torch.linspace(0, 1, SHAPE[1])
        return super().forward(x * torch.stack([ramp, 1 - ramp])[:, None])


class FlatSampling(pnp.Operator):
    def forward(self, x):
        return x.flatten(1)[:, torch.from_numpy(draw_uniform(48 * 48) < 0.5)]


class InPlaceFloat32(pnp.Operator):
    def forward(self, x):
        x = x.clone()
        x[..., ::3, :] *= 0
        return F.conv2d(x, torch.ones(1, 1, 1, 1))


class CumulativeSum(pnp.Operator):
    """Defined on any space, with real measurements of a real image."""

    def forward(self, x):
        return x.cumsum(-1)[..., ::2] / 2


class Modulation(pnp.Operator):
    """Multiplies by `weights`, of shape `(output channels, *shape)`."""

    def __init__(self, space, weights):
        super().__init__(space)
        self.weights = weights

    def forward(self, x):
        return x * self.weights.to(x.dtype.to_complex() if self.weights.is_complex() else x.dtype)


def draw_complex(*shape, seed=0):
    return draw_uniform(*shape, seed=seed) + 1j * draw_uniform(*shape, seed=seed + 100)


def draw_array(space, *channel_axis, seed=0):
    return (draw_complex if space.is_complex else draw_uniform)(*space.shape, *channel_axis, seed=seed)


def draw_batch(op, channels=1, batch=1, seed=0):
    """Return a float64 or complex128 tensor that `op.forward` accepts."""
    draw = draw_complex if op.takes_complex_tensors else draw_uniform
    return torch.from_numpy(draw(batch, op.channels or channels, *op.domain, seed=seed))


def build_coil_operator(space, coil_count=2):
    return Modulation(space, torch.from_numpy(draw_complex(coil_count, *space.shape)))


SPACE_OPERATORS = {
    "user": CumulativeSum,
    "coils": build_coil_operator,
    "identity": pnp.Identity,
    "mask": lambda space: pnp.Mask(draw_uniform(*space.shape) < 0.6, space=space),
    "blur": lambda space: pnp.Blur(space, draw_uniform(*(2, 3, 2)[: space.ndim])),
    "blur_periodic": lambda space: pnp.Blur(space, draw_uniform(*(2, 3, 2)[: space.ndim]), "periodic"),
    "matrix": lambda space: pnp.Matrix(draw_uniform(8, np.prod(space.shape)) - 0.5, space, order="F"),
    "implicit": lambda space: pnp.Matrix(aslinearoperator(draw_uniform(4, np.prod(space.shape)) - 0.5), space),
    "fourier": lambda space: pnp.Fourier(draw_uniform(*space.shape) < 0.6, space=space),
}
"""Functions from a `pnp.Space` to an operator."""
