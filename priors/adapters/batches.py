"""Per-image state and per-image sigma for batches."""

from collections.abc import Callable
from functools import wraps

import torch
from torch import Tensor, nn

from priors.adapters.score import compute_score
from priors.base import Prior, Sigma
from priors.numerics.batches import split_per_image


def accept_sigma_per_image[Method: Callable[..., Tensor]](method: Method) -> Method:
    """Extend a stateless `denoise` or `score` method from one sigma to one sigma per image.

    The decorated method always receives a float or a 0-d tensor. It is called once per image if sigma has more than
    one element, and otherwise once for the batch.
    """

    @wraps(method)
    def call_with_scalar_sigma(self: Prior, x: Tensor, sigma: Sigma = 0.0) -> Tensor:
        if not isinstance(sigma, Tensor):
            return method(self, x, sigma)
        if sigma.numel() == 1:
            return method(self, x, sigma.reshape(()))
        pairs = zip(x.split(1), split_per_image(sigma, len(x)), strict=True)
        return torch.cat([method(self, image, image_sigma) for image, image_sigma in pairs])

    return call_with_scalar_sigma  # type: ignore[return-value]


class PerImageAdapter(Prior):
    """Call `prior` once per image, with a separate solve state and a scalar sigma for each.

    Args:
        prior: the prior, on which `begin` is called for each image.
        count: the batch size.
        known: the mask of directly measured pixels, with a batch size of 1 or `count`.
    """

    def __init__(self, prior: Prior, count: int, known: Tensor | None) -> None:
        self.prior = prior
        self.floor = prior.floor
        self.spec = prior.spec
        masks = known.split(1) if known is not None and known.shape[:1] == (count,) else [known] * count
        self.image_priors = [prior.begin(mask) for mask in masks]

    def get_trainable_modules(self) -> dict[str, nn.Module]:
        return self.prior.get_trainable_modules()

    def advance(self) -> None:
        # A stateless prior returns itself from `begin`, and is advanced only once.
        for prior in {id(prior): prior for prior in self.image_priors}.values():
            prior.advance()

    def _map_images(self, function: Callable[[Prior, Tensor, Sigma], Tensor], x: Tensor, sigma: Sigma) -> Tensor:
        sigmas = split_per_image(sigma, len(x))
        return torch.cat(list(map(function, self.image_priors, x.split(1), sigmas, strict=True)))

    def denoise(self, x: Tensor, sigma: Sigma) -> Tensor:
        return self._map_images(lambda prior, image, image_sigma: prior.denoise(image, image_sigma), x, sigma)

    def score(self, x: Tensor, sigma: Sigma = 0.0) -> Tensor:
        return self._map_images(compute_score, x, sigma)
