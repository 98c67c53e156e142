from pathlib import Path

import numpy as np
import pytest
import skimage.data
import torch
from support import add_noise, build_task_operator, compute_psnr, draw_uniform, to_batch

import pnp
from priors.base import ProblemContext
from priors.cnn.iterate_prior import IterateCNNPrior
from priors.cnn.prior import CNNPrior

RELEASED_WEIGHTS = Path(__file__).parents[2] / "released" / "cnn" / "weights.safetensors"
"""A grayscale file without an iterate-trained network."""


def make_context(**changes):
    return ProblemContext(**{"noise_std": 0.01, "channels": 1, "spatial_dims": 2, "iteration_count": 12} | changes)


def make_mask(measured_fraction):
    return torch.tensor(draw_uniform(1, 1, 24, 24) < measured_fraction)


@pytest.fixture
def image_batch(photo):
    return to_batch(photo[:16, :24], torch.float32)


@pytest.mark.parametrize(
    ("settings", "changes"),
    [
        ({}, {}),
        ({}, {"channels": 3}),
        ({}, {"iteration_count": 40}),
        ({}, {"known": make_mask(0.2)}),
        ({"colour": "channels"}, {"channels": 3, "known": make_mask(0.2)}),
    ],
)
def test_supported_problem_has_no_reason(settings, changes):
    assert IterateCNNPrior(**settings).check_problem_support(make_context(**changes)) is None


@pytest.mark.parametrize(
    ("settings", "changes", "reason"),
    [
        ({"rehearse": False}, {}, "rehearse=false"),
        ({"weights": RELEASED_WEIGHTS}, {}, "no iterate-trained grayscale network"),
        ({"weights": RELEASED_WEIGHTS}, {"channels": 3}, "no iterate-trained color network"),
        ({}, {"channels": 3, "known": make_mask(0.2)}, "color images"),
        ({}, {"known": make_mask(0.7)}, "narrow gaps"),
        ({}, {"iteration_count": 41}, "not 41"),
        ({}, {"spatial_dims": 3}, "3 spatial axes"),
        ({}, {"channels": 2, "is_complex": True}, "complex images"),
    ],
)
def test_unsupported_problem_has_reason(settings, changes, reason):
    assert reason in IterateCNNPrior(**settings).check_problem_support(make_context(**changes))


def test_denoise_without_iterate_network_raises(image_batch):
    prior = IterateCNNPrior(RELEASED_WEIGHTS)
    with pytest.raises(pnp.InputError, match="no iterate-trained grayscale network; use prior=cnn"):
        prior.denoise(image_batch, 0.1)


def test_header_equals_that_of_plain_prior():
    assert IterateCNNPrior().header == CNNPrior().header


@pytest.mark.slow
def test_binding_conditions_a_copy_on_noise(image_batch):
    prior = IterateCNNPrior()
    unbound = prior.denoise(image_batch, 0.05)
    weak, equal = (prior.bind_problem(make_context(noise_std=std)).denoise(image_batch, 0.05) for std in (0.001, 0.05))
    assert not torch.allclose(weak, unbound, atol=1e-3)
    torch.testing.assert_close(equal, unbound)
    assert torch.equal(prior.denoise(image_batch, 0.05), unbound)


@pytest.mark.slow
def test_denoise_is_deterministic_within_iteration(image_batch):
    denoiser = IterateCNNPrior().bind_problem(make_context()).begin()
    assert torch.equal(denoiser.denoise(image_batch, 0.05), denoiser.denoise(image_batch, 0.05))


@pytest.mark.slow
def test_denoise_depends_on_previous_iterate(image_batch):
    prior = IterateCNNPrior().bind_problem(make_context())
    denoisers = [prior.begin(), prior.begin()]
    for denoiser, previous_input in zip(denoisers, (image_batch, image_batch.flip(-1)), strict=True):
        denoiser.denoise(previous_input, 0.05)
    for denoiser in denoisers:
        denoiser.advance()
    assert not torch.allclose(*(denoiser.denoise(image_batch, 0.05) for denoiser in denoisers), atol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "is_color"),
    [
        ({"name": "deblur", "kernel": "disk", "size": 9}, False),
        ({"name": "superres"}, False),
        ({"name": "deblur", "size": 13}, True),
    ],
)
def test_iterate_network_beats_plain_network(camera, task, is_color):
    x = skimage.data.astronaut()[60:156, 170:266] / 255 if is_color else camera[90:186, 190:286]
    op = build_task_operator(shape=x.shape[:2], **task)
    y = add_noise(op(x), 0.004)
    iterate_psnr, plain_psnr = (
        compute_psnr(pnp.restore(y, op, prior={"rehearse": flag}, sigma=0.004).image, x) for flag in (True, False)
    )
    assert iterate_psnr > plain_psnr + 0.1


@pytest.mark.slow
@pytest.mark.parametrize(("weights", "solver"), [(None, "hqs"), (None, "pgd"), (str(RELEASED_WEIGHTS), "admm")])
def test_other_solvers_and_weights_use_plain_network(photo, weights, solver):
    op = build_task_operator("inpaint", photo.shape)
    solver = {"name": solver, "iterations": 3}
    default, plain = (
        pnp.restore(op(photo), op, prior={"name": "cnn", "weights": weights, "rehearse": flag}, solver=solver, sigma=0)
        for flag in (True, False)
    )
    np.testing.assert_array_equal(default.image, plain.image)


@pytest.mark.slow
def test_color_inpainting_uses_plain_network(color_photo):
    x = color_photo[:24, :24]
    op = build_task_operator("inpaint", x.shape[:2])
    default, plain = (pnp.restore(op(x), op, prior={"rehearse": flag}, sigma=0).image for flag in (True, False))
    np.testing.assert_array_equal(default, plain)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mask", "is_plain"), [({"missing": 0.3}, True), ({"missing": 0.8}, False), ({"missing": 0.3, "hole": 10}, False)]
)
def test_gap_width_selects_network(photo, mask, is_plain):
    op = build_task_operator("inpaint", photo.shape, **mask)
    default, plain = (
        pnp.restore(op(photo), op, prior={"rehearse": flag}, solver={"iterations": 3}, sigma=0).image
        for flag in (True, False)
    )
    assert np.array_equal(default, plain) == is_plain


@pytest.mark.slow
def test_tiled_channels_match_separate_untiled_solves(camera, monkeypatch):
    x = np.dstack([camera[100:196, 200:328], camera[300:396, 200:328], camera[200:296, 100:228]])
    op = pnp.Mask(draw_uniform(*x.shape[:2]) < 0.4)
    settings = {"prior": {"colour": "channels"}, "solver": {"iterations": 4}, "sigma": 0, "scale": 1}
    expected = np.dstack([pnp.restore(op(x[..., channel]), op, **settings).image for channel in range(3)])
    monkeypatch.setattr("priors.cnn.prior.TILE_SIZE", 64)
    assert compute_psnr(pnp.restore(op(x), op, **settings).image, expected) > 50
