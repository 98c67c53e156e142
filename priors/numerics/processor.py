"""Hardware capability queries."""

from functools import cache

import torch
from llvmlite import binding


@cache
def has_cpu_feature(feature: str) -> bool:
    """Return True if this CPU has the instruction set extension that LLVM names `feature`."""
    return bool(binding.get_host_cpu_features().get(feature, False))


@cache
def has_fast_bfloat16(device: torch.device) -> bool:
    """Return True if `device` multiplies bfloat16 natively, which doubles the speed. Emulation is far slower."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and has_cpu_feature("avx512bf16")


def select_training_dtype(device: torch.device) -> torch.dtype:
    """Return the fastest dtype for matrix products in training on `device`."""
    return torch.bfloat16 if has_fast_bfloat16(device) else torch.float32
