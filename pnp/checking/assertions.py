"""Assertions that several contracts share. Each raises `CheckFailure`, and calls the tested function `label`."""

import io
import pickle
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from pnp.checking.rules import CheckFailure
from priors.errors import format_exception

type TensorFunction = Callable[[Tensor], Any]
ROUNDING_TOLERANCE = 1e-3
"""The relative error that float32 can accumulate over a solve. The defects under test cause far larger errors."""
REPEATABILITY_TOLERANCE = 1e-5
"""The relative error between two runs of one computation, whose threads may sum in different orders."""

MUTATION_FIX = "Work on a copy, `x = x.clone()`, or write `x = x * a` instead of `x *= a`: the caller reuses x."
STATE_FIX = "Keep no state between calls, and draw random numbers once, in __init__, from a fixed seed."
BATCH_FIX = (
    "Axis 0 indexes independent images. Pass explicit axes to each sum, mean, maximum and transform, as in "
    "`x.mean((1, 2, 3), keepdim=True)`, and never index `x[0]`."
)
PICKLE_FIX = (
    "Worker processes receive it by pickle. Its attributes may be numbers, arrays and modules, but no lambda, open "
    "file or lock: turn such a function into a method."
)


def compute_relative_error(actual: Tensor, expected: Tensor) -> float:
    """Return ‖actual − expected‖ / ‖expected‖, or infinity if the shapes differ or the ratio is NaN."""
    if actual.shape != expected.shape:
        return torch.inf
    ratio = (actual - expected).norm() / expected.norm().clamp(min=1e-12)
    return float(ratio.nan_to_num(torch.inf, torch.inf))


def require_finite_tensor(label: str, value: Any) -> Tensor:
    """Return `value` if it is a tensor without NaN or infinity."""
    if value is None:
        raise CheckFailure(f"{label} returns None", "End it with `return` and the result.")
    if not isinstance(value, Tensor):
        type_name = "NumPy array" if hasattr(value, "__array__") else type(value).__name__
        suggested_fix = "Return one torch tensor. `torch.from_numpy(result).to(x)` converts an array."
        raise CheckFailure(f"{label} returns a {type_name}, not a tensor", suggested_fix)
    if not value.isfinite().all():
        suggested_fix = (
            "Look for a division by zero, or the root or logarithm of a negative number, and guard it with `clamp`."
        )
        raise CheckFailure(f"{label} returns NaN or infinity", suggested_fix)
    return value


def require_tensor_like(label: str, value: Any, reference: Tensor) -> Tensor:
    """Return `value` if it is a finite tensor with the shape and dtype of `reference`."""
    result = require_finite_tensor(label, value)
    if result.shape != reference.shape:
        raise CheckFailure(
            f"{label} returns shape {tuple(result.shape)}; expected {tuple(reference.shape)}",
            "Keep every axis, including batch and channel, and pad before a filter so that the size is preserved.",
        )
    if result.dtype != reference.dtype:
        has_extra_phase = result.is_complex() and not reference.is_complex()
        raise CheckFailure(
            f"{label} returns {result.dtype}; expected {reference.dtype}",
            "Take `.real` of the result." if has_extra_phase else "Convert the result with `.to(x)`, for an input x.",
        )
    return result


def require_unmodified_input(label: str, function: TensorFunction, x: Tensor) -> None:
    """Require that `function` does not modify its argument in place."""
    argument = x.clone()
    function(argument)
    if not torch.equal(argument, x):
        raise CheckFailure(f"{label} modifies its input", MUTATION_FIX)


def require_determinism(label: str, function: TensorFunction, x: Tensor) -> None:
    """Require that two calls of `function(x)` give the same result."""
    first_result = function(x.clone()).clone()
    if (error := compute_relative_error(function(x.clone()), first_result)) > REPEATABILITY_TOLERANCE:
        raise CheckFailure(f"two calls of {label} on the same input give results that differ by {error:.2%}")


def require_batch_independence(
    label: str, function: TensorFunction, batch: Tensor, tolerance: float = ROUNDING_TOLERANCE
) -> None:
    """Require that `function(batch)` equals the concatenated results for its single images."""
    expected = torch.cat([function(image.clone()) for image in batch.split(1)])
    actual = function(batch.clone())
    if actual.shape != expected.shape:
        raise CheckFailure(f"{label} returns shape {tuple(actual.shape)} for a batch; expected {tuple(expected.shape)}")
    if (error := compute_relative_error(actual, expected)) > tolerance:
        raise CheckFailure(f"{label} mixes the images of a batch: batched and single results differ by {error:.2%}")


def require_pickle_round_trip[Component](
    component: Component, evaluate: Callable[[Component], Tensor], shared_function: Any = None
) -> None:
    """Require that `evaluate` gives the same result for `component` and for its unpickled copy.

    Classes and `shared_function` are pickled by reference, because a worker gets them by loading the same file.
    """
    expected = evaluate(component)
    references: list[Any] = []

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            if not isinstance(value, type) and (shared_function is None or value is not shared_function):
                return None
            references.append(value)
            return len(references) - 1

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, index: int) -> Any:
            return references[index]

    buffer = io.BytesIO()
    try:
        Pickler(buffer).dump(component)
        copy = Unpickler(io.BytesIO(buffer.getvalue())).load()
    except Exception as error:  # pickle's errors share no base class
        raise CheckFailure(f"it cannot be pickled: {format_exception(error)}") from error
    if compute_relative_error(evaluate(copy), expected) > REPEATABILITY_TOLERANCE:
        raise CheckFailure("an unpickled copy gives a different result")
