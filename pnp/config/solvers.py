"""Construct the solver of a choice from the layers of its settings."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace

from pnp.config.choices import ComponentChoice
from pnp.config.components import BuiltComponent
from pnp.config.factories import build_factory, get_last_value, omit_keys
from pnp.config.method_schema import get_task_fallbacks
from pnp.config.registry import SOLVERS
from pnp.config.schema import Layer
from priors.base import AnalysisPrior, Prior
from priors.errors import InputError, format_qualified_name
from solvers.base import Solver
from solvers.operator import LinearMap

DEFAULT_DENOISER_SOLVERS = {"random": "vamp", "structured": "admm"}
"""The solver of a denoiser that names none, as in most tuned methods. Other kinds of task get `hqs`."""


@dataclass
class TuningOptions:
    """The keys of a solver's file that are not arguments of the solver."""

    search: list[str] = field(default_factory=lambda: ["strength"])


def build_solver(
    choice: ComponentChoice, prior: Prior, kind: str, prior_overrides: dict[str, Layer]
) -> tuple[BuiltComponent[Solver], list[str]]:
    """Return the solver of `choice`, and the settings that tuning varies.

    Args:
        choice: the solver and the settings of the method.
        prior: decides the default solver, and whether it splits on filters.
        kind: the kind of task.
        prior_overrides: the `solvers` entry of the prior's file.
    """
    if choice.instance is not None:
        return BuiltComponent.from_instance(_validate_solver(choice.instance), choice), TuningOptions().search
    if choice.identity is None:
        denoiser_default = DEFAULT_DENOISER_SOLVERS.get(get_task_fallbacks(kind)[0], "hqs")
        choice = replace(choice, name="admm" if isinstance(prior, AnalysisPrior) else denoiser_default)
    layers = collect_solver_layers(choice, choice.get_entry(SOLVERS), prior, kind, prior_overrides)
    factory = build_factory("solver", *layers, extras=TuningOptions)
    return BuiltComponent.from_factory(_validate_solver(factory()), choice, factory), factory.extras.search


def collect_solver_layers(
    choice: ComponentChoice, entry: Layer, prior: Prior, kind: str, prior_overrides: dict[str, Layer]
) -> list[Layer]:
    """Return the layers of a solver's settings, of which later ones win. `entry` is the content of its file."""
    overrides = prior_overrides.get(choice.name or "", {})
    if isinstance(prior, AnalysisPrior) and "filters" in entry and get_last_value("split", *choice.layers) != "image":
        layers = [entry, entry["filters"], overrides.get("filters", {})]
    else:
        layers = [entry, *_get_task_layers(entry, kind), overrides, *_get_task_layers(overrides, kind)]
    return [*(omit_keys(layer, "tasks", "filters") for layer in layers), *choice.layers]


def find_missing_requirement(solver: Solver, prior: Prior, op: LinearMap | None) -> str | None:
    """Return the requirement of `solver` that `prior` or `op` does not meet, or `None`."""
    return solver.check_prior_support(prior) or (None if op is None else solver.check_operator_support(op))


def find_compatible_solvers(prior: Prior, kind: str = "random", op: LinearMap | None = None) -> list[str]:
    """Return the names of the solvers that can use `prior`, and `op` if it is given."""
    names = []
    for name in SOLVERS.list_names():
        # A plugin's solver that cannot be constructed is omitted. `pnp list`, `pnp check` and any use of it say why.
        with suppress(Exception) if name in SOLVERS.user_entries else nullcontext():
            solver = build_solver(ComponentChoice(name), prior, kind, {})[0].component
            if not find_missing_requirement(solver, prior, op):
                names.append(name)
    return names


def _validate_solver(value: object) -> Solver:
    if isinstance(value, type):
        raise InputError(f"{format_qualified_name(value)} is a class; give an object of it, as in {value.__name__}()")
    if not isinstance(value, Solver):
        raise InputError(f"a {type(value).__name__} is no solver; subclass pnp.Solver")
    return value


def _get_task_layers(entry: Layer, kind: str) -> list[Layer]:
    return [entry.get("tasks", {}).get(name) or {} for name in get_task_fallbacks(kind)]
