"""The Gaussian-mixture patch prior. In half-quadratic splitting it is EPLL (Zoran and Weiss 2011)."""

from collections.abc import Callable
from pathlib import Path

from torch import Tensor

from priors.adapters.batches import accept_sigma_per_image
from priors.adapters.color import apply_opponent_adjoint
from priors.adapters.patches import PatchPrior
from priors.base import PriorSpec, Sigma
from priors.errors import make_unknown_name_error
from priors.gmm.mixture import Posterior
from priors.gmm.patch_model import PatchModel, build_dct_basis


class GMMPrior(PatchPrior):
    """Replace each patch z by z + σ² Σₖ p(k | z) (Cₖ + σ² I)⁻¹ (μₖ − z) on its AC coefficients, and average.

    Args:
        weights: a file from `pnp train`, or `None` for the shipped one.
        estimate: "mean" for that posterior mean, or "map" for the Wiener filter of the most probable component.
        stride, colour: as in `PatchPrior`.
    """

    spec = PriorSpec(sigma_map_channels=())
    floor = 0.006  # 1.5/255: annealing to a lower sigma only slows inpainting

    def __init__(
        self, weights: str | Path | None = None, estimate: str = "mean", stride: int = 2, colour: str = "opponent"
    ) -> None:
        if estimate not in ("mean", "map"):
            raise make_unknown_name_error("estimate", estimate, ("mean", "map"))
        self.model = PatchModel(weights, "gmm")
        self.header = self.model.header
        self.estimate = estimate
        super().__init__(self.model.size, stride, colour)

    def _build_patch_score(self, like: Tensor, sigma: Sigma, estimate: str) -> Callable[[Tensor], Tensor]:
        posterior = Posterior(self.model.cast_like(like), sigma)
        basis = build_dct_basis(self.size).cast_like(like)
        return lambda patches: posterior.compute_score(patches @ basis.T, estimate) @ basis

    def denoise_planes(self, planes: Tensor, sigma: Sigma) -> Tensor:
        score = self._build_patch_score(planes, sigma, self.estimate)
        return self.build_grid(planes).average_estimates(planes, lambda patches: patches + sigma**2 * score(patches))

    @accept_sigma_per_image
    def score(self, x: Tensor, sigma: Sigma = 0.0) -> Tensor:
        """Return the gradient of the patches' summed log-likelihood, divided by the mean patch count per pixel."""
        score = self._build_patch_score(x, self.get_plane_sigma(x, sigma), "mean")
        image_score = self.map_planes(lambda planes: self.build_grid(planes).accumulate_scores(planes, score), x)
        return apply_opponent_adjoint(image_score) if self.uses_opponent_transform(x) else image_score

    def log_likelihood(self, x: Tensor) -> Tensor:
        """Return nats for each zero-mean patch, indexed by its top-left corner. This is not a density per pixel."""
        return self.map_planes(lambda planes: self.model.log_joint(planes).logsumexp(-1), x)
