"""RIDE: a spatial LSTM that feeds a mixture of conditional Gaussian scale mixtures.

Theis and Bethge, "Generative Image Modeling Using Spatial LSTMs", 2015. This is the reference
implementation, and fused_score.py computes the same gradient faster. Tensor attribute names are weights-file keys.
"""

import copy
import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from priors.errors import make_unknown_name_error

CONTEXT_OFFSETS = [(row, column) for row in (-2, -1, 0) for column in range(-2, 3)][:12]
"""A pixel's causal context: the positions in a 3x5 window that precede the center of its last row."""


def extract_causal_contexts(x: Tensor) -> Tensor:
    """Return the `(B, H, W, 12)` contexts of `(B, H, W)` images.

    A position outside the image takes the pixel to the left, or above in the first column, or 0.5 in the corner.
    All of these precede the pixel, so the product of the conditionals remains a normalized density.
    """
    height, width = x.shape[1:]
    first_column = F.pad(x[:, :-1, :1], (0, 0, 1, 0), value=0.5)
    substitute = torch.cat([first_column, x[:, :, :-1]], 2)
    padded, is_inside = (F.pad(image, (2, 2, 2, 0)) for image in (x, torch.ones_like(x[:1], dtype=torch.bool)))
    windows = [(slice(None), slice(2 + i, 2 + i + height), slice(2 + j, 2 + j + width)) for i, j in CONTEXT_OFFSETS]
    return torch.stack([torch.where(is_inside[window], padded[window], substitute) for window in windows], -1)


class SpatialLSTM(nn.Module):
    """One layer: c = tanh(g) i + r and h = tanh(o c), with g, o, i, f, m computed from (input, h_left, h_up).

    The "paper" cell retains r = f c_up + m c_left. Its two forget gates can sum to more than 1, and the state then
    overflows on large images. The "convex" cell retains r = f (m c_up + (1 − m) c_left), with as many parameters.
    Pixels on an anti-diagonal are independent, so each diagonal is one matrix product.
    """

    def __init__(self, inputs: int, units: int, cell: str) -> None:
        super().__init__()
        if cell not in ("convex", "paper"):
            raise make_unknown_name_error("cell", cell, ("convex", "paper"))
        self.units = units
        self.cell = cell
        self.weight = nn.Parameter(torch.randn(5 * units, inputs + 2 * units) / math.sqrt(inputs + 2 * units))
        self.bias = nn.Parameter(torch.zeros(5 * units))

    def update_cells(
        self, inputs: Tensor, h_left: Tensor, h_up: Tensor, c_left: Tensor, c_up: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the output h and the cell state c of pixels, given those of their left and upper neighbors."""
        z = F.linear(torch.cat([inputs, h_left, h_up], -1), self.weight, self.bias)
        g, gates = z.split([self.units, 4 * self.units], -1)
        o, i, f, m = gates.sigmoid().chunk(4, -1)
        retained = f * c_up + m * c_left if self.cell == "paper" else f * torch.lerp(c_left, c_up, m)
        c = g.tanh() * i + retained
        return (o * c).tanh(), c

    def forward(self, inputs: Tensor) -> Tensor:
        """Map `(B, H, W, inputs)` to `(B, H, W, units)`, with zero states outside the image."""
        batch, height, width, _ = inputs.shape
        diagonal_index = (torch.arange(height)[:, None] + torch.arange(width)).flatten()
        order = diagonal_index.argsort(stable=True).to(inputs.device)
        diagonals = inputs.flatten(1, 2).transpose(0, 1)[order].split(diagonal_index.bincount().tolist())
        h = c = inputs.new_zeros(0, batch, self.units)
        outputs = []
        for d, pixels in enumerate(diagonals):
            # A diagonal is ordered by row. An end that touches the top or left edge has a neighbor outside the image.
            padding = (0, 0, 0, 0, int(d < width), int(d < height))
            h, c = F.pad(h, padding), F.pad(c, padding)
            h, c = self.update_cells(pixels, h[1:], h[:-1], c[1:], c[:-1])
            outputs.append(h)
        return torch.cat(outputs)[order.argsort()].transpose(0, 1).unflatten(1, (height, width))


class ConditionalMixture(nn.Module):
    """The mixture of conditional Gaussian scale mixtures p(t | h) = Σ p(c, s | h) N(t; w_cᵀ h, exp(−α_cs)).

    t is the whitened pixel, h the LSTM's output, w `expert_weights` and α `log_precisions`.
    """

    def __init__(self, units: int, components: int, scales: int, features: int) -> None:
        super().__init__()
        self.features = nn.Parameter(torch.randn(units, features) / math.sqrt(units))
        self.feature_weights = nn.Parameter(torch.rand(components, features) / 10 + 0.01)
        self.linear_features = nn.Parameter(torch.randn(components, units) / 100)
        self.expert_weights = nn.Parameter(torch.randn(components, units) / 20)
        self.log_priors = nn.Parameter(torch.zeros(components, scales))
        log_precisions = torch.linspace(-2, 5, components)[:, None] + torch.linspace(-1.5, 1.5, scales)
        self.log_precisions = nn.Parameter(log_precisions)

    def compute_log_gates(self, h: Tensor) -> Tensor:
        """Return log p(component, scale | h) as `(..., components, scales)`."""
        energy = (h @ self.features).square() @ self.feature_weights.square().T - 2 * h @ self.linear_features.T
        logits = torch.addcmul(self.log_priors, energy[..., None], -0.5 * self.log_precisions.exp())
        return logits.flatten(-2).log_softmax(-1).view_as(logits)

    def forward(self, h: Tensor, t: Tensor) -> Tensor:
        """Return log p(t, component, scale | h) as `(..., components, scales)`."""
        error = (t[..., None] - h @ self.expert_weights.T).square()
        log_norm = 0.5 * (self.log_precisions - math.log(2 * math.pi))
        return self.compute_log_gates(h) + torch.addcmul(log_norm, error[..., None], -0.5 * self.log_precisions.exp())


class Ride(nn.Module):
    """p(x) as the product over pixels of p(pixel | all pixels before it).

    `knots` holds further parameter sets, from which `build_model_at_sigma` interpolates the model of noisy images.
    """

    mean_in: Tensor
    whiten_in: Tensor
    mean_out: Tensor
    predictor: Tensor
    whiten_out: Tensor

    def __init__(
        self,
        units: int = 64,
        layers: int = 1,
        cell: str = "convex",
        components: int = 32,
        scales: int = 4,
        features: int = 32,
        knots: int = 0,
    ) -> None:
        super().__init__()
        size = len(CONTEXT_OFFSETS)
        for name, shape in (("mean_in", (size,)), ("mean_out", ()), ("predictor", (size,))):
            self.register_buffer(name, torch.zeros(shape))
        self.register_buffer("whiten_in", torch.eye(size))
        self.register_buffer("whiten_out", torch.ones(()))
        self.layers = nn.Sequential(*(SpatialLSTM(units if n else size, units, cell) for n in range(layers)))
        self.mixture = ConditionalMixture(units, components, scales, features)
        trainable = nn.ModuleDict({"layers": self.layers, "mixture": self.mixture})
        self.knots = nn.ModuleList(copy.deepcopy(trainable) for _ in range(knots))

    def fit_whitening(self, contexts: Tensor, x: Tensor) -> None:
        """Fit the conditional whitening: ZCA of the `(n, 12)` contexts, and least squares to the `(n,)` pixels `x`."""
        contexts, x = contexts.cpu().double(), x.cpu().double()
        variances, axes = torch.linalg.eigh(torch.cov(contexts.T))
        whitening = axes * variances.clamp(min=1e-8).rsqrt() @ axes.T
        whitened = (contexts - contexts.mean(0)) @ whitening.T
        centered = x - x.mean()
        predictor = centered @ whitened / len(x)
        residual_std = (centered - whitened @ predictor).std().clamp(min=1e-4)
        self.mean_in, self.whiten_in, self.mean_out, self.predictor, self.whiten_out = (
            value.to(self.mean_in) for value in (contexts.mean(0), whitening, x.mean(), predictor, 1 / residual_std)
        )

    def whiten_contexts(self, contexts: Tensor) -> tuple[Tensor, Tensor]:
        """Return the whitened contexts, and the linear prediction of the pixel from them."""
        whitened = (contexts - self.mean_in) @ self.whiten_in.T
        return whitened, self.mean_out + whitened @ self.predictor

    def forward(self, contexts: Tensor, x: Tensor) -> Tensor:
        """Return log p(pixel, component, scale | preceding pixels) for `(B, H, W)` pixels and their contexts."""
        whitened, prediction = self.whiten_contexts(contexts)
        return self.mixture(self.layers(whitened), self.whiten_out * (x - prediction)) + self.whiten_out.log()

    def log_likelihood(self, x: Tensor) -> Tensor:
        """Return log p(pixel | preceding pixels) in nats, with the shape of the `(B, H, W)` images."""
        return self(extract_causal_contexts(x), x).logsumexp((-2, -1))
