"""Wrap a third-party denoising function or torch module as a prior."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from priors.adapters.batches import accept_sigma_per_image
from priors.adapters.selection import adapt_prior
from priors.base import Prior, PriorSpec, Sigma
from priors.errors import InputError, format_qualified_name, make_unknown_name_error
from priors.numerics.devices import requires_gradient

ARRAY_LIBRARIES = ("numpy", "torch")
DEFAULT_CHANNELS = (1, 3)
PROBE_SIZE = 64
"""The side of a probe image: too small to exhaust memory, and divisible by the strides of a deep U-Net."""


class CallableDenoiser(Prior):
    """A prior whose `denoise` calls `function(x, sigma)`.

    Args:
        function: the denoiser. `sigma` is a float, or a 0-d tensor while autograd records it.
        arrays: with "numpy", `x` is one `(H, W)` or `(H, W, C)` array; with "torch", a `(B, C, H, W)` tensor.
        grey: equivalent to `channels=1`.
        channels: the channel count or counts that `function` accepts. If `None`, the first access to `spec`, which
            precedes any solve, determines them from one grayscale and one RGB probe image.
    """

    def __init__(
        self,
        function: Callable[[Any, Any], Any],
        arrays: str = "numpy",
        grey: bool = False,
        channels: int | Sequence[int] | None = None,
    ) -> None:
        if arrays not in ARRAY_LIBRARIES:
            raise make_unknown_name_error("arrays", arrays, ARRAY_LIBRARIES)
        _validate_signature(function)
        self.function = function
        self.arrays = arrays
        self.declared_channels = _parse_channels(channels, grey)

    @cached_property
    def spec(self) -> PriorSpec:  # type: ignore[override]
        return PriorSpec(
            channels=self.declared_channels or self._probe_channels(), is_differentiable=self.arrays == "torch"
        )

    def _probe_channels(self) -> tuple[int, ...]:
        """Return the channel counts for which a probe succeeds.

        If none does, the cause is not the channel count. Both are then assumed, and the first real call reports it.
        """
        for like in _generate_probe_types():
            if accepted := tuple(count for count in DEFAULT_CHANNELS if self._accepts_probe(count, like)):
                return accepted
        return DEFAULT_CHANNELS

    @torch.no_grad()
    def _accepts_probe(self, channels: int, like: Tensor) -> bool:
        probe = torch.rand(1, channels, PROBE_SIZE, PROBE_SIZE, generator=torch.Generator().manual_seed(0))
        try:
            self._denoise_batch(probe.to(like), 0.1)
        except Exception:  # libraries and user code reject a channel count with any exception type
            return False
        return True

    def _get_module(self) -> nn.Module | None:
        """Return the module that `function` is, or is a method of."""
        owner = getattr(self.function, "__self__", self.function)
        return owner if isinstance(owner, nn.Module) else None

    def get_trainable_modules(self) -> dict[str, nn.Module]:
        module = self._get_module()
        return {} if module is None or self.arrays == "numpy" else {"denoiser": module}

    @accept_sigma_per_image
    def denoise(self, x: Tensor, sigma: Sigma) -> Tensor:
        adapted = adapt_prior(self, x.ndim - 2, x.shape[1])
        return self._denoise_batch(x, sigma) if adapted is self else adapted.denoise(x, sigma)

    def _denoise_batch(self, x: Tensor, sigma: Sigma) -> Tensor:
        if self.arrays == "torch":
            module = self._get_module()
            like = x if module is None else next(module.parameters(), x)
            sigma = sigma.to(like) if isinstance(sigma, Tensor) and requires_gradient(sigma) else float(sigma)
            return self._call_function(x.to(like, copy=True).contiguous(), sigma).to(x)
        if requires_gradient(x, sigma):
            raise InputError(
                f"the denoiser {_format_name(self.function)} has arrays='numpy', so it has no gradient; "
                "use a torch denoiser with arrays='torch', or call it under torch.no_grad()"
            )
        images = (x[:, 0] if x.shape[1] == 1 else x.movedim(1, -1)).numpy(force=True)
        with torch.no_grad():  # the function may use torch internally
            denoised = torch.stack([self._call_function(image.copy(), float(sigma)) for image in images])
        return (denoised[:, None] if x.shape[1] == 1 else denoised.movedim(-1, 1)).to(x)

    def _call_function(self, x: Tensor | np.ndarray, sigma: Sigma) -> Tensor:
        result = self.function(x, sigma)
        if not hasattr(result, "shape"):
            actual = "nothing" if result is None else f"a {type(result).__name__}"
            raise InputError(f"the denoiser {_format_name(self.function)} returned {actual}; return the image alone")
        if result.shape != x.shape:
            raise InputError(
                f"the denoiser {_format_name(self.function)} returned shape {tuple(result.shape)} "
                f"for input {tuple(x.shape)}; they must be the same"
            )
        return result if isinstance(result, Tensor) else torch.tensor(np.ascontiguousarray(result))


def _generate_probe_types() -> Iterator[Tensor]:
    """Yield an empty tensor of each dtype and device to which a function's captured tensors may be bound."""
    yield torch.empty(0, dtype=torch.float32)
    yield torch.empty(0, dtype=torch.float64)
    if device := torch.accelerator.current_accelerator(check_available=True):
        yield torch.empty(0, device=device)


def _parse_channels(channels: int | Sequence[int] | None, grey: bool) -> tuple[int, ...] | None:
    if channels is None:
        return (1,) if grey else None
    counts = tuple(channels) if isinstance(channels, Sequence) else (channels,)
    if not counts or not all(isinstance(count, int) and count > 0 for count in counts):
        raise InputError(
            f"channels must be a channel count or a tuple of them, such as 1, 3 or (1, 3); got {channels!r}"
        )
    if grey and counts != (1,):
        raise InputError(f"grey=True contradicts channels={channels!r}; pass only one of them")
    return counts


def _get_implementation(function: Any) -> Any:
    return function.forward if isinstance(function, nn.Module) else function


def _format_name(function: Any) -> str:
    return format_qualified_name(_get_implementation(function))


def _validate_signature(function: Any) -> None:
    """Raise InputError unless `function(x, sigma)` binds. The TypeError of a call would name no line of user code."""
    try:
        inspect.signature(_get_implementation(function)).bind("x", "sigma")
    except ValueError:  # a compiled function may have no signature
        return
    except TypeError as error:
        raise InputError(
            f"the denoiser {_format_name(function)} must take the image and the noise level, as (x, sigma): {error}"
        ) from None
