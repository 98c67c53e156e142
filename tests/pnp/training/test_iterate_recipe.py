"""Training of the iterate-trained network, through `train_prior`."""

from pathlib import Path

import pytest
import skimage.data
import torch
from support import add_noise, build_task_operator, compute_psnr

import pnp
from pnp.config.recipes import build_recipe
from pnp.training.loop import train_prior
from priors.training.weights import read_weights

RELEASED_WEIGHTS = Path(__file__).parents[2] / "released" / "cnn" / "weights.safetensors"
"""A file without an iterate-trained network."""
SMALL_RECIPE = {
    "model": {"widths": [16, 16], "hidden": [8, 8], "blocks": 1},
    "patch": [64],
    "batch_pixels": 2 * 64**2,
    "learning_rate": 0.01,
    "problems": [{"name": "deblur", "size": [5, 9], "sigma": 0.08}],
}


def read_tensors(path):
    return read_weights(path, "cnn").tensors


def train_small_network(directory, images, report=None, **changes):
    options = {"report": report} if report else {}
    return train_prior(build_recipe("cnn", SMALL_RECIPE, changes), images, images, "test", directory, **options)


@pytest.mark.slow
def test_iterate_training_improves_solve_resumes_exactly_and_preserves_plain_network(tmp_path, camera):
    """One test, because the three assertions share two costly training runs, which parallel workers would repeat."""
    images = [camera[:256], camera[256:]]
    initial = train_small_network(tmp_path / "initial", images, steps=1)
    changes = {"start": str(initial), "rehearsal": 1, "steps": 30, "checkpoint_every": 20}

    def interrupt_training(step, message):
        if step == 21:
            raise KeyboardInterrupt

    uninterrupted = train_small_network(tmp_path / "uninterrupted", images, **changes)
    with pytest.raises(KeyboardInterrupt):
        train_small_network(tmp_path / "resumed", images, interrupt_training, **changes)
    resumed = train_small_network(tmp_path / "resumed", images, **changes)
    trained_tensors = read_tensors(uninterrupted)
    torch.testing.assert_close(read_tensors(resumed), trained_tensors)
    assert all(torch.equal(trained_tensors[name], value) for name, value in read_tensors(initial).items())
    x = skimage.data.coins()[100:164, 100:164] / 255
    op = build_task_operator("deblur", x.shape)
    y = add_noise(op(x), 0.08)
    plain_psnr, iterate_psnr = (
        compute_psnr(pnp.restore(y, op, path, sigma=0.08).image, x) for path in (initial, uninterrupted)
    )
    assert iterate_psnr > plain_psnr + 0.2


@pytest.fixture(scope="module")
def plain_weights(tmp_path_factory, camera):
    return train_small_network(tmp_path_factory.mktemp("plain"), [camera], steps=2)


@pytest.fixture(scope="module")
def interpolated_weights(tmp_path_factory, camera, plain_weights):
    directory = tmp_path_factory.mktemp("interpolated")
    return train_small_network(directory, [camera], steps=2, start=str(plain_weights), rehearsal=1, rewind=0.25)


@pytest.mark.slow
def test_rewind_interpolates_toward_initial_weights(tmp_path, camera, plain_weights, interpolated_weights):
    trained = read_tensors(train_small_network(tmp_path, [camera], steps=2, start=str(plain_weights), rehearsal=1))
    interpolated = read_tensors(interpolated_weights)
    for name, initial in read_tensors(plain_weights).items():
        key = f"rehearsed.{name}"
        torch.testing.assert_close(interpolated[key], 0.75 * trained[key] + 0.25 * initial)


@pytest.mark.slow
def test_keep_twin_trains_only_plain_network(tmp_path, camera, interpolated_weights):
    path = train_small_network(
        tmp_path, [camera], steps=2, start=str(interpolated_weights), rehearsal=0, keep_twin=True
    )
    before, after = read_tensors(interpolated_weights), read_tensors(path)
    iterate_keys = [key for key in before if key.startswith("rehearsed.")]
    assert iterate_keys and all(torch.equal(after[key], before[key]) for key in iterate_keys)
    assert not torch.equal(after["head.weight"], before["head.weight"])


def test_keep_twin_requires_iterate_network():
    with pytest.raises(pnp.InputError, match="train.keep_twin"):
        build_recipe("cnn", {"start": str(RELEASED_WEIGHTS), "keep_twin": True})


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"start": "shipped"}, True),
        ({"start": str(RELEASED_WEIGHTS)}, False),
        ({"start": "shipped", "rehearsal": 0}, False),
    ],
)
def test_fine_tuning_trains_iterate_network_only_if_present(changes, expected):
    assert build_recipe("cnn", changes).model.rehearsed == expected
