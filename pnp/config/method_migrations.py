"""Migrate a method of an earlier format to the current one on loading, so that it gives the same results."""

from dataclasses import replace

from pnp.config.choices import ComponentChoice
from pnp.config.method_schema import METHOD_FORMAT, Method, MethodOverrides
from pnp.config.priors import build_prior
from pnp.config.registry import FORMATS, PRIORS, SOLVERS
from pnp.config.schema import Settings, merge_layers
from pnp.config.solvers import collect_solver_layers


def migrate_method(method: Method) -> Method:
    """Return `method` in the current format."""
    if method.file.format == METHOD_FORMAT:
        return method
    for kind in method.kinds:
        if method.file.format == 1 and method.file.tuned.images:
            method = _pin_format_1_defaults(method, kind)
        method = _name_iterate_prior(method, kind)
    tasks = {kind: overrides and _version_start_method(overrides) for kind, overrides in method.file.tasks.items()}
    return replace(method, file=replace(_version_start_method(method.file), tasks=tasks, format=METHOD_FORMAT))


def _version_start_method[Overrides: MethodOverrides](overrides: Overrides) -> Overrides:
    """Mark the method of `start` as format 2, so that it is migrated when it is loaded."""
    start = {"prior": "cnn", "solver": "admm"} if overrides.start == "cnn+admm" else overrides.start
    return replace(overrides, start={"format": 2} | start) if isinstance(start, dict) else overrides


def _pin_format_1_defaults(method: Method, kind: str) -> Method:
    """State the solver defaults that a format 1 file was tuned with. It holds only what its search changed."""
    variant = method.resolve_variant(kind)
    old_tasks = FORMATS["method_1"].get(variant.solver.name or "")
    if old_tasks is None:
        return method
    prior = build_prior(variant.prior).component
    entry = variant.solver.get_entry(SOLVERS)
    prior_overrides = variant.prior.get_entry(PRIORS).get("solvers", {})
    old, new = (
        merge_layers(*collect_solver_layers(variant.solver, solver_entry, prior, kind, prior_overrides))
        for solver_entry in (entry | {"tasks": old_tasks}, entry)
    )
    differences = {key: value for key, value in old.items() if value != new.get(key)}
    if not differences:
        return method
    stated = ComponentChoice.from_value(_get_task_overrides(method, kind).solver).to_settings()
    return _update_task(method, kind, {"solver": stated | differences})


def _name_iterate_prior(method: Method, kind: str) -> Method:
    """Up to format 2, `admm` replaced `cnn` by the iterate-trained network wherever `haste` was set."""
    variant = method.resolve_variant(kind)
    if (variant.prior.name, variant.solver.name) != ("cnn", "admm") or variant.specialized_prior is False:
        return method
    if method.file.specialized_prior or _get_task_overrides(method, kind).specialized_prior:
        return method  # a hand-written file that omits `format`
    haste = merge_layers(SOLVERS["admm"]["tasks"].get(kind, {}), *variant.solver.layers).get("haste")
    if bool(haste) == bool(variant.specialized_prior):
        return method
    return _update_task(method, kind, {"specialized_prior": "cnn_iterate" if haste else False})


def _get_task_overrides(method: Method, kind: str) -> MethodOverrides:
    return method.file.tasks.get(kind) or MethodOverrides()


def _update_task(method: Method, kind: str, updates: Settings) -> Method:
    tasks = method.file.tasks | {kind: replace(_get_task_overrides(method, kind), **updates)}
    return replace(method, file=replace(method.file, tasks=tasks))
