"""Validated calls of a `_target_`. The signature of the class or function is the schema of its settings."""

import copy
import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass, fields, make_dataclass
from functools import lru_cache
from pkgutil import resolve_name
from typing import Any

from pnp.config.import_paths import migrate_import_path
from pnp.config.schema import Layer, NoExtras, Settings, reject_missing_settings, validate_assigned_settings
from priors.errors import InputError, format_exception, format_qualified_name

TARGET_KEY = "_target_"
_VALIDATED_ANNOTATIONS = [option for scalar in (int, float, bool, str) for option in (scalar, scalar | None)]
"""A parameter with any other annotation, or none, accepts every value."""


@dataclass(frozen=True)
class Factory[Extras]:
    """A target with validated keyword arguments.

    `extras` holds the settings that pnp itself interprets. They are not passed to the target.
    """

    target: Callable[..., Any]
    keywords: Settings
    extras: Extras

    def __call__(self, *arguments: Any, **overrides: Any) -> Any:
        if inspect.isabstract(self.target):
            raise _make_abstract_class_error(self.target)
        return self.target(*arguments, **(self.keywords | overrides))


def _make_abstract_class_error(target: Any) -> InputError:
    """Return an error that names the first abstract method that the class `target` does not implement."""
    method_name = min(target.__abstractmethods__)
    parameters = ", ".join(inspect.signature(getattr(target, method_name)).parameters)
    suggested_fix = f"add `def {method_name}({parameters})`"
    if method_name == "denoise" and hasattr(target, "score"):
        suggested_fix += ", which by Tweedie's formula can return `x + sigma**2 * self.score(x, sigma)`"
    return InputError(f"{format_qualified_name(target)} has no {method_name}, which is required; {suggested_fix}")


def resolve_target(*layers: Layer) -> Callable[..., Any]:
    """Return the class or function of the last `_target_` in `layers`, which is a callable or an import path."""
    target = get_last_value(TARGET_KEY, *layers)
    if target is None:
        raise InputError("a name or a _target_ is missing; `pnp list` shows the names")
    try:
        return target if callable(target) else _import_object(migrate_import_path(str(target)))
    except Exception as error:  # a user's module may raise anything
        raise InputError(f"_target_ {target!r} cannot be imported: {format_exception(error)}") from error


def _import_object(import_path: str) -> Any:
    try:
        return resolve_name(import_path)
    except AttributeError:  # may mask a submodule's ImportError, which the syntax `module:name` propagates
        return resolve_name(":".join(import_path.rsplit(".", 1)))


def get_last_value(key: str, *layers: Layer) -> Any:
    """Return the value of `key` in the last layer that contains it, or `None`."""
    return next((layer[key] for layer in reversed(layers) if key in layer), None)


def omit_keys(layer: Layer, *keys: str) -> Settings:
    """Return a copy of `layer` without `keys`."""
    return {key: value for key, value in layer.items() if key not in keys}


def build_factory(
    group: str,
    *layers: Layer,
    extras: Any = NoExtras,
    positional_count: int = 0,
    supplied: tuple[str, ...] = (),
) -> Factory[Any]:
    """Return the factory of the `_target_` in `layers`, after validating the settings against its signature.

    Args:
        group: the prefix of the setting names in error messages, such as "prior".
        layers: settings, of which later ones take precedence.
        extras: a dataclass of further settings, which are stored in `Factory.extras`.
        positional_count: the number of leading parameters that the caller passes. They are not settings.
        supplied: the names of the keyword parameters that the caller passes. They are not settings either.
    """
    target = resolve_target(*layers)
    settings = [omit_keys(layer, TARGET_KEY) for layer in layers]
    call = (group, target, extras, positional_count, supplied)
    if _is_json_round_trip_exact(settings):
        values = copy.deepcopy(_validate_arguments_cached(*call, json.dumps(settings)))
    else:
        values = _validate_arguments(*call, settings)
    extra_values = {field.name: values.pop(field.name) for field in fields(extras) if field.name in values}
    return Factory(target, values, extras(**extra_values))


def _validate_arguments(
    group: str,
    target: Callable[..., Any],
    extras: Any,
    positional_count: int,
    supplied: tuple[str, ...],
    layers: list[Settings],
) -> Settings:
    """Return the merged values of `layers` for the parameters of `target` and the fields of `extras`."""
    all_parameters = list(inspect.signature(target).parameters.values())
    parameters = [p for p in all_parameters[positional_count:] if p.name not in supplied]
    named_parameters = [p for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    types: dict[str, Any] = {
        p.name: p.annotation if p.annotation in _VALIDATED_ANNOTATIONS else Any for p in named_parameters
    }
    if any(p.kind == p.VAR_KEYWORD for p in parameters):
        types |= {key: Any for layer in layers for key in layer if key not in types}
    types |= {field.name: field.type for field in fields(extras)}
    values = validate_assigned_settings(make_dataclass("Arguments", types.items()), group, *layers)
    reject_missing_settings(group, [p.name for p in named_parameters if p.default is p.empty and p.name not in values])
    return values


@lru_cache(256)
def _validate_arguments_cached(
    group: str, target: Any, extras: Any, positional_count: int, supplied: tuple[str, ...], layers_json: str
) -> Settings:
    """Memoize `_validate_arguments`: OmegaConf takes milliseconds, which is as long as a small restoration."""
    return _validate_arguments(group, target, extras, positional_count, supplied, json.loads(layers_json))


def _is_json_round_trip_exact(value: Any) -> bool:
    """Return whether `json.loads(json.dumps(value))` preserves `value` and all its types."""
    if type(value) is dict:
        return all(type(key) is str and _is_json_round_trip_exact(item) for key, item in value.items())
    if type(value) is list:
        return all(map(_is_json_round_trip_exact, value))
    return value is None or type(value) in (str, int, float, bool)
