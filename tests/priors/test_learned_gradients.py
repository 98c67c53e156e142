"""Autograd, per-image sigma and training, for every learned prior."""

import pytest
import torch
from support import add_noise, draw_uniform, to_batch

import pnp
from priors.adapters.score import compute_score
from priors.base import ProblemContext

pytestmark = pytest.mark.slow

TRAINABLE_PRIORS = ["cnn", "cnn_iterate", "ride"]
LEARNED_PRIORS = ["gaussian", "gmm", "dictionary", *TRAINABLE_PRIORS]


@pytest.fixture
def color_batch(color_photo):
    return to_batch(add_noise(color_photo[:9, 10:20], 0.1))


@pytest.fixture
def gray_batch(color_batch):
    return color_batch[:, :1].clone()


def run_iterations(prior, y, sigma):
    """Return the result of two iterations that use both `denoise` and the score."""
    context = ProblemContext(noise_std=0.02, channels=y.shape[1], spatial_dims=2, iteration_count=2)
    active = prior.bind_problem(context).begin()
    x = active.denoise(y, sigma)
    active.advance()
    x = (x + 3 * y) / 4
    return x + sigma**2 * compute_score(active, x, sigma)


def assert_gradient_matches_finite_difference(function, variable):
    """Compare the derivatives of a random projection of `function()` in one random direction of `variable`."""
    output = function()
    projection = torch.tensor(draw_uniform(*output.shape) - 0.5)
    direction = torch.tensor(draw_uniform(*variable.shape, seed=1) - 0.5)
    (gradient,) = torch.autograd.grad(output, variable, projection)
    values = []
    with torch.no_grad():
        for step in (1e-7, -2e-7):
            variable += step * direction
            values.append((function() * projection).sum().item())
    assert (gradient * direction).sum().item() == pytest.approx((values[0] - values[1]) / 2e-7, rel=1e-4)
    assert gradient.any()


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("name", LEARNED_PRIORS)
def test_input_gradient_matches_finite_difference(name, channels, color_batch):
    prior, y = pnp.prior(name).prior, color_batch[:, :channels].clone().requires_grad_()
    assert_gradient_matches_finite_difference(lambda: run_iterations(prior, y, 0.08), y)


@pytest.mark.parametrize("name", sorted(set(LEARNED_PRIORS) - {"dictionary"}))  # OMP is piecewise constant in sigma
def test_sigma_gradient_matches_finite_difference(name, gray_batch):
    prior, sigma = pnp.prior(name).prior, gray_batch.new_tensor(0.08).requires_grad_()
    assert_gradient_matches_finite_difference(lambda: run_iterations(prior, gray_batch, sigma), sigma)


@pytest.mark.parametrize("name", TRAINABLE_PRIORS)
def test_parameter_gradient_matches_finite_difference(name, gray_batch):
    prior = pnp.prior(name).prior
    module = next(iter(prior.get_trainable_modules().values())).double()
    parameter = list(module.parameters())[-1]
    assert_gradient_matches_finite_difference(lambda: run_iterations(prior, gray_batch, 0.08), parameter)


@pytest.mark.parametrize("name", LEARNED_PRIORS)
def test_float32_gradient_is_finite_on_partly_constant_image(name, gray_batch):
    y = torch.cat([gray_batch, torch.zeros_like(gray_batch)], 3).float().requires_grad_()
    run_iterations(pnp.prior(name).prior, y, 0.08).square().sum().backward()
    assert y.grad.isfinite().all() and y.grad.any()


@pytest.mark.parametrize("shape", [(2,), (2, 1, 1, 1)])
@pytest.mark.parametrize("name", LEARNED_PRIORS)
def test_per_image_sigma_matches_separate_calls(name, shape, color_batch):
    prior, images = pnp.prior(name).prior, [color_batch, color_batch.flip(-1)]
    sigmas = [0.05, 2.0]  # the CNN downsamples the second image
    for function in (prior.denoise, *([prior.score] if hasattr(prior, "score") else [])):
        expected = torch.cat(list(map(function, images, sigmas, strict=True)))
        torch.testing.assert_close(function(torch.cat(images), color_batch.new_tensor(sigmas).view(shape)), expected)


@pytest.mark.parametrize("name", TRAINABLE_PRIORS)
def test_optimizer_step_changes_only_the_trained_prior(name, gray_batch):
    trained, y = pnp.prior(name).prior, gray_batch.float()
    dtypes = (torch.float32, torch.float64)
    original, _ = (run_iterations(trained, y.to(dtype), 0.08) for dtype in dtypes)  # fills every cache
    parameters = torch.nn.ModuleDict(trained.get_trainable_modules()).parameters()
    optimizer = torch.optim.Adam(parameters, 1e-3)
    run_iterations(trained, y, 0.08).square().sum().backward()
    optimizer.step()
    expected = run_iterations(trained, y, 0.08).detach()
    assert not torch.allclose(expected, original, atol=1e-3)
    with torch.no_grad():
        for dtype in dtypes:
            torch.testing.assert_close(run_iterations(trained, y.to(dtype), 0.08).float(), expected, atol=1e-4, rtol=0)
    assert torch.equal(run_iterations(pnp.prior(name).prior, y, 0.08), original)


def test_ride_score_uses_parameters_changed_during_solve(gray_batch):
    prior, y = pnp.prior("ride").prior, gray_batch.float()
    model, active = prior.get_trainable_modules()["network"], prior.begin()
    with torch.no_grad():
        active.score(y)
        model.mixture.log_precisions -= 1
        assert torch.equal(active.score(y), prior.score(y))
