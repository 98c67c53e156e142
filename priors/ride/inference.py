"""RIDE's score, posterior entropy and ancestral sampling, in plain torch."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from priors.numerics.devices import requires_gradient
from priors.ride.model import Ride, SpatialLSTM, extract_causal_contexts

MIXTURE_PIXEL_COUNT = 8192
"""Pixels per image for which the mixture's `(components, scales)` terms are in memory at once."""


def compute_posterior_entropy(log_joint: Tensor, form: str) -> Tensor:
    """Return the entropy in bits of the posterior that `(..., components, scales)` log-probabilities define.

    The paper's "text" takes it over components and scales. Its authors' "code" marginalizes the scales first.
    """
    logits = log_joint.flatten(-2) if form == "text" else log_joint.logsumexp(-1)
    return torch.special.entr(logits.softmax(-1)).sum(-1) / math.log(2)


def compute_autograd_score(model: Ride, x: Tensor, form: str | None = None, threshold: float = 0.0) -> Tensor:
    """Return ∇ₓ Σᵢ log p(xᵢ | x₍<ᵢ₎) of `(B, H, W)` images, differentiable with respect to `x` and the parameters.

    Where the entropy exceeds `threshold`, "text" zeroes the pixel's gradient, and "code" omits its likelihood term.
    """
    is_recording = requires_gradient(x, *model.parameters())
    with torch.enable_grad():
        # The clone makes this a partial derivative, even if the model's sigma was computed from `x`.
        x = x.clone() if is_recording and x.requires_grad else x.detach().requires_grad_()
        log_joint = model(extract_causal_contexts(x), x)
        is_below_threshold = compute_posterior_entropy(log_joint.detach(), form) <= threshold if form else True
        terms = log_joint.logsumexp((-2, -1))
        log_likelihood = (terms * is_below_threshold if form == "code" else terms).sum()
        (gradient,) = torch.autograd.grad(log_likelihood, x, create_graph=is_recording)
    return gradient * is_below_threshold if form == "text" else gradient


def reduce_log_joint(model: Ride, x: Tensor, reduce: Callable[[Tensor], Tensor]) -> Tensor:
    """Return `reduce` of log p(pixel, component, scale | preceding pixels) for `(B, H, W)` images, as `(B, H, W)`.

    `reduce` removes the last two axes. It is applied to a few rows at a time, which bounds the memory.
    """
    contexts, prediction = model.whiten_contexts(extract_causal_contexts(x))
    hidden = model.layers(contexts)
    residual = model.whiten_out * (x - prediction)
    row_count = max(1, MIXTURE_PIXEL_COUNT // x.shape[2])
    chunks = zip(hidden.split(row_count, 1), residual.split(row_count, 1), strict=True)
    return torch.cat([reduce(model.mixture(*chunk) + model.whiten_out.log()) for chunk in chunks], 1)


@torch.no_grad()
def sample_images(model: Ride, count: int, height: int, width: int, generator: torch.Generator) -> Tensor:
    """Return `(count, height, width)` images by ancestral sampling, with each pixel clipped to [0, 1]."""
    layers = [layer for layer in model.layers if isinstance(layer, SpatialLSTM)]
    x = torch.zeros(count, height, width)
    # For each layer, the most recent (h, c) in each row and in each column.
    row_states, column_states = (torch.zeros(len(layers), 2, count, n, layers[0].units) for n in (height, width))
    # A context extends two columns to the right in the row above, so each row lags three pixels behind that row.
    for wavefront in range(width + 3 * (height - 1)):
        i = torch.arange(height)
        i = i[(wavefront - 3 * i >= 0) & (wavefront - 3 * i < width)]
        if not len(i):
            continue
        j = wavefront - 3 * i
        top = max(int(i[0]) - 2, 0)
        h, prediction = model.whiten_contexts(extract_causal_contexts(x[:, top : int(i[-1]) + 1])[:, i - top, j])
        for layer, left, up in zip(layers, row_states, column_states, strict=True):
            h, c = layer.update_cells(h, left[0][:, i], up[0][:, j], left[1][:, i], up[1][:, j])
            left[:, :, i] = up[:, :, j] = torch.stack([h, c])
        gates = model.mixture.compute_log_gates(h).flatten(-2).exp()
        gate_index = torch.multinomial(gates.flatten(0, 1), 1, generator=generator).view(count, -1)
        component = gate_index // model.mixture.log_priors.shape[1]
        std = (-0.5 * model.mixture.log_precisions.flatten()[gate_index]).exp()
        residual = (h * model.mixture.expert_weights[component]).sum(-1)
        residual += std * torch.randn(residual.shape, generator=generator)
        x[:, i, j] = (prediction + residual / model.whiten_out).clamp(0, 1)
    return x
