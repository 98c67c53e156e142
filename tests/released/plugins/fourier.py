# ruff: noqa: I001
import numpy as np
import pnp
import skimage.data
import torch

keep = torch.from_numpy(np.random.default_rng(0).random((64, 64)) < 0.3)
keep[:8, :8] = keep[:8, -8:] = True  # the low frequencies


class Fourier(pnp.Operator):
    def forward(self, x):  # x is a (batch, channel, H, W) tensor
        return torch.fft.fft2(x, norm="ortho")[..., keep]


op = Fourier((64, 64))
y = op(skimage.data.camera()[100:164, 200:264] / 255)
zero_filled = op.adjoint(y)
restored = pnp.restore(y, op, "tv").image
