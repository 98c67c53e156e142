import copy

import pytest
import torch
from support import draw_uniform

import pnp
from priors.adapters.selection import adapt_prior


class SliceMean(pnp.Prior):
    def denoise(self, x, sigma):
        return x.mean((2, 3), keepdim=True).expand_as(x)


class StateReporter(pnp.Prior):
    """Returns its mask plus the number of times that it was advanced."""

    def begin(self, known=None):
        prior = copy.copy(self)
        prior.known, prior.advance_count = known, 0
        return prior

    def advance(self):
        self.advance_count += 1

    def denoise(self, x, sigma):
        return self.known.to(x) + self.advance_count


def run_iterations(prior, x, count, known=None):
    adapted = adapt_prior(prior, 3, x.shape[1]).begin(known)
    for _ in range(count):
        yield adapted.denoise(x, 0.1)
        adapted.advance()


@pytest.mark.parametrize(
    ("shape", "orientations"),
    [((8, 9, 10), [(3, 4), (2, 4), (2, 3)]), ((9, 3, 10), [(2, 4)]), ((4, 5, 2), [(2, 3)])],
    ids=["thick", "one thin axis", "all thin"],
)
def test_orientations_are_averaged_then_cycled(shape, orientations):
    x = torch.from_numpy(draw_uniform(1, 3, *shape))
    means = [x.mean(axes, keepdim=True).expand_as(x) for axes in orientations]
    expected = [sum(means) / len(means), *means, means[0]]
    torch.testing.assert_close(list(run_iterations(SliceMean(), x, len(expected))), expected)


@pytest.mark.parametrize("channels", [1, 2])
def test_each_slice_has_own_mask_and_state(channels):
    x, known = torch.zeros(1, channels, 8, 9, 10), torch.from_numpy(draw_uniform(1, 1, 8, 9, 10) < 0.5)
    expected = [x + known + advance_count for advance_count in (0, 1, 1, 1, 2)]
    torch.testing.assert_close(list(run_iterations(StateReporter(), x, 5, known)), expected)
