"""Weights without a model of noisy images."""

import pytest
import torch
from support import add_noise, compute_psnr, to_batch

import pnp
from pnp.config.methods import select_method
from pnp.config.plans import build_plan
from pnp.config.recipes import build_recipe
from pnp.training.loop import train_prior
from priors.ride.ascent import denoise_by_ascent


@pytest.fixture(scope="module")
def clean_weights(tmp_path_factory, camera):
    recipe = build_recipe("ride", {"start": "shipped", "noisy": 0, "steps": 1, "patch": [8], "batch_pixels": 64})
    return train_prior(recipe, [camera], [camera], "test", tmp_path_factory.mktemp("ride"))


@pytest.mark.slow
def test_clean_weights_select_gradient_solver(clean_weights):
    change = {"weights": str(clean_weights)}
    methods = ["ride", clean_weights, select_method("ride", change), {"base": "ride", "prior": change}]
    solvers = [build_plan(method, "inpaint").settings["solver"]["name"] for method in methods]
    assert solvers == ["admm", "pgd", "pgd", "pgd"]


@pytest.mark.slow
def test_ascent_denoises(clean_weights, camera):
    x = camera[100:148, 200:248]
    assert compute_psnr(pnp.prior(clean_weights).denoise(add_noise(x, 0.1), 0.1), x) > 26


def test_gradient_matches_finite_differences(photo):
    planes = to_batch(add_noise(photo[:6, :7], 0.1))[0].requires_grad_()
    assert torch.autograd.gradcheck(
        lambda y: denoise_by_ascent(y, 0.1, lambda x, step: 30 * (0.5 - x), 3), planes, fast_mode=True
    )
