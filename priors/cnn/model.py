"""A U-Net that predicts the noise in a grayscale or color image, given its sigma at each pixel and channel.

All convolutions run at half resolution or below, where a multiplication gains the most PSNR. The forward pass never
synchronizes with the host, so a CUDA graph can capture it.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from priors.adapters.color import get_opponent_basis
from priors.cnn.iterate_state import STATE_PLANE_COUNT
from priors.numerics.devices import CachedBuffer

LUMA_DETAIL_STD, CHROMA_DETAIL_STD, LOWPASS_STD = 0.05, 0.015, 0.25
"""Standard deviations in photographs, which scale each input feature to about unit variance at every sigma."""
_DETAIL_STDS = CachedBuffer(
    torch.tensor([LUMA_DETAIL_STD, CHROMA_DETAIL_STD, CHROMA_DETAIL_STD], dtype=torch.float64)[:, None, None]
)
LAYER_NORM_EPSILON = 1e-5
"""The epsilon of layer normalization. It is torch's default, with which all weights were trained."""


class Conv(nn.Module):
    """A convolution whose weight is stored as a matrix, which Muon requires, in channels-last order."""

    def __init__(self, in_channels: int, out_channels: int, size: int = 3, stride: int = 1, gain: float = 1.0) -> None:
        super().__init__()
        self.size = size
        self.stride = stride
        weight = torch.randn(out_channels, size * size * in_channels)
        self.weight = nn.Parameter(weight * gain / (size * in_channels**0.5))

    @property
    def kernel(self) -> Tensor:
        """The weight, of shape `(out_channels, in_channels, size, size)`."""
        return self.weight.view(len(self.weight), self.size, self.size, -1).permute(0, 3, 1, 2)

    def forward(self, x: Tensor, addend: Tensor | None = None) -> Tensor:
        """Return the convolution of `x` plus `addend`, which has four axes and broadcasts against the result."""
        bias = addend.flatten() if addend is not None and addend.numel() == len(self.weight) else None
        output = F.conv2d(x, self.kernel.to(x.dtype), bias, stride=self.stride, padding=(self.size - 1) // 2)
        return output.add_(addend) if addend is not None and bias is None else output


class ChannelLayerNorm(nn.Module):
    """Layer normalization over the channels of each pixel, without affine parameters."""

    def forward(self, x: Tensor) -> Tensor:
        return F.layer_norm(x.permute(0, 2, 3, 1), x.shape[1:2], eps=LAYER_NORM_EPSILON).permute(0, 3, 1, 2)


class Block(nn.Module):
    """A residual block with NAFNet's multiplicative gate (Chen et al. 2022), and a bias that depends on sigma.

    The gate has no region of zero gradient. With ReLUs, whole stages become inactive under Muon.
    """

    def __init__(self, width: int, hidden_width: int) -> None:
        super().__init__()
        self.norm = ChannelLayerNorm()
        self.first = Conv(width, 2 * hidden_width)
        self.second = Conv(hidden_width, width, gain=0)
        self.bias = nn.Parameter(torch.zeros(3, 2 * hidden_width))

    def forward(self, x: Tensor, sigma_embedding: Tensor) -> Tensor:
        bias = sigma_embedding.permute(0, 2, 3, 1) @ self.bias.to(sigma_embedding.dtype)
        value, gate = self.first(self.norm(x), bias.to(x.dtype).permute(0, 3, 1, 2)).chunk(2, 1)
        return self.second(value * gate, x)


class UNetStage(nn.Module):
    """One resolution of the U-Net, which contains the coarser ones."""

    def __init__(self, widths: Sequence[int], hidden_widths: Sequence[int], block_count: int) -> None:
        super().__init__()
        self.is_coarsest = len(widths) == 1
        self.before = nn.ModuleList(Block(widths[0], hidden_widths[0]) for _ in range(block_count))
        if not self.is_coarsest:
            self.down = Conv(widths[0], widths[1], 2, stride=2)
            self.up = Conv(widths[1], 4 * widths[0], 1, gain=0.2)
            self.coarser = UNetStage(widths[1:], hidden_widths[1:], block_count)
            self.after = nn.ModuleList(Block(widths[0], hidden_widths[0]) for _ in range(block_count))

    def forward(self, x: Tensor, sigma_embedding: Tensor) -> Tensor:
        for block in self.before:
            x = block(x, sigma_embedding)
        if self.is_coarsest:
            return x
        coarse = self.up(self.coarser(self.down(x), _downsample_map(sigma_embedding))).permute(0, 2, 3, 1)
        batch, height, width, _ = coarse.shape
        # A pixel shuffle that moves whole channel vectors, which is far cheaper in the channels-last layout.
        fine = coarse.reshape(batch, height, width, 2, -1).transpose(2, 3).reshape(batch, 2 * height, 2 * width, -1)
        x = x + fine.permute(0, 3, 1, 2)
        for block in self.after:
            x = block(x, sigma_embedding)
        return x


class UNet(nn.Module):
    """Denoises `(batch, channels, H, W)` images whose sides are multiples of `multiple`.

    Args:
        widths: The number of features at each resolution, finest first.
        hidden: The number of features inside a residual block, at each resolution.
        blocks: The number of residual blocks per resolution, in the encoder and again in the decoder.
        channels: 1 for grayscale or 3 for color.
        rehearsed: Whether the attribute `rehearsed` holds a second, iterate-trained network. Its convolution `recall`
            projects the planes of an `IterateState` onto its first features.
    """

    recall: Conv

    def __init__(
        self, widths: Sequence[int], hidden: Sequence[int], blocks: int, channels: int = 1, rehearsed: bool = False
    ) -> None:
        super().__init__()
        self.channels = channels
        self.multiple = 2 ** len(widths)
        self.head = Conv(10 * channels, widths[0])  # 2x2 detail values, 2x2 intensities and 2 features of sigma
        self.body = UNetStage(widths, hidden, blocks)
        self.tail = Conv(widths[0], 4 * channels, gain=0.1)
        self.rehearsed = UNet(widths, hidden, blocks, channels) if rehearsed else None
        if self.rehearsed:
            self.rehearsed.recall = Conv(4 * STATE_PLANE_COUNT * channels, widths[0], gain=0)

    def forward(
        self, x: Tensor, sigma: Tensor, compute_dtype: torch.dtype | None = None, state_planes: Tensor | None = None
    ) -> Tensor:
        """Return the denoised `x`.

        Args:
            x: The noisy images.
            sigma: The noise standard deviation. Each of its four axes has the length of that of `x`, or length 1.
            compute_dtype: The dtype of the convolutions; by default that of `x`.
            state_planes: The planes of an `IterateState`, for an iterate-trained network.
        """
        basis = get_opponent_basis(x) if self.channels == 3 else x.new_ones(1, 1)
        planes = _mix_channels(basis / self.channels**0.5, x - 0.5)
        channel_sigma = sigma.expand(-1, self.channels, -1, -1) / self.channels**0.5
        variance = channel_sigma.square().mean(1, keepdim=True)

        detail_std = _DETAIL_STDS.cast_like(x)[: self.channels]
        detail = planes - F.avg_pool2d(planes, 3, 1, 1, count_include_pad=False)
        detail = detail * (variance + detail_std**2).rsqrt()
        intensity = planes * ((variance + LOWPASS_STD**2).rsqrt() / 2)
        pixels = F.pixel_unshuffle(torch.cat([detail, intensity], 1), 2)
        sigma_features = _embed_sigma(_downsample_map(channel_sigma)).expand(len(x), -1, *pixels.shape[2:])
        inputs = torch.cat([pixels, sigma_features], 1).to(compute_dtype or x.dtype, memory_format=torch.channels_last)

        rms_sigma = _downsample_map(variance).sqrt()
        sigma_embedding = torch.cat([_embed_sigma(rms_sigma), torch.ones_like(rms_sigma)], 1)
        if sigma_embedding.shape[2:] != (1, 1):
            sigma_embedding = sigma_embedding.to(inputs.dtype)
        features = self.head(inputs)
        if state_planes is not None:
            state = F.pixel_unshuffle(state_planes, 2).to(inputs.dtype, memory_format=torch.channels_last)
            features = self.recall(state, features)
        noise = self.tail(self.body(features, sigma_embedding))
        return x - sigma * _mix_channels(basis.T, F.pixel_shuffle(noise.to(x.dtype), 2))


def _embed_sigma(sigma: Tensor) -> Tensor:
    """Return two features per channel: the noise's fraction of the detail's deviation, and log(sigma / 0.1) / 2."""
    return torch.cat([sigma * (sigma**2 + LUMA_DETAIL_STD**2).rsqrt(), (sigma / 0.1).log() / 2], 1)


def _downsample_map(values: Tensor) -> Tensor:
    return values if values.shape[2:] == (1, 1) else F.avg_pool2d(values, 2)


def _mix_channels(matrix: Tensor, x: Tensor) -> Tensor:
    return x if len(matrix) == 1 else (matrix @ x.flatten(2)).view_as(x)
