"""Select a method's solver and hyperparameters on a tuning set. Every method gets the same search and budget."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from pnp.config.choices import ComponentChoice
from pnp.config.method_schema import METHOD_FORMAT, Method, MethodOverrides
from pnp.config.methods import load_method
from pnp.config.plans import Plan, build_plan
from pnp.config.schema import Settings, merge_layers
from pnp.config.solvers import find_compatible_solvers
from pnp.metrics.scoring import ScoringProtocol
from pnp.operators import Operator
from pnp.studies.cases import Case, evaluate_plan
from pnp.studies.search import Point, run_coordinate_search
from pnp.studies.workers import map_parallel
from priors.errors import InputError

MIN_SOLVER_IMPROVEMENT = 0.1
"""In dB, for another solver to replace the method's. Less is within the sampling error of a small tuning set."""
MAX_CASE_PSNR = 50.0
"""In dB. Without this cap, one exactly recovered case would dominate the mean. 8-bit quantization is at 59 dB."""
COMPONENT_KEYS = ("prior", "solver")
"""The keys of a method file whose values are component choices."""


@dataclass(frozen=True)
class TuningOutcome:
    """The content of a tuned method file, and the mean PSNR in dB before and after tuning one task kind."""

    method_settings: Settings
    initial_psnr: float
    final_psnr: float


def tune_task_kind(
    method: Any,
    cases: list[Case],
    budget: int,
    search_keys: list[str] | None = None,
    on_trial: Callable[[], None] = lambda: None,
    workers: int = 1,
) -> TuningOutcome:
    """Tune `method` on `cases`, whose operators have one kind.

    Each other compatible solver is evaluated once, unless `search_keys` is given or the method fixes its solver. A
    coordinate search of `budget` trials then varies `search_keys`, by default the method's `search`, for the best.
    """
    if budget < 1:
        raise InputError(f"budget={budget} is invalid; it must be at least 1")
    op = cases[0].op
    original = load_method(method)
    original_plan = build_plan(original, op.kind, op)
    _build_initial_point(original_plan, search_keys)  # rejects an invalid key before any solver runs
    settings = build_standalone_settings(original)
    objective = _TuningObjective(load_method(settings), cases, workers)
    initial_psnr = best_psnr = objective.compute_mean_psnr(original)
    task_settings = settings["tasks"].get(op.kind, {})
    if not search_keys and not original.keeps_solver(op.kind):
        candidates = _list_solver_candidates(objective, original_plan, op)
        scores = list(map(objective.score_candidate, candidates))
        if max(scores, default=-np.inf) > initial_psnr + MIN_SOLVER_IMPROVEMENT:
            best_psnr, task_settings = max(scores), candidates[np.argmax(scores)]

    def apply_point(point: Point) -> Settings:
        return merge_layers(task_settings, *(_nest_setting(key, value) for key, value in point.items()))

    def score_point(point: Point) -> float:
        on_trial()
        return objective.score_candidate(apply_point(point))

    initial_point = _build_initial_point(build_plan(objective.build_method(task_settings), op.kind, op), search_keys)
    best_point, best_psnr = run_coordinate_search(score_point, initial_point, best_psnr, budget)
    settings["tasks"][op.kind] = apply_point(best_point)
    settings["tuned"] = {
        "budget": budget,
        "psnr": original.file.tuned.psnr | {op.kind: round(best_psnr, 2)},
        "images": sorted(original.tuning_images | {case.source_hash for case in cases}),
    }
    return TuningOutcome(settings, initial_psnr, best_psnr)


def build_standalone_settings(method: Method) -> Settings:
    """Return `method` as a file in the current format without a `base`, so no change to another method affects it."""
    if method.base is None:
        common = _serialize_overrides(method.file)
        tasks = {kind: _serialize_overrides(overrides) for kind, overrides in method.file.tasks.items() if overrides}
    else:
        common = {}
        tasks = {kind: _serialize_overrides(_flatten_bases(method, kind)) for kind in method.kinds}
    name = {"name": method.file.name} if method.file.name else {}
    return {"format": METHOD_FORMAT, **name, **common, "tasks": tasks}


@dataclass(frozen=True)
class _TuningObjective:
    """The mean PSNR on `cases`, as a function of the entry of `method` for their task kind."""

    method: Method
    cases: list[Case]
    workers: int

    def build_method(self, task_settings: Settings) -> Method:
        """Return `method` with this entry. The other entries stay, since a noise model can select another kind."""
        tasks = self.method.file.tasks | {self.cases[0].op.kind: MethodOverrides(**task_settings)}
        return replace(self.method, file=replace(self.method.file, tasks=tasks))

    def compute_mean_psnr(self, method: Method) -> float:
        """Return the mean of the capped PSNRs. Each worker evaluates one shard of the cases."""
        shard_count = min(len(self.cases), self.workers if self.workers > 0 else os.cpu_count() or 1)
        shards = [slice(index, None, shard_count) for index in range(shard_count)]
        results = map_parallel(partial(_score_shard, self.cases), [(method, shard) for shard in shards], self.workers)
        scores = np.empty(len(self.cases))
        for shard, shard_scores in zip(shards, results, strict=True):
            scores[shard] = shard_scores
        return float(np.minimum(scores, MAX_CASE_PSNR).mean())

    def score_candidate(self, task_settings: Settings) -> float:
        """Return the mean PSNR with this entry, or −∞ if it fails."""
        try:
            return self.compute_mean_psnr(self.build_method(task_settings))
        except Exception:  # a trial may diverge or leave a setting's valid range, and a user's prior may raise anything
            return -np.inf


def _score_shard(cases: list[Case], request: tuple[Method, slice]) -> list[float]:
    method, shard = request
    plan = build_plan(method, cases[0].op.kind, cases[0].op)
    return [evaluate_plan(plan, case, ScoringProtocol(), record_curve=False)[0]["psnr"] for case in cases[shard]]


def _list_solver_candidates(objective: _TuningObjective, plan: Plan, op: Operator) -> list[Settings]:
    """Return a task entry for each other solver that may converge to another estimate than the solver of `plan`.

    Solvers that minimize the same explicit objective count as one. The order is alphabetical, for built-in and
    registered solvers alike, and the first of several equivalent or tied solvers is used.
    """
    prior = _serialize_choice(plan.method.resolve_variant(op.kind).prior)
    has_minimizer = plan.solver.has_objective(plan.prior)
    candidates = []
    for name in sorted(set(find_compatible_solvers(plan.prior, op.kind, op)) - {plan.settings["solver"].get("name")}):
        candidate = {"prior": prior, "solver": {"name": name}}
        is_minimizer = build_plan(objective.build_method(candidate), op.kind, op).solver.has_objective(plan.prior)
        if not (has_minimizer and is_minimizer):
            has_minimizer |= is_minimizer
            candidates.append(candidate)
    return candidates


def _build_initial_point(plan: Plan, search_keys: list[str] | None) -> Point:
    """Return the current values of the searched settings. Zeros are omitted, since the search is logarithmic."""
    point = {}
    for key in search_keys or plan.search:
        group, _, name = key.rpartition(".")
        value = (plan.settings.get(group, {}) if group else plan.settings).get(name)
        if key == "solver.floor" and value is None:
            value = plan.prior.floor
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise InputError(f"search: {key}={value!r} is not a numeric setting of the method; choose another key")
        if value > 0:
            point[key] = value
    return point


def _nest_setting(key: str, value: float) -> Settings:
    """Return `{"solver": {"level": value}}` for the key `solver.level`."""
    group, _, name = key.partition(".")
    return {group: {name: value} if name else value}


def _flatten_bases(method: Method, kind: str) -> MethodOverrides:
    """Return the settings of `method` for `kind`, with those that it inherits."""
    variant = method.resolve_variant(kind)
    is_scaled = any(factor != 1 for factor in variant.factors)
    return MethodOverrides(
        prior=_serialize_choice(variant.prior),
        specialized_prior=variant.specialized_prior,
        solver=_serialize_choice(variant.solver),
        strength=build_plan(method, kind).strength if is_scaled else variant.strength,
        start=variant.start,
        double_below=variant.double_below,
        search=variant.search,
        keep_solver=method.keeps_solver(kind),
    )


def _serialize_overrides(overrides: MethodOverrides) -> Settings:
    """Return the keys that `overrides` sets. Named components become mappings, into which settings can be merged."""
    defaults = vars(MethodOverrides())
    values = {key: getattr(overrides, key) for key in defaults}
    values |= {key: _serialize_choice(ComponentChoice.from_value(values[key])) for key in COMPONENT_KEYS}
    return {key: value for key, value in values.items() if value is not defaults[key]}


def _serialize_choice(choice: ComponentChoice) -> Any:
    """Return the settings of `choice`, its instance if it was given as an object, or `None` if it is empty."""
    return (choice.to_settings() or None) if choice.instance is None else choice.instance
