"""The U-Net with compiled CPU kernels for its 3x3 convolutions and layer normalization. Only the rounding differs."""

from weakref import WeakKeyDictionary

from torch import Tensor, nn

from priors.cnn.model import LAYER_NORM_EPSILON, ChannelLayerNorm, Conv, UNet
from priors.kernels.layer_norm import normalize_channels
from priors.kernels.winograd import WinogradConvolution
from priors.training.networks import substitute_members

_winograd_networks: WeakKeyDictionary[UNet, UNet] = WeakKeyDictionary()


class _CompiledLayerNorm(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return normalize_channels(x, LAYER_NORM_EPSILON)


class _CompiledConv(nn.Module):
    def __init__(self, conv: Conv) -> None:
        super().__init__()
        self.convolution = WinogradConvolution(conv.kernel)

    def forward(self, x: Tensor, addend: Tensor | None = None) -> Tensor:
        return self.convolution(x, addend)


def build_winograd_network(network: UNet) -> UNet:
    """Return the compiled equivalent of a frozen `network`, for one float32 image at a time.

    The result is cached for the lifetime of `network`, and takes four times its memory.
    """
    if network not in _winograd_networks:
        # The iterate-trained network inside is converted separately, when it is needed.
        compiled = substitute_members(network, {network.rehearsed: None})
        for parent in list(compiled.modules()):
            for name, child in list(parent.named_children()):
                if isinstance(child, ChannelLayerNorm):
                    setattr(parent, name, _CompiledLayerNorm())
                elif isinstance(child, Conv) and child.size == 3:
                    setattr(parent, name, _CompiledConv(child))
        _winograd_networks[network] = compiled
    return _winograd_networks[network]
