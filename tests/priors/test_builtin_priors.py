"""Properties of the built-in priors beyond those that `pnp check` tests."""

import numpy as np
import pytest
import torch
from support import add_noise, build_prior_or_skip, compute_psnr, draw_uniform, to_batch

import pnp
from pnp.config.registry import PRIORS
from pnp.io.images import read_image
from priors.adapters.selection import adapt_prior

pytestmark = pytest.mark.slow
each_prior = pytest.mark.parametrize("name", PRIORS.list_names())


@each_prior
def test_float64_matches_float32(name, photo):
    prior = build_prior_or_skip(name).prior
    y = to_batch(add_noise(photo[:20, :23], 0.1))
    expected = prior.denoise(y, 0.1)
    assert expected.dtype == torch.float64
    assert (expected - prior.denoise(y.float(), 0.1)).square().mean().sqrt() < 1e-3


@each_prior
@torch.no_grad()
def test_sigma_per_image_matches_separate_calls(name):
    prior, x = build_prior_or_skip(name).prior, torch.tensor(draw_uniform(2, 1, 9, 10), dtype=torch.float32)
    sigmas = torch.tensor([0.05, 0.2])
    expected = torch.cat([prior.denoise(x[:1], 0.05), prior.denoise(x[1:], sigmas[1])])
    for sigma in (sigmas, sigmas.view(2, 1, 1, 1)):
        torch.testing.assert_close(prior.denoise(x, sigma), expected, atol=1e-4, rtol=0)


@each_prior
@pytest.mark.parametrize("shape", [(1, 1, 12, 24, 24), (1, 2, 24, 24)], ids=["volume", "complex"])
@torch.no_grad()
def test_adapted_prior_reduces_noise(name, shape):
    if name == "bm3d" and len(shape) == 5:
        shape = (1, 1, 2, 24, 24)  # one orientation, because each call has a large fixed cost
    prior = adapt_prior(build_prior_or_skip(name).prior, len(shape) - 2, shape[1], is_complex=shape[1] == 2)
    x = torch.linspace(0.2, 0.8, 24).expand(shape)
    y = torch.from_numpy(add_noise(x.numpy(), 0.1))
    assert (prior.denoise(y, 0.1) - x).norm() < 0.7 * (y - x).norm()


def compute_log_density(name, prior, x):
    if name == "ride":
        return prior.log_likelihood(x).sum()
    if name == "gmm":
        per_patch = prior.log_likelihood(x)
        return per_patch.sum() * x[0, 0].numel() / (64 * per_patch[0, 0].numel())
    form = prior.form(x)
    return -form.penalty.value(form.filters.forward(x)).sum()


@pytest.mark.parametrize("name", ["ride", "gmm", "gaussian", "l2", "tv", "lp"])
@pytest.mark.parametrize("channels", [1, 3])
def test_score_matches_finite_differences(name, channels):
    prior = pnp.prior(name, **({"stride": 1} if name == "gmm" else {})).prior
    x = to_batch(draw_uniform(11, 13, channels) * (0.2 if name in ("ride", "gmm") else 5))
    score, ratios = prior.score(x), []
    for seed in (1, 2, 3):
        step = 1e-6 * to_batch(draw_uniform(11, 13, channels, seed=seed) - 0.5)
        difference = compute_log_density(name, prior, x + step) - compute_log_density(name, prior, x - step)
        ratios.append((2 * (score * step).sum() / difference).item())
    # An Lp penalty defines log p only up to a positive factor.
    expected = {"ride": 1, "gmm": 1, "gaussian": 0.5}.get(name, abs(ratios[0]))
    np.testing.assert_allclose(ratios, expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("name", "channelwise_settings"),
    [
        ("tv", {"radial": "directions"}),
        *((name, {"colour": "channels"}) for name in ("gaussian", "gmm", "dictionary", "cnn", "ride")),
    ],
)
def test_joint_color_beats_channelwise_on_set3c(data, name, channelwise_settings):
    joint, channelwise = pnp.prior(name), pnp.prior(name, **channelwise_settings)
    gains = []
    for file in sorted((data / "set3c").iterdir()):
        x = read_image(file).pixels[96:160, 96:160]
        y = add_noise(x, 0.1)
        gains.append(compute_psnr(joint.denoise(y, 0.1), x) - compute_psnr(channelwise.denoise(y, 0.1), x))
    assert np.mean(gains) > 0.2


@pytest.mark.parametrize("name", ["tv", "gmm", "dictionary", "ride"])
def test_kernels_are_independent_of_thread_count(name, photo):
    original_count, results = torch.get_num_threads(), []
    for count in (1, 2):
        torch.set_num_threads(count)
        results.append(pnp.prior(name).denoise(add_noise(photo, 0.1), 0.1))
    torch.set_num_threads(original_count)
    assert compute_psnr(*results) > 60
