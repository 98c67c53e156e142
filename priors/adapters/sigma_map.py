"""Pass spatially varying noise to a prior that accepts a sigma map."""

from dataclasses import replace

from torch import Tensor, nn

from priors.adapters.selection import adapt_prior
from priors.base import Prior, ProblemContext, Sigma, SupportsSigmaMap
from priors.numerics.batches import broadcast_per_image


class SigmaMapAdapter(Prior):
    """Implement `denoise(x, sigma)` as `prior.denoise_unevenly(x, sigma * relative_sigma)`."""

    def __init__(self, prior: Prior, relative_sigma: Tensor) -> None:
        self.prior = prior
        self.relative_sigma = relative_sigma
        self.floor = prior.floor
        # The map must be transformed together with the image, so the other adapters belong inside this one.
        self.spec = replace(prior.spec, spatial_dims=None, channels=None, value_range=(0.0, 1.0), size_multiple=1)

    def bind_problem(self, context: ProblemContext) -> Prior:
        adapted = adapt_prior(
            self.prior.bind_problem(context), context.spatial_dims, context.channels, context.is_complex
        )
        return SigmaMapAdapter(adapted, self.relative_sigma)

    def get_trainable_modules(self) -> dict[str, nn.Module]:
        return self.prior.get_trainable_modules()

    def begin(self, known: Tensor | None = None) -> Prior:
        return SigmaMapAdapter(self.prior.begin(known), self.relative_sigma)

    def advance(self) -> None:
        self.prior.advance()

    def denoise(self, x: Tensor, sigma: Sigma) -> Tensor:
        assert isinstance(self.prior, SupportsSigmaMap)
        scale = broadcast_per_image(sigma, x) if isinstance(sigma, Tensor) and sigma.ndim else sigma
        return self.prior.denoise_unevenly(x, scale * self.relative_sigma.to(x))
