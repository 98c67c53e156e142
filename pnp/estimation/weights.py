"""The shipped weights of the learned estimators."""

from functools import cache
from pathlib import Path

import torch
from torch import nn

from priors.training.weights import read_weights


def get_weights_path(name: str) -> Path:
    """Return the path of the weights from `pnp train estimator={name}`."""
    return Path(__file__).with_name(f"{name}.safetensors")


@cache
def load_network[Network: nn.Module](network_type: type[Network], name: str) -> Network:
    """Return the network with its shipped weights, for inference."""
    with torch.random.fork_rng([]), torch.inference_mode(False):
        network = network_type()
        network.load_state_dict(read_weights(get_weights_path(name), None).tensors)
    return network.float().requires_grad_(False)
