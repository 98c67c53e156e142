"""Dtypes and devices: cached constants, synchronization-free stopping tests, and the switch for compiled kernels."""

import os
from functools import partial

import torch
from torch import Tensor
from torch.autograd import forward_ad

Scalar = float | Tensor
"""One number. A 0-d tensor stays on its device and can carry a gradient."""

if hasattr(os, "register_at_fork"):
    # A forked child process has no OpenMP worker threads, and torch would deadlock waiting for them.
    os.register_at_fork(after_in_child=partial(torch.set_num_threads, 1))


class CachedBuffer:
    """A constant tensor that is converted once per dtype and device. Integer and boolean tensors keep their dtype."""

    def __init__(self, value: Tensor) -> None:
        self.value = value
        self._copies: dict[tuple[torch.dtype, torch.device], Tensor] = {}

    def cast_like(self, x: Tensor) -> Tensor:
        """Return the constant on the device and in the precision of `x`."""
        key = (x.dtype, x.device)
        if key not in self._copies:
            with torch.inference_mode(False):  # a later graph cannot use an inference tensor
                self._copies[key] = self.value.to(x.device, self._select_dtype(x))
        return self._copies[key]

    def _select_dtype(self, x: Tensor) -> torch.dtype:
        if self.value.is_complex():
            return x.dtype.to_complex()
        return x.dtype if self.value.is_floating_point() else self.value.dtype


def is_all_true_on_cpu(condition: Tensor | bool) -> bool:
    """Return True if all of `condition` is true. A GPU tensor returns False, because reading it would synchronize."""
    return condition if isinstance(condition, bool) else condition.is_cpu and bool(condition.all())


def requires_gradient(*values: Scalar | None) -> bool:
    """Return True if autograd, in reverse or forward mode, records operations on any of `values`."""
    return any(
        (value.requires_grad and torch.is_grad_enabled()) or forward_ad.unpack_dual(value).tangent is not None
        for value in values
        if isinstance(value, Tensor)
    )


def supports_cpu_kernels(x: Tensor, *parameters: Scalar | None) -> bool:
    """Return True if the compiled CPU kernels can process `x`. Otherwise the caller uses its plain torch path.

    The kernels are not differentiable, so this is False while autograd records `x` or any of `parameters`.
    """
    return x.is_cpu and x.dtype == torch.float32 and not requires_gradient(x, *parameters)
