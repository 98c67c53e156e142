"""A CNN denoiser as a plug-and-play prior (Venkatakrishnan et al. 2013; Zhang et al. 2017)."""

import copy
from functools import partial
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from priors.adapters.color import GreyPrior, denoise_as_rgb
from priors.adapters.dihedral import DIHEDRAL_COUNT, get_next_transform_index, wrap_with_dihedral_ensemble
from priors.adapters.tiling import wrap_with_padding, wrap_with_tiling
from priors.base import Prior, PriorSpec, Sigma
from priors.cnn.model import UNet
from priors.numerics.devices import is_all_true_on_cpu, supports_cpu_kernels
from priors.numerics.processor import has_cpu_feature, has_fast_bfloat16
from priors.training.networks import StoredNetwork, disable_tf32_convolutions
from priors.training.weights import get_shipped_weights_path

TILE_SIZE = 576
"""The maximum side of a tile, which bounds the memory. A 512x512 image is a single tile."""
MIN_SIGMA = 1e-4
"""The network takes the logarithm of sigma."""
MAX_FULL_RESOLUTION_SIGMA = 1.5
"""Training barely exceeds this sigma, and no fine detail survives it. Downsampling by 2 halves sigma."""
MIN_BFLOAT16_PIXEL_COUNT = 144**2
"""From this size, a forward pass takes long enough for bfloat16's speed to be worth its rounding."""
MAX_UNCOMPILED_PIXEL_COUNT = 72**2
"""A single forward pass up to this size skips the Winograd kernels: they save 7 ms, and loading them takes 500 ms."""
NETWORK_NAMES = {1: "grayscale", 3: "color"}


class CNNPrior(GreyPrior):
    """D(x, σ) = x − σ f(x, σ), where the U-Net f predicts the standardized noise.

    A grayscale and a color network ship. A single network, such as a user's, serves both kinds of image.

    Args:
        weights: a file from `pnp train`, or `None` for the files of `get_shipped_paths`.
        ensemble: whether to average over the eight dihedral transforms. Otherwise each iteration uses the next one.
        colour: as in `GreyPrior`.
        bfloat16: whether the shipped networks may run in bfloat16, where the hardware is faster in it.
        rehearse: whether `cnn_iterate`, which takes the same settings, may be used in place of this prior.
        winograd: whether float32 convolutions on a CPU may use the compiled Winograd kernels.
    """

    floor = 0.006  # 1.5/255: annealing to a lower sigma only slows inpainting
    tile_overlap = 24
    """Pixels of context around a tile. More distant pixels barely change the result."""

    def __init__(
        self,
        weights: str | Path | None = None,
        ensemble: bool = False,
        colour: str = "opponent",
        bfloat16: bool = True,
        rehearse: bool = True,
        winograd: bool = True,
    ) -> None:
        super().__init__(colour)
        paths = self.get_shipped_paths() if weights is None else [weights]
        networks = [StoredNetwork(UNet, path, "cnn", is_shared=weights is None) for path in paths]
        self.networks = {network.architecture.get("channels", 1): network for network in networks}
        self.header = networks[0].header.copy()
        self.header["sha256"] = " ".join(network.header["sha256"] for network in networks)
        self.spec = self.build_spec()
        self.weights = weights
        self.ensemble = ensemble
        self.bfloat16 = bfloat16 and weights is None  # its loss, under 0.01 dB, is known only for the shipped weights
        self.rehearse = rehearse
        self.winograd = winograd
        self.transform_index = 0
        self.is_iterating = False
        self.load_custom_weights()

    def get_shipped_paths(self) -> list[Path]:
        """Return the default weights files, at most one per channel count."""
        return [get_shipped_weights_path("cnn"), get_shipped_weights_path("cnn", colour=True)]

    def build_spec(self) -> PriorSpec:
        """Return the spec. A network takes sigma maps only if its recipe trained it on spatially varying noise."""
        sigma_map_channels = tuple(
            channels for channels, network in self.networks.items() if network.header["recipe"].get("uneven")
        )
        return PriorSpec(sigma_map_channels=sigma_map_channels)

    def load_custom_weights(self) -> None:
        """Read a user's file at construction, so that a damaged one is reported before any work is done."""
        if self.weights is not None:
            for network in self.networks.values():
                network.load_module()

    def get_trainable_modules(self) -> dict[str, nn.Module]:
        for network in self.networks.values():
            network.module.rehearsed = None  # `denoise` never uses these parameters
        return {NETWORK_NAMES[channels]: network.make_trainable() for channels, network in self.networks.items()}

    def begin(self, known: Tensor | None = None) -> Prior:
        return copy.copy(self)

    def advance(self) -> None:
        self.transform_index = get_next_transform_index(self.transform_index)
        self.is_iterating = True

    def denoise(self, x: Tensor, sigma: Sigma) -> Tensor:
        if self.uses_opponent_transform(x) and 3 in self.networks:
            return self.apply_network(x, sigma)
        return super().denoise(x, sigma)

    def denoise_planes(self, planes: Tensor, sigma: Sigma) -> Tensor:
        if 1 in self.networks:
            return self.apply_network(planes[:, None], sigma)[:, 0]
        return denoise_as_rgb(self.apply_network, planes, sigma)

    def denoise_unevenly(self, x: Tensor, levels: Tensor) -> Tensor:
        sigma_map = levels.expand_as(x)
        if self.uses_opponent_transform(x) and 3 in self.networks:
            return self.apply_network(x, sigma_map)
        return self.denoise_planes(x.flatten(0, 1), sigma_map.flatten(0, 1)[:, None]).view_as(x)

    def apply_network(self, x: Tensor, sigma: Sigma, *state: Tensor) -> Tensor:
        """Return `(batch, channels, H, W)` images of any size, denoised by the network for that channel count.

        Args:
            sigma: a scalar, one value per image, or a map with the shape of `x`.
            state: the further conditions that `run_forward_pass` takes in a subclass.
        """
        sigma = (sigma.to(x) if isinstance(sigma, Tensor) else x.new_full((), sigma)).clamp(min=MIN_SIGMA)
        if sigma.shape[2:].numel() > 1:
            return self._apply_full_resolution(x, sigma, *state)
        sigma = sigma if sigma.ndim == 4 else sigma.reshape(-1, 1, 1, 1)
        if min(x.shape[2:]) == 1 or not is_all_true_on_cpu(sigma.max() > MAX_FULL_RESOLUTION_SIGMA):
            return self._apply_full_resolution(x, sigma, *state)
        if len(sigma) > 1:  # each image is processed at the resolution that its own sigma selects
            inputs = [tensor.expand(len(x), -1, -1, -1).split(1) for tensor in (x, sigma, *state)]
            return torch.cat(list(map(self.apply_network, *inputs, strict=True)))
        coarse = self.apply_network(F.avg_pool2d(x, 2, ceil_mode=True), sigma / 2)
        return F.interpolate(coarse, scale_factor=2, mode="bilinear")[..., : x.shape[2], : x.shape[3]]

    def _apply_full_resolution(self, x: Tensor, sigma: Tensor, *state: Tensor) -> Tensor:
        stored = self.networks[x.shape[1]]
        network = stored.cast_like(x)
        if state:
            assert network.rehearsed
            network = network.rehearsed
        # A trainable network bypasses both fast paths: one caches its weights, and the other rounds them.
        dtype = x.dtype if stored.is_trainable else self._select_convolution_dtype(x)
        if dtype == torch.float32 and not stored.is_trainable and self._can_use_winograd(x, sigma, *state):
            from priors.cnn.winograd import build_winograd_network

            network = build_winograd_network(network)
        transform_indices = range(DIHEDRAL_COUNT) if self.ensemble else [self.transform_index]
        denoise = wrap_with_padding(partial(self.run_forward_pass, network, dtype), network.multiple)
        denoise = wrap_with_dihedral_ensemble(denoise, transform_indices)
        denoise = wrap_with_tiling(denoise, TILE_SIZE, self.tile_overlap, network.multiple)
        with disable_tf32_convolutions(x.device):
            return denoise(x, sigma, *state)

    def run_forward_pass(self, network: UNet, dtype: torch.dtype, x: Tensor, sigma: Tensor, *state: Tensor) -> Tensor:
        """Return the output of `network` for one padded tile, with its convolutions in `dtype`."""
        return network(x, sigma, dtype)

    def _can_use_winograd(self, x: Tensor, *conditions: Tensor) -> bool:
        """Return whether the compiled convolutions apply. They were timed only on processors with AVX2."""
        is_worthwhile = self.is_iterating or x[0, 0].numel() > MAX_UNCOMPILED_PIXEL_COUNT
        is_supported = supports_cpu_kernels(x, *conditions) and has_cpu_feature("avx2")
        if not (self.winograd and is_worthwhile and is_supported):
            return False
        from priors.kernels.compilation import shares_threads_with_torch

        return shares_threads_with_torch()

    def _select_convolution_dtype(self, x: Tensor) -> torch.dtype:
        is_large = x.dtype == torch.float32 and x[0, 0].numel() >= MIN_BFLOAT16_PIXEL_COUNT
        return torch.bfloat16 if self.bfloat16 and is_large and has_fast_bfloat16(x.device) else x.dtype
