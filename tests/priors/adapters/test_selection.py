import pytest
import torch
from support import draw_uniform

import pnp
from priors.adapters.selection import adapt_prior
from priors.base import AnalysisPrior, accepts_sigma_map


class Wiener(pnp.Prior):
    """The posterior mean for white Gaussian pixels around the center of the value range. It asserts its spec."""

    floor = 0.02

    def __init__(self, **spec):
        self.spec = pnp.PriorSpec(**spec)
        self.module = torch.nn.Identity()

    def denoise(self, x, sigma):
        assert x.ndim - 2 in self.spec.spatial_dims and x.shape[1] in self.spec.channels
        assert not any(size % self.spec.size_multiple for size in x.shape[2:])
        black, white = self.spec.value_range
        center = (black + white) / 2
        return center + (x - center) / (1 + (sigma / (white - black)) ** 2)

    def denoise_unevenly(self, x, levels):
        return self.denoise(x, levels)


# The spec, the image shape and is_complex; then the mean and the variance of the equivalent prior on the image.
each_case = pytest.mark.parametrize(
    ("spec", "shape", "is_complex", "mean", "variance"),
    [
        pytest.param({}, (1, 8, 8, 9), False, 0.5, 1, id="slices"),
        pytest.param({"spatial_dims": (1,)}, (1, 3, 4), False, 0.5, 1, id="lines"),
        pytest.param({}, (2, 3, 4), True, 0, 4, id="complex"),
        pytest.param({}, (4, 3, 4), False, 0.5, 1, id="channelwise"),
        pytest.param({"channels": (3,)}, (1, 3, 4), False, 0.5, 1 / 3, id="replication"),
        pytest.param({"channels": (1,)}, (3, 3, 4), False, 0.5, 3, id="opponent"),
        pytest.param({"value_range": (-1, 3)}, (1, 3, 4), False, 0.5, 1, id="range"),
        pytest.param({"size_multiple": 8}, (1, 3, 9), False, 0.5, 1, id="padding"),
        pytest.param(
            {"channels": (1,), "size_multiple": 4, "value_range": (0, 255)}, (6, 2, 3, 3), True, 0, 12, id="all"
        ),
    ],
)


def build_case(spec, shape, is_complex):
    return adapt_prior(Wiener(**spec), len(shape) - 1, shape[0], is_complex), torch.from_numpy(draw_uniform(2, *shape))


@each_case
def test_denoise_matches_closed_form(spec, shape, is_complex, mean, variance):
    prior, x = build_case(spec, shape, is_complex)
    sigma = torch.tensor([0.3, 0.6], dtype=torch.float64).view(2, *[1] * len(shape))
    torch.testing.assert_close(prior.denoise(x, sigma), mean + (x - mean) * variance / (variance + sigma**2))


@each_case
def test_score_matches_closed_form(spec, shape, is_complex, mean, variance):
    prior, x = build_case(spec, shape, is_complex)
    torch.testing.assert_close(prior.score(x, 0.3), (mean - x) / (variance + 0.3**2))


@each_case
def test_sigma_map_matches_closed_form(spec, shape, is_complex, mean, variance):
    prior, x = build_case(spec, shape, is_complex)
    sigma = torch.from_numpy(draw_uniform(1, 1, *shape[1:], seed=1))
    assert accepts_sigma_map(prior, shape[0])
    torch.testing.assert_close(prior.denoise_unevenly(x, sigma), mean + (x - mean) * variance / (variance + sigma**2))


@each_case
def test_gradient_matches_closed_form(spec, shape, is_complex, mean, variance):
    prior, x = build_case(spec, shape, is_complex)
    (gradient,) = torch.autograd.grad(prior.denoise(x.requires_grad_(), 0.3).sum(), x)
    torch.testing.assert_close(gradient, torch.full_like(x, variance / (variance + 0.3**2)))


@each_case
def test_adapter_forwards_declarations(spec, shape, is_complex, mean, variance):
    prior, _ = build_case(spec, shape, is_complex)
    assert (prior.floor, list(prior.get_trainable_modules())) == (0.02, ["module"])
    assert not isinstance(prior, AnalysisPrior)
    assert adapt_prior(prior, len(shape) - 1, shape[0], is_complex) is prior


@pytest.mark.parametrize(("name", "spatial_dims", "channels"), [("tv", 3, 2), ("wavelet", 1, 5), ("gaussian", 2, 3)])
def test_sufficient_prior_is_not_wrapped(name, spatial_dims, channels):
    prior = pnp.prior(name).prior
    assert adapt_prior(prior, spatial_dims, channels, is_complex=channels == 2) is prior


def test_1d_input_for_2d_prior_is_rejected():
    with pytest.raises(pnp.InputError, match=r"spatial_dims=\(2,\).*tv"):
        adapt_prior(Wiener(), 1, 1)
