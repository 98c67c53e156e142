"""Merging of settings layers, and their validation against a dataclass by OmegaConf.

Every setting name is validated here. In this module, `group` is the prefix of the setting names in error messages,
such as "prior", or "" for the settings of a job.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, get_args, get_origin

import numpy as np
from omegaconf import MISSING, DictConfig, OmegaConf
from omegaconf.errors import ConfigKeyError, OmegaConfBaseException
from yaml import YAMLError

from priors.errors import InputError, make_unknown_name_error

Settings = dict[str, Any]
"""Unvalidated values by setting name."""
Layer = Mapping[str, Any]
"""One source of settings, such as a file or the command line. Later layers take precedence at every depth."""
_TYPE_DESCRIPTIONS: dict[Any, str] = {
    float: "a number",
    int: "an integer",
    bool: "true or false",
    str: "a string",
    list: "a list",
    type(None): "null",
}


@dataclass
class NoExtras:
    """The empty schema."""


def read_yaml(path: Path) -> Settings:
    """Return the top-level mapping of the YAML file at `path`."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            content = OmegaConf.to_container(OmegaConf.load(file))
    except (OSError, UnicodeError, YAMLError, OmegaConfBaseException) as error:
        raise InputError(f"{path} cannot be read as UTF-8 YAML: {' '.join(str(error).split())}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} must contain a mapping of `key: value` lines")
    return {str(key): value for key, value in content.items()}


def validate_settings[Schema](schema: type[Schema], group: str, *layers: Layer) -> Schema:
    """Return an instance of the dataclass `schema` with the merged values of `layers`."""
    config = _merge_into_schema(schema, group, layers)
    reject_missing_settings(group, sorted(OmegaConf.missing_keys(config)))
    return _unwrap_values(OmegaConf.to_object(config))


def validate_assigned_settings(schema: type, group: str, *layers: Layer) -> Settings:
    """Return the merged, validated values of `layers` as a mapping. Fields without a value are omitted."""
    values: Any = OmegaConf.to_container(_merge_into_schema(schema, group, layers), resolve=True)
    return _unwrap_values({key: value for key, value in values.items() if value != MISSING})


def validate_setting_names(schema: type, group: str, names: Iterable[str]) -> None:
    """Raise InputError if one of `names` is not a field of `schema`."""
    _merge_into_schema(schema, group, [dict.fromkeys(names, MISSING)])


def reject_missing_settings(group: str, missing_names: list[str]) -> None:
    """Raise InputError unless `missing_names` is empty."""
    if missing_names:
        raise InputError(f"{group or 'the job'} needs a value for {', '.join(missing_names)}")


def merge_layers(*layers: Layer) -> Settings:
    """Return the recursive merge of `layers`, without validation."""
    empty = OmegaConf.create({}, flags={"allow_objects": True})
    return _unwrap_values(OmegaConf.to_container(OmegaConf.merge(empty, *map(_wrap_values, layers)), resolve=True))


def escape_interpolation(text: str) -> str:
    """Return `text` with each `${` escaped, so that OmegaConf reads it literally."""
    return re.sub(r"(\\*)\$\{", lambda match: 2 * match[1] + "\\${", text)


def _merge_into_schema(schema: type, group: str, layers: Iterable[Layer]) -> DictConfig:
    config = OmegaConf.structured(schema, flags={"allow_objects": True})
    OmegaConf.set_readonly(config, False)
    for key, value in (item for layer in layers for item in layer.items()):
        try:
            config.merge_with({key: _wrap_values(value)})
        except ConfigKeyError as error:
            names = [field.name for field in fields(error.object_type or schema)]
            raise make_unknown_name_error(f"{group} setting".strip(), error.key, names) from error
        except OmegaConfBaseException as error:
            if error.full_key and is_dataclass(error.object_type):
                raise _make_type_error(group, error.full_key, error.object_type, error.value) from error
            raise _make_type_error(group, key, schema, value) from error
    return config


def _make_type_error(group: str, key: str, schema: Any, value: Any) -> InputError:
    annotation = next(field.type for field in fields(schema) if field.name == key.rpartition(".")[2])
    return InputError(f"{group}.{key}".lstrip(".") + f" must be {_describe_type(annotation)}, not {value!r}")


def _describe_type(annotation: Any) -> str:
    if get_origin(annotation) is list:
        return f"a list, each item {_describe_type(get_args(annotation)[0])}"
    if type(None) in get_args(annotation):
        return " or ".join(map(_describe_type, get_args(annotation)))
    return _TYPE_DESCRIPTIONS.get(annotation, "a mapping of settings")


class _OpaqueValue:
    """A wrapper that stops OmegaConf from copying or converting an array, a tuple or a user's object."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __repr__(self) -> str:
        return repr(self.value)


def _wrap_values(value: Any) -> Any:
    """Return `value` with, at every depth, strings escaped and non-primitive objects wrapped in `_OpaqueValue`."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str):
        return escape_interpolation(value)
    if isinstance(value, Mapping):
        return {key: _wrap_values(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_wrap_values, value))
    # NaN is wrapped, so that a typed setting rejects it.
    is_primitive = isinstance(value, int | float | Path | None) and value == value
    return value if is_primitive else _OpaqueValue(value)


def _unwrap_values(value: Any) -> Any:
    """Return `value` with every `_OpaqueValue` replaced by its content. A dataclass is updated in place."""
    if isinstance(value, _OpaqueValue):
        return value.value
    if isinstance(value, dict):
        return {key: _unwrap_values(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_unwrap_values, value))
    if is_dataclass(value):
        vars(value).update(_unwrap_values(vars(value)))
    return value
