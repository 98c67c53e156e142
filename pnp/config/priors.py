"""Construct the prior of a choice. Each call returns an object of its own."""

import copy
import inspect
from dataclasses import replace
from functools import lru_cache
from typing import Any

import torch

from pnp.config.array_prior import ArrayPrior
from pnp.config.choices import ComponentChoice
from pnp.config.components import BuiltComponent
from pnp.config.factories import build_factory, omit_keys, resolve_target
from pnp.config.method_labels import get_method_label
from pnp.config.registry import PRIORS
from pnp.config.schema import Layer
from priors.adapters.denoiser import CallableDenoiser
from priors.base import Prior
from priors.errors import InputError, format_qualified_name


def prior(name: Any, **settings: Any) -> ArrayPrior:
    """Return a prior for NumPy images, with `denoise(image, sigma)` and `score(image)`. Each call gives a new object.

    Args:
        name: a name from `pnp list`, a weights file from `pnp train`, or a `Prior` of your own.
        settings: overrides of the prior's settings.

    Returns:
        a prior that takes images in 0..1. `gaussian`, `gmm` and `ride` also have `log_likelihood(image)`, and `ride`
        has `entropy(image)` and `sample(shape, seed)`. The `denoise` of `cnn` also takes an array as `sigma`.

    Example:
        >>> pnp.prior("lp", p=0.5).denoise(np.eye(8), sigma=0.1).shape
        (8, 8)
    """
    choice = ComponentChoice.from_value(name)
    return ArrayPrior(build_prior(replace(choice, layers=(*choice.layers, settings))).component, get_method_label(name))


def build_prior(choice: ComponentChoice) -> BuiltComponent[Prior]:
    """Return the prior of `choice`, with its complete settings."""
    if choice.instance is not None:
        return BuiltComponent.from_instance(_convert_to_prior(choice.instance), choice)
    layers = (omit_keys(choice.get_entry(PRIORS), "method", "lacking", "solvers"), *choice.layers)
    target = resolve_target(*layers)
    if _is_denoiser(target, layers):
        name = format_qualified_name(target)
        raise InputError(
            f"{name} is a denoiser itself; register a function that returns `pnp.from_denoiser(...)` of it"
        )
    factory = build_factory("prior", *layers)
    has_scalar_settings = all(isinstance(value, str | int | float | None) for value in factory.keywords.values())
    # Shipped weights never change, so their prior is a pure function of its settings. Construction is never timed.
    if choice.name in PRIORS.builtin_names and has_scalar_settings and not factory.keywords.get("weights"):
        component = copy.deepcopy(_build_prototype(factory.target, **factory.keywords))
    else:
        component = _convert_to_prior(factory())
    return BuiltComponent.from_factory(component, choice, factory)


def _is_denoiser(value: Any, layers: tuple[Layer, ...]) -> bool:
    """Return True if `value` is a network or a function `(x, sigma)`, rather than a factory of a prior."""
    if isinstance(value, torch.nn.Module):
        return True
    parameters = inspect.signature(value).parameters if inspect.isfunction(value) else {}
    if list(parameters)[1:2] != ["sigma"]:
        return False
    first = next(iter(parameters.values()))
    return first.default is first.empty and not any(first.name in layer for layer in layers)


@lru_cache(32, typed=True)
def _build_prototype(target: Any, **keywords: Any) -> Prior:
    """Return the cached prior that `build_prior` copies, since reading weights takes far longer than copying them."""
    return target(**keywords)


def _convert_to_prior(value: Any) -> Prior:
    value = value.prior if isinstance(value, ArrayPrior) else value
    if isinstance(value, torch.nn.Module):
        value.eval()  # disables dropout and batch statistics
    if isinstance(value, Prior):
        return value
    if isinstance(value, type):
        raise InputError(f"{format_qualified_name(value)} is a class; give an object of it, as in {value.__name__}()")
    if callable(getattr(value, "denoise", None)):
        return CallableDenoiser(value.denoise, "torch")
    if isinstance(value, torch.nn.Module):
        return CallableDenoiser(value, "torch")
    if value is None:
        raise InputError("the function that is registered as a prior returns nothing; add its `return`")
    raise InputError(f"a {type(value).__name__} is no prior; subclass pnp.Prior, or wrap it with pnp.from_denoiser")
