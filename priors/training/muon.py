"""Constructing `torch.optim.Muon`, and running its step efficiently on each kind of device."""

import copy
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from priors.numerics.processor import has_fast_bfloat16

STREAM_COUNT = 8


def build_muon(matrices: Iterable[Tensor], learning_rate: float, weight_decay: float) -> torch.optim.Optimizer:
    """Return Muon (Jordan et al. 2024), scaled so that `learning_rate` has Adam's meaning (Liu et al. 2025)."""
    return torch.optim.Muon(matrices, learning_rate, weight_decay, adjust_lr_fn="match_rms_adamw")


def build_step_function(optimizer: torch.optim.Optimizer, device: torch.device) -> Callable[[], Any]:
    """Return a function that is equivalent to `optimizer.step`, and faster if `optimizer` is Muon."""
    if not isinstance(optimizer, torch.optim.Muon):
        return optimizer.step
    if device.type == "cuda":
        return partial(_step_concurrently, optimizer, [torch.cuda.Stream(device) for _ in range(STREAM_COUNT)])
    return optimizer.step if has_fast_bfloat16(device) else partial(_step_with_float32_products, optimizer)


def _step_concurrently(optimizer: torch.optim.Optimizer, streams: Sequence[torch.cuda.Stream]) -> None:
    """Divide the matrices among `streams`: each needs about 25 kernels that occupy only a few multiprocessors."""
    main_stream = torch.cuda.current_stream(streams[0].device)
    for index, stream in enumerate(streams):
        shard = copy.copy(optimizer)  # shares `optimizer.state`
        shard.param_groups = [
            group | {"params": group["params"][index :: len(streams)]} for group in optimizer.param_groups
        ]
        stream.wait_stream(main_stream)
        with torch.cuda.stream(stream):
            shard.step()
    for stream in streams:
        main_stream.wait_stream(stream)


def _step_with_float32_products(optimizer: torch.optim.Optimizer) -> None:
    """Avoid emulated bfloat16 matrix products, which double the time of a training step."""
    with _Float32Products():
        optimizer.step()


class _Float32Products(TorchFunctionMode):
    """Computes matrix products in float32, and rounds the result to the dtype of the operands."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in (torch.addmm, Tensor.matmul):
            return func(*(operand.float() for operand in args), **(kwargs or {})).to(args[0].dtype)
        return func(*args, **(kwargs or {}))
