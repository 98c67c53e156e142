from pathlib import Path

import pytest
import torch
from support import draw_uniform

from priors.cnn.prior import CNNPrior
from priors.training.weights import read_weights, write_weights

RELEASED_WEIGHTS = Path(__file__).parents[2] / "released" / "cnn" / "weights.safetensors"


@pytest.fixture
def images():
    return torch.tensor(draw_uniform(2, 1, 10, 13), dtype=torch.float32)


def test_spec_declares_sigma_maps_only_for_networks_trained_on_them():
    prior = CNNPrior()
    expected = {channels for channels in (1, 3) if prior.networks[channels].header["recipe"].get("uneven")}
    assert expected and set(prior.spec.sigma_map_channels) == expected
    assert CNNPrior(RELEASED_WEIGHTS).spec.sigma_map_channels == ()


def test_subclass_ships_float16_weights(tmp_path, images):
    stored = read_weights(RELEASED_WEIGHTS, "cnn")
    tensors = {name: tensor.half() for name, tensor in stored.tensors.items()}
    write_weights(tmp_path / "half.safetensors", "cnn", tensors, recipe=stored.header["recipe"])

    class HalfPrecisionPrior(CNNPrior):
        def get_shipped_paths(self):
            return [tmp_path / "half.safetensors"]

    expected = CNNPrior(RELEASED_WEIGHTS).denoise(images, 0.1)
    torch.testing.assert_close(HalfPrecisionPrior().denoise(images, 0.1), expected, atol=1e-3, rtol=0)


@pytest.mark.slow
def test_trainable_modules_exclude_iterate_network():
    modules = CNNPrior().get_trainable_modules()
    assert set(modules) == {"grayscale", "color"}
    assert not any("rehearsed" in name for module in modules.values() for name in module.state_dict())
