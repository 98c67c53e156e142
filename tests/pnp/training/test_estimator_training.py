import numpy as np
import pytest
import torch
from PIL import Image

from pnp.config.recipes import build_estimator_recipe
from pnp.estimation.weights import get_weights_path
from pnp.training.loop import train_prior
from priors.training.weights import read_header, read_weights

pytestmark = pytest.mark.slow

TINY_RECIPE = {"patch": [24], "batch_pixels": 1200, "synthetic_scenes": 3, "real_pairs": None}


@pytest.mark.parametrize("name", ["noise", "outliers"])
def test_training_lowers_the_validation_loss(tmp_path, camera, name):
    recipe, messages = build_estimator_recipe(name, TINY_RECIPE | {"steps": 12, "checkpoint_every": 6}), []
    torch.manual_seed(0)
    initial_metric = recipe.build_trainer([camera], [camera], "cpu").compute_validation_metric()
    train_prior(recipe, [camera], [camera], "test", tmp_path, report=lambda step, message: messages.append(message))
    assert float(messages[-1].split()[3]) > initial_metric + 0.02


def test_command_writes_weights_like_the_shipped_ones(cli, tmp_path, camera):
    Image.fromarray(np.uint8(255 * camera)).save(tmp_path / "camera.png")
    overrides = [f"train.{key}={'null' if value is None else value}" for key, value in TINY_RECIPE.items()]
    cli("train", "estimator=outliers", "data=camera.png", "train.steps=1", "out=run", *overrides)
    shipped = read_weights(get_weights_path("outliers"), None).tensors
    read_weights(tmp_path / "run/weights.safetensors", None).validate_shapes(
        {name: tuple(tensor.shape) for name, tensor in shipped.items()}
    )


@pytest.mark.parametrize("name", ["noise", "outliers"])
def test_shipped_weights_come_from_the_default_recipe(name):
    header, recipe = read_header(get_weights_path(name), None), build_estimator_recipe(name, {})
    assert header["recipe"] == vars(recipe) | {"seed": 0}
    assert (header["step"], header["data"]["name"]) == (recipe.steps, "cnn_train")


def test_prior_and_estimator_together_are_refused(cli):
    assert "not both" in cli.refused("train", "estimator=noise", "prior=gmm", "data=photos")
