import pytest
import torch
from support import draw_uniform

import pnp
from priors.adapters.selection import adapt_prior
from priors.base import Form
from priors.numerics.penalty import LpPenalty
from priors.numerics.spectral import Spectrum


class DiagonalDifference:
    """A periodic filter whose spectrum is not symmetric along each axis separately."""

    def __init__(self, like):
        impulse = like.new_zeros(like.shape[2:])
        impulse[0, 0] = 1
        self.spectrum = Spectrum("fft", torch.fft.rfft2(self.forward(impulse)).abs().square())

    def forward(self, x):
        return x - x.roll((1, 1), (-2, -1))

    def adjoint(self, w):
        return w - w.roll((-1, -1), (-2, -1))


class DiagonalPrior(pnp.Prior):
    """`denoise` is the proximal operator for p = 2."""

    def __init__(self, p=2, **spec):
        self.p = p
        self.spec = pnp.PriorSpec(**spec)

    def form(self, like):
        return Form(DiagonalDifference(like), LpPenalty(self.p))

    def weight(self, sigma, channels):
        return channels * sigma**1.5

    def denoise(self, x, sigma):
        return self.form(x).filters.spectrum.add_identity(1, 2 * self.weight(sigma, x.shape[1])).solve(x)


@pytest.fixture
def volume():
    return torch.from_numpy(draw_uniform(2, 1, 8, 9, 10))


@pytest.mark.parametrize(
    ("spec", "channels", "is_complex"),
    [({}, 2, True), ({}, 4, False), ({"channels": (3,)}, 1, False), ({"channels": (1,)}, 3, False)]
    + [({"value_range": (-1, 1), "size_multiple": 2}, 1, False)],
)
def test_quadratic_form_has_denoise_as_prox(spec, channels, is_complex):
    prior = adapt_prior(DiagonalPrior(**spec), 2, channels, is_complex)
    x = torch.from_numpy(draw_uniform(2, channels, 4, 6))
    form = prior.form(x)
    weight = prior.weight(0.2, channels) * form.penalty.weights(x.new_ones(()), 1.0)
    torch.testing.assert_close(form.filters.spectrum.add_identity(1, weight).solve(x), prior.denoise(x, 0.2))


@pytest.mark.parametrize("p", [1, 2])
def test_volume_penalty_is_mean_of_slice_penalties(volume, p):
    form = adapt_prior(DiagonalPrior(p), 3, 1).form(volume)
    differences = [volume - volume.roll((1, 1), axes) for axes in ((3, 4), (2, 4), (2, 3))]
    expected = sum((difference.abs() ** p).sum((1, 2, 3, 4)) for difference in differences) / 3
    torch.testing.assert_close(form.penalty.value(form.filters.forward(volume)), expected)


def test_periodic_volume_spectrum_matches_filters(volume):
    filters = adapt_prior(DiagonalPrior(), 3, 1).form(volume).filters
    result = filters.spectrum.add_identity(1).solve(volume + filters.adjoint(filters.forward(volume)))
    torch.testing.assert_close(result, volume)


def test_volume_shrink_is_stationary(volume):
    form = adapt_prior(DiagonalPrior(1.5), 3, 1).form(volume)
    v = form.filters.forward(volume)
    w = form.penalty.shrink(v, 0.1).requires_grad_()
    (gradient,) = torch.autograd.grad(form.penalty.value(w).sum(), w)
    torch.testing.assert_close(w + 0.1 * gradient, v)
    torch.testing.assert_close(form.penalty.weights(w, 1e-30) * w, gradient)


def test_form_rejects_shape_that_needs_padding():
    with pytest.raises(pnp.InputError, match="size_multiple=4"):
        adapt_prior(DiagonalPrior(size_multiple=4), 2, 1).form(torch.zeros(1, 1, 4, 6))
