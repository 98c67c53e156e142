"""Load a method, which is a prior and a solver with their settings for each kind of task, from any of its forms."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pnp.config.choices import WEIGHTS_SUFFIX, ComponentChoice
from pnp.config.factories import get_last_value
from pnp.config.method_labels import get_method_label
from pnp.config.method_migrations import migrate_method
from pnp.config.method_schema import (
    METHOD_FORMAT,
    Method,
    MethodFile,
)
from pnp.config.registry import FORMATS, METHODS, PRIORS, YAML_SUFFIXES
from pnp.config.schema import Settings, validate_settings
from priors.errors import InputError, make_unknown_name_error
from priors.training.weights import read_header

DEFAULT_METHOD = "cnn"
BASELINES = {"fbp": "ct", "guess": None}
"""The methods that return the initial estimate, and the kind of task that each requires."""
MAX_METHOD_DEPTH = 16
"""A longer chain of `base` or `start` is taken to be a cycle."""
UNVERSIONED_FILE_FORMAT = 2
"""The format of a method file that states none."""


def select_method(method: Any, prior: Any = None, solver: Any = None) -> Method:
    """Return `method` with its prior and solver replaced or adjusted. A prior alone selects its own tuned method."""
    if method is None and ComponentChoice.from_value(prior).identity is not None:
        return _attach_base(MethodFile(prior=prior, solver=solver))
    base = load_method(DEFAULT_METHOD if method is None else method)
    if prior is None and solver is None:
        return base
    file = MethodFile(prior=prior, solver=solver, keep_solver=ComponentChoice.from_value(solver).identity is not None)
    return Method(file, _select_base_method(base, ComponentChoice.from_value(prior)))


def load_method(method: Any, depth: int = 0) -> Method:
    """Return the method of a name, a method file, `prior+solver`, a prior, or a mapping with a method file's keys."""
    if isinstance(method, Method):
        return method
    if depth > MAX_METHOD_DEPTH:
        raise InputError(f"method {get_method_label(method)} leads back to itself through `base`")
    if isinstance(method, str) and method in METHODS.builtin_names:
        return _load_builtin_method(method)
    return _parse_method(_read_settings(str(method) if isinstance(method, Path) else method), depth)


@cache
def _load_builtin_method(name: str) -> Method:
    return _parse_method(METHODS[name], 0)


def _read_settings(method: Any) -> Settings:
    if isinstance(method, Mapping):
        return dict(method)
    if not isinstance(method, str) or method.endswith(WEIGHTS_SUFFIX):
        return {"prior": method}
    if method in METHODS.list_names() or method.endswith(YAML_SUFFIXES):
        return {"format": UNVERSIONED_FILE_FORMAT} | METHODS[method]
    if method in BASELINES:
        target = "solvers.algorithms.initial_estimate.InitialEstimateSolver"
        return {"prior": "l2", "solver": {"_target_": target, "required_kind": BASELINES[method]}, "keep_solver": True}
    if "+" in method or method in PRIORS.list_names():
        prior, _, solver = method.partition("+")
        return {"prior": prior, "solver": solver or None, "keep_solver": bool(solver)}
    raise make_unknown_name_error("method", method, {*METHODS.list_names(), *PRIORS.list_names(), *BASELINES})


def _parse_method(settings: Settings, depth: int) -> Method:
    version = str(settings.get("format", METHOD_FORMAT))
    if version not in map(str, range(1, METHOD_FORMAT + 1)):
        raise InputError(
            f"the method has format version {version}, and this pnp reads up to {METHOD_FORMAT}; upgrade pnp"
        )
    return migrate_method(_attach_base(validate_settings(MethodFile, "method", settings), depth))


def _attach_base(file: MethodFile, depth: int = 0) -> Method:
    """Return the file with its base. The base of a prior without a solver is that prior's tuned method."""
    prior = ComponentChoice.from_value(file.prior)
    base = file.base
    if base is None and ComponentChoice.from_value(file.solver).identity is None:
        base = _get_tuned_method(prior)
    return Method(file, None if base is None else _select_base_method(load_method(base, depth + 1), prior))


def _select_base_method(base: Method, override: ComponentChoice) -> Method:
    """Return `base`, unless it is a prior's tuned method and `override` names weights that need another method."""
    prior = ComponentChoice.from_value(base.file.prior).apply_override(override)
    name = prior.get_entry(PRIORS).get("method") if get_last_value("weights", *override.layers) else None
    is_tuned_method = name in METHODS.builtin_names and base is _load_builtin_method(name)
    return load_method(_get_tuned_method(prior)) if is_tuned_method else base


def _get_tuned_method(prior: ComponentChoice) -> Any:
    """Return the method that the prior's file names, or its fallback if the weights' model lacks a component."""
    entry = prior.get_entry(PRIORS)
    weights = get_last_value("weights", *prior.layers)
    for component, method in entry.get("lacking", {}).items():
        if weights and not read_header(weights, prior.name)["recipe"]["model"].get(component):
            return FORMATS[method]
    return entry.get("method")
