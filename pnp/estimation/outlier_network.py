"""A network that predicts the probability that a pixel is an impulse, from its neighbors and from similar pixels."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pnp.estimation.features import compress_values, compute_detail_scale, normalize_range

CANDIDATE_FRACTION = 1 / 32
"""The network sees this fraction of the pixels: those that their neighbors predict worst."""
RADIUS = 3
"""Of a candidate's neighborhood."""
OFFSETS = torch.cartesian_prod(*[torch.arange(-RADIUS, RADIUS + 1)] * 2)
OFFSETS = OFFSETS[OFFSETS.square().sum(1).argsort(stable=True)]
"""The rows and columns of the neighborhood, by increasing distance. The first is the candidate itself."""
ADJACENT, NEAR = slice(1, 5), slice(1, 25)
"""The entries of `OFFSETS` for the 4 adjacent pixels, and for the rest of the 5x5 window."""
FEATURE_COUNT = len(OFFSETS) + 24 + 4 + 2 + 7
CONTRAST = 16
"""Neighbors are resolved down to about the candidate's amplitude divided by this."""
WIDTH, CONTEXT_WIDTH = 64, 16


class OutlierCandidates:
    """The pixels of a `(1 or 3, H, W)` image with the largest second difference in all four directions.

    A pixel on an edge or a line has a small second difference along it (Dong and Xu 2007).

    Attributes:
        indices: the candidates' flat indices into the image, in increasing order.
    """

    def __init__(self, image: Tensor) -> None:
        self.image = normalize_range(image[None])[0][0]
        self.padded = F.pad(self.image, (RADIUS,) * 4, "reflect")
        differences = _compute_min_second_differences(self.image, self.padded)
        self.scale = compute_detail_scale(differences[None]).flatten()
        differences = differences.flatten()
        subsample = differences[:: len(differences) // 2**16 | 1]
        threshold = subsample.kthvalue(max(int((1 - CANDIDATE_FRACTION) * len(subsample)), 1)).values
        self.indices = (differences >= threshold.clamp(min=torch.finfo().eps * CONTRAST)).nonzero()[:, 0]
        self.differences = differences[self.indices]
        _, inverse, counts = self.image.flatten()[self.indices].unique(return_inverse=True, return_counts=True)
        self.value_fractions = counts[inverse] / len(inverse)

    def compute_features(self, selection: slice) -> Tensor:
        """Return the features `(candidates, FEATURE_COUNT)` of the candidates in `selection`."""
        channel_count, height, width = self.padded.shape
        channels, rows, columns = torch.unravel_index(self.indices[selection, None], self.image.shape)
        positions = (rows + RADIUS + OFFSETS[:, 0]) * width + columns + RADIUS + OFFSETS[:, 1]
        window = self.padded.take(channels * height * width + positions)
        value = window[:, :1]
        ordered = torch.from_numpy(window[:, NEAR].numpy().copy())
        ordered.numpy().sort()  # several times as fast as torch.sort on short rows
        median = ordered[:, 11:13].mean(1, keepdim=True)
        difference = self.differences[selection, None]
        is_bright = value > median
        amplitude = (value - median).abs() + difference
        gain = CONTRAST * torch.where(is_bright, 1, -1) / amplitude
        other_channels = [
            self.padded.take((channels + shift) % channel_count * height * width + positions[:, : ADJACENT.stop])
            for shift in (1, 2)
        ]
        deviations = [
            window - median,
            torch.where(is_bright, ordered, ordered.flip(1)) - median,
            (window[:, ADJACENT] + window[:, ADJACENT].flip(1)) / 2 - value,
            *(pixels[:, :1] - pixels[:, ADJACENT].mean(1, keepdim=True) for pixels in other_channels),
        ]
        statistics = [
            (amplitude / self.scale).log() / 2,
            amplitude.log() / 2,
            difference / amplitude,
            (torch.where(is_bright, 1 - value, value) / amplitude * CONTRAST**2).log1p() / 2,
            self.value_fractions[selection, None].log() / 2,
            (window == value).sum(1, keepdim=True).log(),
            torch.full_like(value, channel_count - 2),
        ]
        return torch.cat([compress_values(torch.cat(deviations, 1) * gain), *statistics], 1).float()


def _compute_min_second_differences(image: Tensor, padded: Tensor) -> Tensor:
    """Return the minimum of |y − (a + b) / 2| over the four pairs of opposite neighbors a and b."""
    height, width = image.shape[1:]
    minimum = torch.full_like(image, torch.inf)
    for row, column in ((0, 1), (1, 0), (1, 1), (1, -1)):
        first, second = (padded[:, RADIUS + n * row :, RADIUS + n * column :][:, :height, :width] for n in (1, -1))
        torch.minimum(minimum, (first + second).mul_(0.5).sub_(image).abs_(), out=minimum)
    return minimum


class OutlierNetwork(nn.Module):
    """A perceptron on each candidate, given the mean embedding of the image's candidates (Zaheer et al. 2017).

    The mean tells an image with many impulses from one with a few highlights, or with a regular pattern of dots.
    """

    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(FEATURE_COUNT, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH), nn.SiLU())
        self.embedding = nn.Linear(WIDTH, CONTEXT_WIDTH)
        self.context = nn.Sequential(nn.Linear(CONTEXT_WIDTH, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH))
        self.hidden = nn.Linear(WIDTH, WIDTH)
        self.output = nn.Linear(WIDTH, 1)

    def compute_context(self, encoded: Tensor) -> Tensor:
        """Return the context `(WIDTH,)` of an image from its `encoded` candidates, or from a sample of them."""
        return self.context(self.embedding(encoded).sigmoid().mean(0).add(1e-3).log() + 1)

    def compute_logits(self, encoded: Tensor, context: Tensor) -> Tensor:
        """Return the log-odds that each of the `encoded` candidates is an impulse."""
        return self.output(F.silu(self.hidden(encoded) + context))[:, 0]

    def forward(self, features: Tensor) -> Tensor:
        """Return the logits of all candidates of one image."""
        encoded = self.encoder(features)
        return self.compute_logits(encoded, self.compute_context(encoded))
