from dataclasses import replace

import pytest
import torch
from support import add_noise, compute_psnr

import pnp
from pnp.config.recipes import build_recipe
from pnp.training.loop import train_prior
from priors.cnn.train import CNNTrainer
from priors.training.weights import read_weights

pytestmark = pytest.mark.slow

TINY_RECIPES = {
    "cnn": {
        "model": {"widths": [16, 16], "hidden": [8, 8], "blocks": 1},
        "patch": [16],
        "batch_pixels": 2048,
        "learning_rate": 0.02,
        "darkened": 0.1,
        "uneven": 0.3,
    },
    "ride": {"model": {"units": 8, "layers": 2, "components": 4, "features": 4}, "patch": [6], "batch_pixels": 720},
    "gmm": {"patch": 4, "components": 5, "patches": [3000, 3000]},
    "dictionary": {"atoms": 20, "batch_pixels": 60_000},
}


@pytest.fixture(scope="module")
def images(camera):
    return [camera[:256], camera[256:]]


def build_tiny_recipe(name, **overrides):
    return build_recipe(name, TINY_RECIPES[name], {"steps": 8, "checkpoint_every": 2}, overrides)


def interrupt_at_step_five(step, message):
    if step == 5:
        raise KeyboardInterrupt


@pytest.mark.parametrize("name", TINY_RECIPES)
def test_resumed_run_equals_uninterrupted_run(tmp_path, images, photo, name, subtests):
    recipe, messages = build_tiny_recipe(name), []
    expected_path = train_prior(
        recipe, images, images, "test", tmp_path / "a", report=lambda step, message: messages.append(message)
    )
    with pytest.raises(KeyboardInterrupt):
        train_prior(recipe, images, images, "test", tmp_path / "b", report=interrupt_at_step_five)
    resumed_path = train_prior(recipe, images, images, "test", tmp_path / "b")
    torch.testing.assert_close(read_weights(resumed_path, name).tensors, read_weights(expected_path, name).tensors)

    with subtests.test("validation metric improves"):
        metrics = [float(message.split()[3]) for message in messages if message]
        assert metrics[-1] > metrics[0]
    with subtests.test("weights denoise"):
        prior = pnp.prior(resumed_path, **({"stride": 2} if name == "gmm" else {}))
        clean = photo[:20, :20]
        assert compute_psnr(prior.denoise(add_noise(clean, 0.1), 0.1), clean) > 20.1
    with subtests.test("changed recipe is rejected"), pytest.raises(pnp.InputError, match="another recipe"):
        train_prior(replace(recipe, steps=9), images, images, "test", tmp_path / "b")


def test_diverged_run_writes_no_checkpoint(tmp_path, images, monkeypatch):
    monkeypatch.setattr(CNNTrainer, "compute_validation_metric", lambda self: float("nan"))
    with pytest.raises(FloatingPointError, match="NaN at step 2"):
        train_prior(build_tiny_recipe("cnn"), images, images, "test", tmp_path)
    assert not list(tmp_path.iterdir())


def test_color_network_uses_chrominance_and_denoises_grayscale(tmp_path, color_photo, photo):
    overrides = {"steps": 60, "shrink": [1], "grayscale_fraction": 0.2, "store_float16": True}
    recipe = build_recipe("cnn", TINY_RECIPES["cnn"], overrides, colour=True)
    prior = pnp.prior(train_prior(recipe, [color_photo], [color_photo], "test", tmp_path))
    y = add_noise(color_photo, 0.1)
    per_channel = y.copy()
    for channel in range(3):
        per_channel[..., channel] = prior.denoise(y[..., channel], 0.1)
    assert compute_psnr(prior.denoise(y, 0.1), color_photo) > compute_psnr(per_channel, color_photo) + 0.5
    assert compute_psnr(prior.denoise(add_noise(photo, 0.1), 0.1), photo) > 21


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_training_reaches_cpu_quality(tmp_path, images):
    recipe = build_tiny_recipe("cnn", steps=200, checkpoint_every=200, learning_rate=0.005)
    paths = [train_prior(recipe, images, images, "test", tmp_path / name, device=name) for name in ("cpu", "cuda")]
    cpu_psnr, cuda_psnr = (read_weights(path, "cnn").header["validation"]["value"] for path in paths)
    assert cuda_psnr == pytest.approx(cpu_psnr, abs=0.5)
