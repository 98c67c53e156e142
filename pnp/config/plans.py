"""A plan: a method whose prior and solver are constructed for one kind of task."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from torch import Tensor

from pnp.arrays.validation import validate_positive
from pnp.config.choices import ComponentChoice
from pnp.config.components import BuiltComponent
from pnp.config.method_labels import get_method_label
from pnp.config.method_schema import Method
from pnp.config.methods import MAX_METHOD_DEPTH, load_method
from pnp.config.priors import build_prior
from pnp.config.registry import PRIORS
from pnp.config.schema import Settings
from pnp.config.solvers import build_solver, find_compatible_solvers, find_missing_requirement
from priors.base import Prior
from priors.errors import InputError
from solvers.algorithms.initial_estimate import InitialEstimateSolver
from solvers.base import Solver
from solvers.operator import LinearMap

INVERSE_PROBLEM_STRENGTH = 0.3
"""A penalty's weight is calibrated for denoising. On other tasks, tuning finds about this fraction of it best."""
SHORT_HASH_LENGTH = 8


class ComponentNames(NamedTuple):
    """The names of the prior, weights and solver that ran. A name is empty if there is no such component."""

    prior: str
    weights: str
    solver: str


@dataclass(frozen=True)
class Plan:
    """Everything that one restoration runs."""

    prior: Prior
    solver: Solver
    strength: float
    initial: Literal["guess", "random"] | Plan | Tensor
    """The method file's `start`: how the first iterate is made. A tensor is that iterate, on the domain."""
    double_below: float
    """Below this number of measurements per pixel, the solver runs twice its iterations."""
    search: list[str]
    """The settings that `pnp tune` varies."""
    settings: Settings
    """Everything but code that determines the result, including the settings of `initial` and the weights' hash."""
    modules: frozenset[str]
    """The modules that define its components."""
    method: Method
    kind: str
    components: ComponentNames
    specialized: Plan | None = None
    """The plan with the method's `specialized_prior`, which replaces this one on the problems that it supports."""
    lower_bound: float | None = None
    """The minimum value of a pixel, in normalized units."""
    seed: int = 0
    _plans_by_kind: dict[str, Plan] = field(default_factory=dict, repr=False)

    def get_plan_for_kind(self, kind: str, op: LinearMap) -> Plan:
        """Return the plan of the same method for another kind of task, such as one that has gaps or weights."""
        if kind != self.kind and kind not in self._plans_by_kind:
            plan = build_plan(self.method, kind, op)
            has_same_prior = (
                plan.settings["prior"] == self.settings["prior"] and plan.components.prior == self.components.prior
            )
            self._plans_by_kind[kind] = replace(plan, prior=self.prior) if has_same_prior else plan  # it is warmed up
        return self if kind == self.kind else self._plans_by_kind[kind]


def build_plan(method: Any, kind: str, op: LinearMap | None = None, depth: int = 0) -> Plan:
    """Return the plan of `method` for a kind of task. Raise InputError if its solver cannot use its prior or `op`."""
    if depth > MAX_METHOD_DEPTH:
        raise InputError(f"method {get_method_label(method)} leads back to itself through `start`")
    method = load_method(method)
    method.validate_kinds(kind)
    variant = method.resolve_variant(kind)
    prior = build_prior(variant.prior)
    prior_overrides = variant.prior.get_entry(PRIORS).get("solvers", {})
    solver, search = build_solver(variant.solver, prior.component, kind, prior_overrides)
    _validate_pairing(prior, solver, kind, op)

    is_penalized = solver.component.has_objective(prior.component) and kind != "denoise"
    strength = (variant.strength or (INVERSE_PROBLEM_STRENGTH if is_penalized else 1.0)) * math.prod(variant.factors)
    double_below = 0.0 if variant.double_below is None else validate_positive(variant.double_below, "double_below")
    initial: Any = variant.start or "guess"
    settings = {"prior": prior.settings, "solver": solver.settings, "strength": strength, "start": initial}
    modules = frozenset({prior.module, solver.module})
    if initial not in ("guess", "random"):
        initial = build_plan(initial, kind, op, depth + 1)
        settings["start"] = initial.settings
        modules |= initial.modules
    if double_below:
        settings["double_below"] = double_below
    if weights_hash := _get_weights_hash(prior.component):
        settings["weights_sha256"] = weights_hash

    plan = Plan(
        prior=prior.component,
        solver=solver.component,
        strength=strength,
        initial=initial,
        double_below=double_below,
        search=variant.search or search,
        settings=settings,
        modules=modules,
        method=method,
        kind=kind,
        components=_name_components(prior, solver),
    )
    if not variant.specialized_prior:
        return plan
    specialized = build_prior(ComponentChoice(str(variant.specialized_prior), layers=variant.prior.layers))
    _validate_pairing(specialized, solver, kind, op)
    return replace(
        plan,
        specialized=replace(plan, prior=specialized.component, components=_name_components(specialized, solver)),
        settings=settings | {"specialized_prior": specialized.settings},
        modules=modules | {specialized.module},
    )


def _validate_pairing(
    prior: BuiltComponent[Prior], solver: BuiltComponent[Solver], kind: str, op: LinearMap | None
) -> None:
    if not (requirement := find_missing_requirement(solver.component, prior.component, op)):
        return
    if isinstance(solver.component, InitialEstimateSolver):
        raise InputError(f"this baseline needs {requirement}; for any other task use the method guess")
    compatible = ", ".join(find_compatible_solvers(prior.component, kind, op))
    pairing = f"solver {solver.name} with prior {prior.name}"
    raise InputError(f"{pairing} cannot run: the solver needs {requirement}; solvers that fit: {compatible}")


def _get_weights_hash(prior: Prior) -> str:
    """Return the SHA-256 of each weights file of `prior`, separated by spaces."""
    return getattr(prior, "header", {}).get("sha256", "")


def _name_components(prior: BuiltComponent[Prior], solver: BuiltComponent[Solver]) -> ComponentNames:
    if isinstance(solver.component, InitialEstimateSolver):
        return ComponentNames("", "", "initial_estimate")
    hashes = "+".join(digest[:SHORT_HASH_LENGTH] for digest in _get_weights_hash(prior.component).split())
    path = str(prior.settings.get("weights") or "")
    return ComponentNames(prior.name, f"{path}@{hashes}" if path and hashes else path or hashes, solver.name)
