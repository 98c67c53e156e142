# ruff: noqa: I001
# lee.py
import pnp
import torch.nn.functional as F


@pnp.register_prior("lee", size=5, gain=1.5)
class Lee(pnp.Prior):
    def __init__(self, size, gain):
        self.size, self.gain = size, gain

    def mean(self, x):
        return F.avg_pool2d(x, self.size, 1, self.size // 2, count_include_pad=False)

    def denoise(self, x, sigma):  # x is a (batch, channel, H, W) tensor near 0..1
        mean = self.mean(x)
        variance = self.mean((x - mean) ** 2) + 1e-12
        return mean + (x - mean) * (1 - self.gain * sigma**2 / variance).clamp(min=0)
