"""Discovery of the components in a user's plugin files."""

import inspect
from dataclasses import replace
from types import ModuleType
from typing import Any

from pnp.checking.rules import Subject
from pnp.checking.subjects import REGISTRIES, OptionalShape, build_registered_subject, build_unregistered_subject
from pnp.config.array_prior import ArrayPrior
from pnp.config.factories import TARGET_KEY
from pnp.config.plugins import Paths, load_plugins
from pnp.noise.base import Noise
from pnp.operators import Operator
from priors.base import Prior
from priors.errors import BUILTIN_PACKAGES, InputError
from solvers.base import Solver

COMPONENT_TYPES = (Prior, ArrayPrior, Operator, Noise, Solver)


def collect_plugin_subjects(paths: Paths, shape: OptionalShape) -> list[Subject]:
    """Load the files, and return a subject for each registration, then for each component that none of those covers."""
    previous_entries = {registry: dict(registry.user_entries) for registry in REGISTRIES}
    modules = load_plugins(paths)
    registrations = [
        (registry, name)
        for registry in REGISTRIES
        for name, entry in registry.user_entries.items()
        if entry is not previous_entries[registry].get(name)
    ]
    targets = [registry.user_entries[name][TARGET_KEY] for registry, name in registrations]
    subjects = [build_registered_subject(registry, name, shape, {}) for registry, name in registrations]
    for module in modules:
        for name, component in _find_unregistered_components(module, targets).items():
            subjects.append(replace(build_unregistered_subject(component, shape, {}), name=name))
    if not subjects:
        raise InputError(
            f"there is no prior, operator, task, noise model or solver in {paths}; subclass one such as pnp.Prior, "
            "or register a function that returns `pnp.from_denoiser(...)`"
        )
    return subjects


def _find_unregistered_components(module: ModuleType, targets: list[Any]) -> dict[str, Any]:
    """Return, by name, the public component instances and classes of `module` that `targets` do not use.

    A class that has a subclass or an instance is omitted, because checking those covers it.
    """
    referenced_names = _find_referenced_names(module, targets)
    candidates = {
        name: value for name, value in vars(module).items() if name not in referenced_names and not name.startswith("_")
    }
    covered_classes = {*map(type, candidates.values()), *(target for target in targets if isinstance(target, type))}

    def needs_check(value: Any) -> bool:
        if not isinstance(value, type):
            return isinstance(value, COMPONENT_TYPES) and _contains_user_code(value)
        is_defined_here = issubclass(value, COMPONENT_TYPES) and value.__module__ == module.__name__
        return is_defined_here and value not in covered_classes and not value.__subclasses__()

    return {name: value for name, value in candidates.items() if needs_check(value)}


def _find_referenced_names(module: ModuleType, targets: list[Any]) -> set[str]:
    """Return the global names of `module` that the code of `targets` references, directly or transitively."""
    referenced_names: set[str] = set()
    pending = list(targets)
    while pending:
        value = pending.pop()
        functions = filter(inspect.isfunction, vars(value).values() if isinstance(value, type) else [value])
        names = {name for function in functions for name in function.__code__.co_names} & vars(module).keys()
        pending += [vars(module)[name] for name in names - referenced_names]
        referenced_names |= names
    return referenced_names


def _contains_user_code(component: Any) -> bool:
    """Return True for an instance of a user's class or a wrapped user function, and False for a built-in component."""
    is_wrapped = isinstance(component, ArrayPrior)
    implementation = getattr(component.prior, "function", component.prior) if is_wrapped else component
    return str(getattr(implementation, "__module__", "")).partition(".")[0] not in BUILTIN_PACKAGES
