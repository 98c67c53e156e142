"""Combine the settings `methods=`, `prior=` and `solver=` into labeled methods."""

from pathlib import Path
from typing import Any

from pnp.config.factories import TARGET_KEY, omit_keys
from pnp.config.jobs.base import MultiMethodJobConfig
from pnp.config.method_labels import get_method_label, label_methods
from pnp.config.methods import select_method
from pnp.config.schema import Settings


def resolve_job_methods(job: MultiMethodJobConfig) -> dict[str, Any]:
    """Return the methods of `job` by label.

    A named prior is an additional method. Any other `prior` and `solver` settings override those of every method.
    """
    prior = job.prior or None
    solver = job.solver or None
    override_label = _format_overrides(prior) + _format_overrides(solver)
    if _names_component(prior):
        prior_method = {"prior": prior, "solver": solver, "keep_solver": _names_component(solver)}
        listed_methods = label_methods(job.methods) if job.methods else {}
        label = get_method_label(prior_method) + override_label
        return listed_methods | {label + " (prior)" * (label in listed_methods): prior_method}
    methods = label_methods(job.default_methods if job.methods is None else job.methods)
    if not prior and not solver:
        return methods
    suffix = (f"+{get_method_label({'solver': solver})}" if _names_component(solver) else "") + override_label
    return {label + suffix: select_method(method, prior, solver) for label, method in methods.items()}


def _names_component(settings: Settings | None) -> bool:
    return bool(settings and ("name" in settings or TARGET_KEY in settings))


def _format_overrides(settings: Settings | None) -> str:
    """Return ` key=value` for each setting other than the component's name."""
    overrides = omit_keys(settings or {}, "name", TARGET_KEY)
    return "".join(f" {key}={Path(value).name if key == 'weights' else value}" for key, value in overrides.items())
