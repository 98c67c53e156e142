import pytest
import torch

from pnp.config.recipes import build_recipe
from priors.cnn.train import ITERATE_PREFIX
from priors.errors import InputError
from priors.training.weights import read_weights

TINY_RECIPE = {"model": {"widths": [8], "hidden": [4], "blocks": 1}, "patch": [8], "shrink": [1], "drawings": 0}


def record_network_inputs(image, rng, **overrides):
    trainer = build_recipe("cnn", TINY_RECIPE, overrides, colour=True).build_trainer([image], [image], "cpu")
    inputs = []
    trainer.model.register_forward_pre_hook(lambda module, arguments: inputs.extend(arguments[:2]))
    trainer.run_step(0, rng)
    return inputs


@pytest.mark.slow
def test_sigmas_follow_recipe_quantiles(color_photo, rng):
    _, sigma = record_network_inputs(color_photo, rng, uneven=0, quantiles=[0, 0.25, 1], sigma_255=[1, 16, 128])
    quantiles = (255 * sigma).quantile(torch.tensor([0.125, 0.25, 0.5]))
    assert quantiles.tolist() == pytest.approx([4, 16, 32], rel=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("uneven", [0, 1])
def test_grayscale_samples_have_equal_channels_and_scaled_sigma(color_photo, rng, uneven):
    noisy, sigma = record_network_inputs(0 * color_photo, rng, grayscale_fraction=1, uneven=uneven)
    assert torch.equal(noisy, noisy[:, :1].expand_as(noisy))
    assert float((noisy / sigma).std()) == pytest.approx(3**-0.5, rel=0.02)


@pytest.mark.slow
def test_float16_storage_keeps_iterate_network_unchanged(photo, rng):
    overrides = {"preset": "grayscale", "patch": [8], "batch_pixels": 64, "shrink": [1], "drawings": 0}
    trainer = build_recipe("cnn", overrides).build_trainer([photo], [photo], "cpu")
    trainer.run_step(0, rng)
    shipped = read_weights(None, "cnn").tensors
    for name, value in trainer.get_weights().items():
        assert torch.equal(value, shipped[name]) if name.startswith(ITERATE_PREFIX) else value.dtype == torch.float16


@pytest.mark.parametrize("name", ["recoloured", "grayscale_fraction"])
def test_color_settings_are_rejected_for_grayscale(photo, name):
    with pytest.raises(InputError, match=f"train.{name}=0.5 has no effect"):
        build_recipe("cnn", TINY_RECIPE, {name: 0.5}).build_trainer([photo], [photo], "cpu")
