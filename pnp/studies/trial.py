"""One image under one task, measured once and restored by every method. Trials are independent and picklable."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from pnp.config.factories import omit_keys
from pnp.config.method_schema import Method
from pnp.config.plans import Plan, build_plan
from pnp.config.schema import Settings
from pnp.config.tasks import Task
from pnp.io.datasets import Sample
from pnp.metrics.metric import Metric
from pnp.metrics.scoring import ScoringProtocol
from pnp.operators import Operator
from pnp.operators.initial_estimate import render_measurements
from pnp.solving.warm_up import warm_up_plan
from pnp.studies.cases import Case, build_case, evaluate_plan
from pnp.studies.fingerprints import compute_fingerprint, hash_runtime_objects, hash_source_code
from pnp.studies.rows import Row
from pnp.studies.scores import add_scores, find_missing_metrics
from pnp.studies.store import RunDirectory, read_float_image
from priors.errors import InputError, format_failure_status
from solvers.operator import count_measurements


@dataclass
class MethodEntry:
    """A method of a study, with its cached plan for each operator kind."""

    method: Method
    plans: dict[str, Plan] = field(default_factory=dict)
    _settings: dict[str, Settings] = field(default_factory=dict)

    def resolve_plan(self, op: Operator) -> Plan:
        """Return the plan for `op.kind`. Raise InputError if the method cannot run on `op`."""
        if op.kind not in self.plans:
            self.plans[op.kind] = build_plan(self.method, op.kind, op)
        return self.plans[op.kind]

    def resolve_settings(self, kind: str) -> Settings:
        """Return everything but source code that affects the results of `plans[kind]`."""
        if kind not in self._settings:
            self._settings[kind] = self.plans[kind].settings | hash_runtime_objects(self.plans[kind])
        return self._settings[kind]


@dataclass(frozen=True)
class TrialContext:
    """The state that all trials of a study share."""

    methods: dict[str, MethodEntry]
    metrics: list[Metric]
    estimate_noise: bool
    device: str
    directory: RunDirectory | None
    code_hashes: dict[str, str]
    """Of the source code that affects the results."""


@dataclass(frozen=True)
class Trial:
    """The work on one image. `base_row` holds the columns that are known before the image is loaded."""

    base_row: Row
    load_sample: Callable[[], Sample]
    task: Task
    scoring: ScoringProtocol
    context: TrialContext

    def generate_rows(self, on_status: Callable[[str], None] = lambda text: None) -> Iterator[Row]:
        """Yield a row for each method. `on_status` gets a message before each method that is run, not reused."""
        context = self.context
        try:
            sample = self.load_sample()
            case = build_case(sample, self.task, context.estimate_noise, context.device)
        except InputError as error:
            yield from (self.base_row | {"method": label, "status": f"failed: {error}"} for label in context.methods)
            return
        row = self.base_row | {
            "case": case.fingerprint,
            "image_hash": compute_fingerprint(case.truth),
            "sigma": case.observation.compute_rms_sigma(),
            "rate": count_measurements(case.op, case.y) / case.truth.size,
            "noise": str(case.observation.noise),
            "black": sample.black,
            "white": sample.white,
        }
        if directory := context.directory:
            row["truth_file"] = directory.save_image(row, "_truth", case.truth)
            row["input_file"] = directory.save_image(row, "_input", render_measurements(case.op, case.y))
        for label in context.methods:
            yield self._evaluate_method(row | {"method": label}, case, on_status)

    def _evaluate_method(self, row: Row, case: Case, on_status: Callable[[str], None]) -> Row:
        """Return `row` completed from the run directory, or by a warm-up and a timed restoration."""
        directory = self.context.directory
        try:
            plan = self.context.methods[row["method"]].resolve_plan(case.op)
            if directory:
                row, key = self._add_method_hash(row, plan, case)
                if stored_row := self._load_stored_row(directory, key, case):
                    return stored_row | {"data": row["data"], "reused": True}
            on_status(f"{row['method']} on {row['image']}")
            with suppress(Exception):  # the timed run reports any error that matters
                warm_up_plan(plan, case.observation.op, case.observation.y.to(self.context.device))
            values, estimate = evaluate_plan(plan, case, self.scoring, record_curve=directory is not None)
        except Exception as error:  # a user's prior may raise anything, which must not stop the other methods
            return row | {"status": format_failure_status(error)}
        row = add_scores(row | values | {"status": "ok"}, self.context.metrics, self.scoring, estimate, case.truth)
        return directory.save_result(key, row, estimate, case.truth) if directory else row

    def _add_method_hash(self, row: Row, plan: Plan, case: Case) -> tuple[Row, str]:
        """Return `row` with `method_hash` and `tuned_on_image`, and the key under which its result is stored."""
        entry = self.context.methods[row["method"]]
        row = row | {
            "method_hash": compute_fingerprint(entry.resolve_settings(plan.kind), hash_source_code(plan.modules)),
            "tuned_on_image": case.source_hash in entry.method.tuning_images,
        }
        # The noise model can select the method's settings for another task kind, so the key covers all kinds.
        method_files = list(entry.method.iterate_files())
        # The key omits `data`, so an image that two data sets share is restored once.
        key = compute_fingerprint(omit_keys(row, "data"), self.context.device, self.context.code_hashes, method_files)
        return row, key

    def _load_stored_row(self, directory: RunDirectory, key: str, case: Case) -> Row | None:
        """Return the stored row with any missing scores added, or `None` if the method has to run."""
        row = directory.load_row(key)
        if row is None or not (missing_metrics := find_missing_metrics(row, self.context.metrics)):
            return row
        estimate = read_float_image(directory.path, row.get("floats"))
        if estimate is None:
            return None
        row = add_scores(row, missing_metrics, self.scoring, estimate, case.truth)
        directory.save_row(key, row)
        return row
