"""The CNN that was trained on ADMM's own iterates (on-policy training; Ross, Gordon and Bagnell 2011) as a prior."""

import copy
from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from priors.base import Prior, PriorSpec, ProblemContext, Sigma
from priors.cnn.iterate_state import IterateState, compute_state_planes
from priors.cnn.model import UNet
from priors.cnn.prior import NETWORK_NAMES, CNNPrior
from priors.errors import InputError

MAX_ITERATION_COUNT = 40
"""No training solve is longer, and the network drifts beyond it."""
MAX_MEASURED_NEIGHBOR_FRACTION = 0.43
"""Above this fraction of measured pixels around a missing one, the plain grayscale network inpaints 0.3 to 0.5 dB
better on the tuning set. In wider gaps the iterate-trained network is up to 1 dB better."""


class IterateCNNPrior(CNNPrior):
    """D(x, σ, s) = x − σ f(x, σ, s), where s is the solver state of `compute_state_planes`.

    The error of an iterate is not white noise, and s tells the network what the data step changed. The weights are
    the tensors with the prefix `rehearsed.` in the files of `CNNPrior`, whose arguments it takes. Until `bind_problem`
    is called, the measurement noise is taken to equal σ. Above `MAX_FULL_RESOLUTION_SIGMA` it is the plain denoiser.
    """

    noise_std: float | None = None
    state: IterateState | None = None
    """Set by `begin`, on the copy that serves one solve."""

    def build_spec(self) -> PriorSpec:
        return replace(super().build_spec(), sigma_map_channels=(), is_iterate_trained=True)

    def load_custom_weights(self) -> None:
        """Defer reading to the first use: a method builds this prior for problems that it may not support."""

    def check_problem_support(self, context: ProblemContext) -> str | None:
        if context.spatial_dims != 2 or context.is_complex:
            kind = "complex images" if context.is_complex else f"images with {context.spatial_dims} spatial axes"
            return f"it was trained on real 2-D images, not on {kind}"
        if reason := self._check_network_availability(context.channels):
            return reason
        if context.iteration_count > MAX_ITERATION_COUNT:
            return f"it was trained on at most {MAX_ITERATION_COUNT} iterations, not {context.iteration_count}"
        if context.known is None:
            return None
        if self._get_network_channels(context.channels) == 3:
            return "the plain network inpaints color images better"  # by 0.1 to 0.6 dB on the tuning set
        fraction = compute_measured_neighbor_fraction(context.known)
        if fraction > MAX_MEASURED_NEIGHBOR_FRACTION:
            return (
                f"the plain network inpaints narrow gaps better: {fraction:.0%} of a missing pixel's neighbors are "
                f"measured, above {MAX_MEASURED_NEIGHBOR_FRACTION:.0%}"
            )
        return None

    def _get_network_channels(self, image_channels: int) -> int:
        return 3 if image_channels == 3 and self.colour == "opponent" else 1

    def _check_network_availability(self, image_channels: int) -> str | None:
        """Return why no iterate-trained network serves images with this channel count, or `None` if one does."""
        if not self.rehearse:
            return "rehearse=false disables the iterate-trained network"
        channels = self._get_network_channels(image_channels)
        if channels not in self.networks or not self.networks[channels].architecture.get("rehearsed"):
            return f"weights={self.weights} has no iterate-trained {NETWORK_NAMES[channels]} network"
        return None

    def bind_problem(self, context: ProblemContext) -> Prior:
        bound = copy.copy(self)
        bound.noise_std = context.noise_std
        return bound

    def get_trainable_modules(self) -> dict[str, nn.Module]:
        return {
            NETWORK_NAMES[channels]: network.make_trainable("rehearsed")
            for channels, network in self.networks.items()
            if network.architecture.get("rehearsed")
        }

    def begin(self, known: Tensor | None = None) -> Prior:
        active = copy.copy(self)
        active.state = IterateState(self.noise_std, known)
        return active

    def advance(self) -> None:
        super().advance()
        if self.state:
            self.state.advance()

    def denoise(self, x: Tensor, sigma: Sigma) -> Tensor:
        if isinstance(sigma, Tensor):
            sigma = sigma.reshape(-1, 1, 1, 1).expand(*x.shape[:2], 1, 1)
        return self._denoise_with_state(x, sigma)

    def denoise_unevenly(self, x: Tensor, levels: Tensor) -> Tensor:
        return self._denoise_with_state(x, levels.expand_as(x))

    def _denoise_with_state(self, x: Tensor, sigma: Sigma) -> Tensor:
        """Denoise `x` and record the iteration. A tensor `sigma` has the batch and channel axes of `x`."""
        if reason := self._check_network_availability(x.shape[1]):
            raise InputError(
                f"cnn_iterate cannot run: {reason}; use prior=cnn, or weights trained with train.rehearsal"
            )
        channels = self._get_network_channels(x.shape[1])

        def group_channels(tensor: Tensor) -> Tensor:
            return tensor.reshape(-1, channels, *tensor.shape[2:]) if tensor.numel() > 1 else tensor

        state = self.state or IterateState(self.noise_std)
        sigma = group_channels(sigma) if isinstance(sigma, Tensor) else sigma
        conditions = map(group_channels, state.get_conditions(x))
        denoised = self.apply_network(group_channels(x), sigma, *conditions).reshape_as(x)
        state.record_iteration(x, denoised)
        return denoised

    def run_forward_pass(self, network: UNet, dtype: torch.dtype, x: Tensor, sigma: Tensor, *state: Tensor) -> Tensor:
        if not state:
            return super().run_forward_pass(network, dtype, x, sigma)
        previous_input, previous_output, mask_plane = state
        planes = compute_state_planes(x, sigma, previous_input, previous_output, mask_plane, self.noise_std)
        return network(x, sigma, dtype, planes)


def compute_measured_neighbor_fraction(known: Tensor) -> float:
    """Return the fraction of measured pixels in the 5x5 window around a missing pixel, averaged over those pixels."""
    measured = known.float()
    neighbor_fraction = F.avg_pool2d(measured, 5, stride=1, padding=2, count_include_pad=False)
    missing = 1 - measured
    return float((neighbor_fraction * missing).sum() / missing.sum().clamp(min=1))
