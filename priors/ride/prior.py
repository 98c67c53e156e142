"""The recurrent image density estimator (RIDE) as a prior (Dave, Vadathya and Mitra 2017)."""

import copy
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from priors.adapters.batches import accept_sigma_per_image
from priors.adapters.color import GreyPrior, apply_opponent_adjoint
from priors.base import PriorSpec, Sigma
from priors.errors import InputError, make_unknown_name_error
from priors.numerics.devices import supports_cpu_kernels
from priors.numerics.smoothing import apply_box_filter
from priors.ride.ascent import denoise_by_ascent
from priors.ride.inference import compute_autograd_score, compute_posterior_entropy, reduce_log_joint, sample_images
from priors.ride.model import Ride
from priors.ride.smoothing import build_model_at_sigma
from priors.training.networks import StoredNetwork

if TYPE_CHECKING:
    from priors.ride.fused_score import FusedScore

SCAN_FLIPS: list[tuple[int, ...]] = [(), (-2, -1), (-1,), (-2,)]
"""The axes to flip for each of the four scan directions."""
MAX_LOCAL_POWER = 2.5
"""The mean square of unit white noise over 3x3 pixels exceeds this at under 1% of the positions."""


class RidePrior(GreyPrior):
    """The autoregressive density p(x) = Πᵢ p(xᵢ | x₍<ᵢ₎) of `Ride`.

    If the weights model noisy images, the denoiser is Tweedie's formula, D(y, σ) = y + σ² ∇ log p_σ(y) (Efron 2011).
    Otherwise it is `denoise_by_ascent`.

    Args:
        weights: a file from `pnp train`, or `None` for the shipped one.
        directions: the number of scan directions that the iterations of a solve cycle through.
        threshold: the posterior entropy in bits above which a pixel's score is suppressed, or `None` for no limit.
        form: how `threshold` acts, as in the paper's "text" or in its authors' "code". See `compute_autograd_score`.
        steps: the number of ascent steps, for weights that only model clean images.
        colour: as in `GreyPrior`.
        scans: the number of scan directions whose scores Tweedie's formula averages.
        dither: `score` is evaluated at x plus noise of this multiple of sigma, under the model of such images.
    """

    spec = PriorSpec(sigma_map_channels=())

    def __init__(
        self,
        weights: str | Path | None = None,
        directions: int = 4,
        threshold: float | None = None,
        form: str = "code",
        steps: int = 12,
        colour: str = "opponent",
        scans: int = 4,
        dither: float = 0.0,
    ) -> None:
        super().__init__(colour)
        if form not in ("code", "text"):
            raise make_unknown_name_error("form", form, ("code", "text"))
        for name, count in (("directions", directions), ("scans", scans)):
            if count not in (1, 2, 4):
                raise InputError(f"{name} must be 1, 2 or 4, not {count!r}")
        self.network = StoredNetwork(Ride, weights, "ride")
        self.network.load_module()
        self.header = self.network.header
        self.threshold = threshold
        self.form = form
        self.steps = steps
        self.directions = directions
        self.scans = min(scans, directions)
        self.has_noise_model = bool(self.network.architecture.get("knots"))
        self.dither = dither if self.has_noise_model else 0.0
        self.iteration = 0
        self._fused_score: FusedScore | None = None

    def get_trainable_modules(self) -> dict[str, nn.Module]:
        return {"network": self.network.make_trainable()}

    def begin(self, known: Tensor | None = None) -> RidePrior:
        from priors.ride.fused_score import FusedScore, supports_fused_score

        active = copy.copy(self)
        if self._fused_score is None and supports_fused_score(self.network.module):
            active._fused_score = FusedScore()
        return active

    def advance(self) -> None:
        self.iteration += 1

    def _compute_scan_score(self, model: Ride, planes: Tensor, scan_index: int) -> Tensor:
        """Return the score of `model` in the scan direction `scan_index` modulo `directions`."""
        flip = SCAN_FLIPS[scan_index % self.directions]
        arguments = (model, planes.flip(flip), None if self.threshold is None else self.form, self.threshold or 0)
        if self._fused_score and supports_cpu_kernels(planes, *model.parameters()):
            return self._fused_score(*arguments, reuse_weights=not self.network.is_trainable).flip(flip)
        return compute_autograd_score(*arguments).flip(flip)

    @accept_sigma_per_image
    def score(self, x: Tensor, sigma: Sigma = 0.0) -> Tensor:
        """Return the exact ∇ log p(x) in this iteration's scan direction. Each iteration draws new `dither` noise."""
        model = self.network.cast_like(x)
        if self.dither and (isinstance(sigma, Tensor) or sigma):
            noise = torch.randn(x.shape[1:], generator=torch.Generator().manual_seed(self.iteration))
            x = x + self.dither * sigma * noise.to(x)
            model = build_model_at_sigma(model, self.get_plane_sigma(x, self.dither * sigma))
        score = self.map_planes(partial(self.begin()._compute_scan_score, model, scan_index=self.iteration), x)
        return apply_opponent_adjoint(score) if self.uses_opponent_transform(x) else score

    def log_likelihood(self, x: Tensor) -> Tensor:
        """Return log p(pixel | preceding pixels) in nats, with the shape of `x`."""
        return self._reduce_log_joint(x, lambda log_joint: log_joint.logsumexp((-2, -1)))

    def entropy(self, x: Tensor) -> Tensor:
        """Return the entropy in bits of each pixel's posterior over the mixture, with the shape of `x`."""
        return self._reduce_log_joint(x, partial(compute_posterior_entropy, form=self.form))

    def _reduce_log_joint(self, x: Tensor, reduce: Callable[[Tensor], Tensor]) -> Tensor:
        return self.map_planes(partial(reduce_log_joint, self.network.cast_like(x), reduce=reduce), x)

    def sample(self, shape: tuple[int, int], seed: int = 0) -> Tensor:
        """Return one `(1, 1, H, W)` image, drawn from the model."""
        model = self.network.cast_like(torch.empty(0))
        return sample_images(model, 1, *shape, torch.Generator().manual_seed(seed))[None]

    def denoise_planes(self, planes: Tensor, sigma: Sigma) -> Tensor:
        compute_score = self.begin()._compute_scan_score
        model = self.network.cast_like(planes)
        if not self.has_noise_model:
            return denoise_by_ascent(
                planes, sigma, lambda x, k: compute_score(model, x, self.iteration + k), self.steps
            )
        noisy_model = build_model_at_sigma(model, sigma)
        scan_indices = range(self.iteration * self.scans, (self.iteration + 1) * self.scans)
        step_sum = sum(_limit_local_power(sigma * compute_score(noisy_model, planes, k)) for k in scan_indices)
        return planes + sigma / self.scans * step_sum


def _limit_local_power(step: Tensor) -> Tensor:
    """Return `step`, which is in units of sigma, attenuated where its local mean square exceeds `MAX_LOCAL_POWER`.

    A solver's iterate can be smoother than any noisy image. The score has spikes there, which iteration amplifies.
    """
    power = apply_box_filter(step[:, None].square(), 1)[:, 0]
    return step / (power / MAX_LOCAL_POWER).clamp(min=1)
