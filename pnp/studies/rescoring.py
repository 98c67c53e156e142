"""Metrics for finished runs: the recorded ones, and new ones computed from the stored float arrays."""

from dataclasses import replace

import numpy as np

from pnp.config.metrics import DEFAULT_METRICS, build_metric_factory
from pnp.config.registry import METRICS
from pnp.config.schema import Settings
from pnp.metrics.metric import SECONDS_COLUMN, Metric, MetricColumn
from pnp.metrics.scoring import ScoringProtocol
from pnp.studies.rows import Row
from pnp.studies.scores import add_scores, build_column, build_metrics, find_missing_metrics
from pnp.studies.store import Run, read_float_image
from priors.errors import InputError, make_unknown_name_error

_DEFAULT_COLUMNS = [build_column(name, build_metric_factory({"name": name}).extras) for name in DEFAULT_METRICS]


def get_recorded_columns(runs: list[Run]) -> list[MetricColumn]:
    """Return the union of the runs' metric columns. A run that records none has those of `DEFAULT_METRICS`."""
    columns: dict[str, MetricColumn] = {}
    for run in runs:
        recorded_columns = [MetricColumn(**fields) for fields in run.record.get("metrics", [])]
        for column in recorded_columns or _DEFAULT_COLUMNS:
            if columns.setdefault(column.name, column).lower_is_better != column.lower_is_better:
                raise InputError(f"the runs disagree on lower_is_better for {column.name}; report the runs separately")
    return list(columns.values())


def rescore_runs(runs: list[Run], metric_settings: dict[str, Settings]) -> tuple[list[Run], list[MetricColumn]]:
    """Return copies of `runs` whose rows have these metrics, and the metrics' columns. No file is written."""
    columns = {column.name: column for column in (*_DEFAULT_COLUMNS, SECONDS_COLUMN, *get_recorded_columns(runs))}
    new_settings = {
        name: settings for name, settings in metric_settings.items() if not _is_recorded(name, settings, runs)
    }
    for name, settings in new_settings.items():
        if settings == {"name": name} and name not in METRICS.list_names():
            error = make_unknown_name_error("metric", name, {*METRICS.list_names(), *columns})
            raise InputError(f"{error}; add plugins=FILE for your own")
    if new_settings:
        results = [(run, row) for run in runs for row in run.record["rows"] if row["status"] == "ok"]
        if not results:
            raise InputError(f"the runs have no successful result to score with {', '.join(new_settings)}")
        run, row = results[0]
        metrics = build_metrics(new_settings, _require_float_image(run, row, "truth_floats"), _get_protocol(run, row))
        columns |= {metric.column.name: metric.column for metric in metrics}
        runs = [_rescore_run(run, metrics) for run in runs]
    return runs, [columns[name] for name in metric_settings]


def _is_recorded(name: str, settings: Settings, runs: list[Run]) -> bool:
    """Return True if every run has scores for `name`. A metric that a plugin has loaded may have changed since."""
    is_in_every_run = name in (*DEFAULT_METRICS, SECONDS_COLUMN.name) or all(
        any(column.name == name for column in get_recorded_columns([run])) for run in runs
    )
    return is_in_every_run and settings == {"name": name} and name not in METRICS.user_entries


def _rescore_run(run: Run, metrics: list[Metric]) -> Run:
    def rescore_row(row: Row) -> Row:
        if row["status"] != "ok" or not (missing_metrics := find_missing_metrics(row, metrics)):
            return row
        estimate, truth = (_require_float_image(run, row, key) for key in ("floats", "truth_floats"))
        return add_scores(row, missing_metrics, _get_protocol(run, row), estimate, truth)

    return replace(run, record=run.record | {"rows": list(map(rescore_row, run.record["rows"]))})


def _require_float_image(run: Run, row: Row, path_key: str) -> np.ndarray:
    image = read_float_image(run.path, row.get(path_key))
    if image is None:
        raise InputError(f"{run.path} kept no floats to score; run the comparison again with this metric")
    return image


def _get_protocol(run: Run, row: Row) -> ScoringProtocol:
    protocols = (part["metric"] for part in run.record["config"]["parts"])
    settings = next(settings for settings in protocols if settings["protocol"] == row["protocol"])
    return ScoringProtocol(settings["border"], settings["align"])
