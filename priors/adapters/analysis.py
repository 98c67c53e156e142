"""Carry the filters and the penalty of an analysis prior through an adapter."""

from collections.abc import Iterator
from typing import Self

import torch
from torch import Tensor, nn

from priors.adapters.base import PriorAdapter
from priors.base import AnalysisPrior, Form, Prior, Sigma
from priors.numerics.batches import split_per_image


class _AdaptedRegularizer:
    """The filters and the penalty of the inner batches, as one `Filters` and one `Penalty` of the outer image.

    For an adapter with Tᵀ T = t I, the filters are D T / √t and the penalty is t^(p/2 − 1) Σ φ over the inner images.
    The filters then have the energy of D, and the proximal operator has the weight of the inner one. For slices,
    this is the mean of the slice penalties over the orientations. D is assumed to annihilate the adapter's offset.

    The responses of each outer image are flattened and concatenated to `(batch, response_count)`.
    """

    def __init__(self, adapter: PriorAdapter, prior: AnalysisPrior, like: Tensor) -> None:
        self.adapter = adapter
        self.image_shape = like.shape[1:]
        frame_bound = adapter.get_frame_bound(like.shape)
        batches = adapter.split_image(like[:1].detach())
        self.forms = {index: prior.form(batch) for index, batch in batches.items()}
        self.response_shapes = [form.filters.forward(batches[index]).shape for index, form in self.forms.items()]
        spectra = {index: form.filters.spectrum for index, form in self.forms.items()}
        self.spectrum = adapter.merge_spectra(spectra, like.shape)
        self.p = next(iter(self.forms.values())).penalty.p
        self.norm = frame_bound**0.5
        self.gain = frame_bound ** (self.p / 2 - 1)

    def _split_responses(self, w: Tensor) -> Iterator[tuple[Form, Tensor]]:
        parts = w.split([shape.numel() for shape in self.response_shapes], 1)
        for form, part, shape in zip(self.forms.values(), parts, self.response_shapes, strict=True):
            yield form, part.reshape(-1, *shape[1:])

    def forward(self, x: Tensor) -> Tensor:
        batches = self.adapter.split_image(x / self.norm)
        return _concatenate_per_image([self.forms[index].filters.forward(z) for index, z in batches.items()], len(x))

    def adjoint(self, w: Tensor) -> Tensor:
        results = (form.filters.adjoint(part) for form, part in self._split_responses(w))
        batches = dict(zip(self.forms, results, strict=True))
        return self.norm * self.adapter.merge_image(batches, torch.Size([len(w), *self.image_shape]))

    def value(self, w: Tensor) -> Tensor:
        values = [form.penalty.value(part) for form, part in self._split_responses(w)]
        return self.gain * _concatenate_per_image(values, len(w)).sum(1)

    def shrink(self, v: Tensor, weight: Sigma) -> Tensor:
        if isinstance(weight, Tensor) and weight.ndim:
            return torch.cat(list(map(self.shrink, v.split(1), split_per_image(weight, len(v)), strict=True)))
        results = [form.penalty.shrink(part, self.gain * weight) for form, part in self._split_responses(v)]
        return _concatenate_per_image(results, len(v))

    def weights(self, w: Tensor, smoothing: Sigma) -> Tensor:
        """Return one weight per response, or a 0-d tensor if the inner weights are one number. `w` may be 0-d."""
        if w.ndim == 0:
            w = w.expand(1, sum(shape.numel() for shape in self.response_shapes))
        pairs = [(form.penalty.weights(part, smoothing), part) for form, part in self._split_responses(w)]
        first = pairs[0][0]
        if all(weights.ndim == 0 and weights == first for weights, _ in pairs):
            return self.gain * first
        return self.gain * _concatenate_per_image([weights.expand_as(part) for weights, part in pairs], len(w))


def _concatenate_per_image(batches: list[Tensor], image_count: int) -> Tensor:
    return torch.cat([batch.reshape(image_count, -1) for batch in batches], 1)


class AnalysisAdapter(Prior):
    """Add `form` and `weight` to an adapter whose inner prior has them.

    This is a separate class because solvers test for the presence of these two methods.
    """

    def __init__(self, adapter: PriorAdapter, prior: AnalysisPrior) -> None:
        self.adapter = adapter
        self.prior = prior
        self.floor = adapter.floor
        self.spec = adapter.spec

    def form(self, like: Tensor) -> Form:
        regularizer = _AdaptedRegularizer(self.adapter.begin(), self.prior, like)
        return Form(regularizer, regularizer)

    def weight(self, sigma: Sigma, channels: int) -> Sigma:
        return self.prior.weight(self.adapter.sigma_scale * sigma, self.adapter.count_inner_channels(channels))

    def get_trainable_modules(self) -> dict[str, nn.Module]:
        return self.adapter.get_trainable_modules()

    def begin(self, known: Tensor | None = None) -> Self:
        return type(self)(self.adapter.begin(known), self.prior)

    def advance(self) -> None:
        self.adapter.advance()

    def denoise(self, x: Tensor, sigma: Sigma) -> Tensor:
        return self.adapter.denoise(x, sigma)

    def denoise_unevenly(self, x: Tensor, sigma_map: Tensor) -> Tensor:
        return self.adapter.denoise_unevenly(x, sigma_map)

    def score(self, x: Tensor, sigma: Sigma = 0.0) -> Tensor:
        return self.adapter.score(x, sigma)
