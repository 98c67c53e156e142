import numpy as np
import pytest
import torch
from support import add_noise, compute_psnr

import pnp


class BoxFilter(torch.nn.Module):
    def __init__(self, channel_count):
        super().__init__()
        self.layer = torch.nn.Conv2d(channel_count, channel_count, 3, padding=1, padding_mode="replicate", bias=False)
        self.layer.weight.data = torch.eye(channel_count)[..., None, None].repeat(1, 1, 3, 3) / 9

    def forward(self, x, sigma):
        return self.layer(x)


@pytest.mark.parametrize("channel_count", [1, 3])
def test_fixed_channel_network_denoises_grayscale_and_color(cli, color_photo, channel_count):
    pnp.register_prior("box")(lambda: BoxFilter(channel_count).double())
    for image in (color_photo, color_photo[..., 0]):
        y = add_noise(image, 0.1)
        expected = np.lib.stride_tricks.sliding_window_view(y, (3, 3), (0, 1)).mean((-2, -1))
        assert compute_psnr(pnp.prior("box").denoise(y, 0.1)[1:-1, 1:-1], expected) > 100
