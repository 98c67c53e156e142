"""Trained torch modules: loading from a weights file, casting, and handing over to an optimizer."""

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from priors.errors import InputError
from priors.training.weights import read_header, read_weights


class StoredNetwork[Module: nn.Module]:
    """A module that is built from the `model` settings in the recipe of a weights file, and loaded on first use.

    The module is frozen, with one cached copy per dtype and device, until `make_trainable` is called.

    Args:
        build: the module's constructor.
        path: the weights file, or `None` for the one that ships with `kind`.
        is_shared: whether `cast_like` returns a process-wide copy, which saves reading the file for every prior
            object. That takes as long as a small restoration. Accessing `module` ends the sharing.
    """

    def __init__(
        self, build: Callable[..., Module], path: str | Path | None, kind: str, is_shared: bool = False
    ) -> None:
        self.build = build
        self.path = path
        self.header = read_header(path, kind)
        self.is_trainable = False
        self._is_shared = is_shared
        self._frozen_copies: dict[tuple[torch.dtype, torch.device], Module] = {}

    @property
    def architecture(self) -> dict[str, Any]:
        """The keyword arguments of `build`."""
        return dict(self.header["recipe"]["model"])

    @cached_property
    def module(self) -> Module:
        """This object's own module. It is loaded in float32, whatever dtype the file stores."""
        self._is_shared = False
        weights = read_weights(self.path, self.header["kind"])
        if weights.header["sha256"] != self.header["sha256"]:
            raise InputError(f"weights={self.path} changed after the prior was built; build the prior again")
        with torch.random.fork_rng([]), torch.inference_mode(False):
            module = self.build(**self.architecture).to("cpu", torch.float32).requires_grad_(False)
        weights.validate_shapes({name: tuple(value.shape) for name, value in module.state_dict().items()})
        module.load_state_dict(weights.tensors)
        return module

    def load_module(self) -> None:
        """Read and validate the file now, so that later changes to it have no effect."""
        self.cast_like(torch.empty(0, dtype=torch.float32, device="cpu"))

    def make_trainable(self, submodule: str = "") -> nn.Module:
        """Return the named submodule of `module`, whose current parameters `cast_like` uses from now on.

        The first call sets `requires_grad` on its parameters. Later calls leave those flags as the caller set them.
        """
        trainable = self.module.get_submodule(submodule)
        if not self.is_trainable:
            self.is_trainable = True
            self._frozen_copies.clear()
            trainable.requires_grad_()
        return trainable

    def cast_like(self, x: Tensor) -> Module:
        """Return the module in the dtype and on the device of `x`. A trainable one is cast differentiably."""
        if self._is_shared:
            return _get_shared_network(self.build, self.path, self.header["kind"]).cast_like(x)
        if self.is_trainable:
            return cast_module(self.module, x)
        key = (x.dtype, x.device)
        if key not in self._frozen_copies:
            with torch.inference_mode(False):  # a cached inference tensor would break every later backward pass
                self._frozen_copies[key] = cast_module(self.module, x)
        return self._frozen_copies[key]


@cache
def _get_shared_network[Module: nn.Module](
    build: Callable[..., Module], path: str | Path | None, kind: str
) -> StoredNetwork[Module]:
    return StoredNetwork(build, path, kind)


def substitute_members[Module: nn.Module](module: Module, substitutes: Mapping[Any, Any]) -> Module:
    """Return a copy of `module` in which each key of `substitutes`, a tensor or a submodule, is replaced by its value.

    Unlike `load_state_dict`, this keeps the substitutes in the autograd graph.
    """
    return copy.deepcopy(module, {id(member): substitute for member, substitute in substitutes.items()})


def cast_module[Module: nn.Module](module: Module, like: Tensor) -> Module:
    """Return `module` if it has the dtype and device of `like`, or else a copy whose gradients flow back to it."""
    casts = {tensor: tensor.to(like) for tensor in chain(module.parameters(), module.buffers())}
    return module if all(cast is tensor for tensor, cast in casts.items()) else substitute_members(module, casts)


@contextmanager
def disable_tf32_convolutions(device: torch.device) -> Iterator[None]:
    """Run float32 convolutions on `device` in full precision. By default cuDNN uses TF32's 10-bit mantissa."""
    if device.type != "cuda":
        yield
        return
    settings = torch.backends.cudnn.conv  # type: ignore[attr-defined]
    previous_precision, settings.fp32_precision = settings.fp32_precision, "ieee"
    try:
        yield
    finally:
        settings.fp32_precision = previous_precision
