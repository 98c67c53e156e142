import pytest
import torch
from torch import nn

from priors.errors import InputError
from priors.training.networks import StoredNetwork, disable_tf32_convolutions
from priors.training.weights import write_weights


def write_linear_weights(path, value):
    architecture = {"in_features": 1, "out_features": 1, "bias": False}
    write_weights(path, "linear", {"weight": torch.full((1, 1), value)}, recipe={"model": architecture})


@pytest.fixture
def path(tmp_path):
    write_linear_weights(tmp_path / "weights.safetensors", 3.0)
    return tmp_path / "weights.safetensors"


@pytest.fixture
def x():
    return torch.full((1,), 2.0, dtype=torch.float64)


def test_shared_networks_reuse_one_module(path, x):
    first, second = (StoredNetwork(nn.Linear, path, "linear", is_shared=True) for _ in range(2))
    assert first.cast_like(x) is second.cast_like(x)


def test_trainable_cast_propagates_gradient(path, x):
    network = StoredNetwork(nn.Linear, path, "linear")
    module = network.make_trainable()
    network.cast_like(x)(x).backward()
    assert module.weight.grad.tolist() == [[2]]


def test_repeated_make_trainable_keeps_frozen_parameters(path):
    network = StoredNetwork(nn.Linear, path, "linear")
    network.make_trainable().requires_grad_(False)
    assert not network.make_trainable().weight.requires_grad


def test_cast_in_inference_mode_supports_later_backward(path, x):
    network = StoredNetwork(nn.Linear, path, "linear")
    with torch.inference_mode():
        network.cast_like(x)
    network.cast_like(x)(x.requires_grad_()).backward()
    assert x.grad.tolist() == [3]


def test_file_replaced_before_loading_raises(path):
    network = StoredNetwork(nn.Linear, path, "linear")
    write_linear_weights(path, 4.0)
    with pytest.raises(InputError, match="changed after the prior was built"):
        network.load_module()


def test_tf32_is_disabled_only_inside_context():
    original = torch.backends.cudnn.conv.fp32_precision
    with disable_tf32_convolutions(torch.device("cuda")):
        assert torch.backends.cudnn.conv.fp32_precision == "ieee"
    assert torch.backends.cudnn.conv.fp32_precision == original
