"""Register a user's experiment file with Hydra, so that it composes like a built-in experiment."""

import hashlib
from pathlib import Path
from typing import Any

from hydra.core.config_store import ConfigStore

from pnp.config.jobs.comparing import NAMED_GROUPS, CompareJob
from pnp.config.method_labels import is_label_mapping
from pnp.config.registry import EXPERIMENTS, YAML_SUFFIXES
from pnp.config.schema import Settings, read_yaml, validate_setting_names
from pnp.io.files import require_existing_path
from priors.errors import InputError, make_unknown_name_error


def resolve_experiment_name(name_or_path: str) -> str:
    """Return the Hydra config name of a built-in experiment, or of a YAML file after validating and registering it."""
    if name_or_path in (*EXPERIMENTS.list_names(), "null"):
        return name_or_path
    if not name_or_path.endswith(YAML_SUFFIXES):
        error = make_unknown_name_error("experiment", name_or_path, EXPERIMENTS.list_names())
        raise InputError(f"{error}; or name your own .yaml file")
    path = require_existing_path(name_or_path)
    settings = _expand_shorthands(read_yaml(path))
    validate_setting_names(CompareJob, path.name, settings.keys() - {"defaults"})
    config_name = "user_" + hashlib.sha256(bytes(path)).hexdigest()[:16]  # not every path is a valid Hydra name
    settings = {"name": Path(name_or_path).stem} | settings
    ConfigStore.instance().store(config_name, settings, "experiment", package="_global_")
    return config_name


def _expand_shorthands(settings: Settings) -> Settings:
    """Return `settings` in the form that merges with other layers: `task: deblur` becomes `task: {name: deblur}`."""

    def expand_value(key: str, value: Any) -> Any:
        if key in NAMED_GROUPS and not isinstance(value, dict):
            return {} if value is None else {"name": value}
        if key in ("methods", "default_methods") and is_label_mapping(value):
            return [{"name": str(label), "base": method} for label, method in value.items()]
        if key == "parts" and isinstance(value, list):
            return [_expand_shorthands(part) if isinstance(part, dict) else part for part in value]
        return value

    return {key: expand_value(key, value) for key, value in settings.items()}
