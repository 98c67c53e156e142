"""Validate metrics before any solver runs, and add their scores to rows."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pnp.config.metrics import DEFAULT_METRICS, MetricDisplay, build_metric_factory
from pnp.config.schema import Settings
from pnp.metrics.metric import SECONDS_COLUMN, Metric, MetricColumn
from pnp.metrics.scoring import ScoringProtocol
from pnp.studies.fingerprints import compute_fingerprint, hash_source_code
from pnp.studies.rows import RESERVED_NAMES, Row
from priors.errors import InputError, format_failure_status

PROBE_NOISE_STDS = (0.01, 0.2)
"""A metric is probed with the ground truth plus Gaussian noise of these standard deviations: 40 dB and 14 dB."""


def build_metrics(metric_settings: dict[str, Settings], truth: np.ndarray, scoring: ScoringProtocol) -> list[Metric]:
    """Return the metrics other than `seconds`. Raise InputError for one that fails on a noisy copy of `truth`."""
    seconds_entry = (SECONDS_COLUMN.name, {"name": SECONDS_COLUMN.name})
    return [
        _build_metric(name, settings, truth, scoring)
        for name, settings in metric_settings.items()
        if (name, settings) != seconds_entry
    ]


def select_columns(metric_settings: dict[str, Settings], metrics: list[Metric]) -> list[MetricColumn]:
    """Return the columns that `metric_settings` names, in its order."""
    columns = {metric.column.name: metric.column for metric in metrics} | {SECONDS_COLUMN.name: SECONDS_COLUMN}
    return [columns[name] for name in metric_settings]


def build_column(name: str, display: MetricDisplay) -> MetricColumn:
    """Return the column of the metric `name`, with defaults for what `display` omits."""
    return MetricColumn(name, display.title or name, bool(display.lower_is_better), display.unit, display.decimals)


def find_missing_metrics(row: Row, metrics: list[Metric]) -> list[Metric]:
    """Return the `metrics` for which `row` has no score, or a score with another fingerprint."""
    fingerprints = row.get("scored_by", {})
    return [metric for metric in metrics if fingerprints.get(metric.column.name) != metric.fingerprint]


def add_scores(
    row: Row, metrics: list[Metric], scoring: ScoringProtocol, estimate: np.ndarray, truth: np.ndarray
) -> Row:
    """Return `row` with the scores of `metrics`. A metric that raises gets NaN, and its error under `unscored`."""
    scores: dict[str, Any] = {"scored_by": dict(row.get("scored_by", {})), "unscored": {}}
    for metric in metrics:
        name = metric.column.name
        try:
            scores[name] = scoring.compute_score(metric.function, estimate, truth)
            scores["scored_by"][name] = metric.fingerprint
        except Exception as error:  # a user's function may raise anything
            scores[name] = np.nan
            scores["scored_by"].pop(name, None)
            scores["unscored"][name] = format_failure_status(error)
    return row | scores


def _build_metric(name: str, settings: Settings, truth: np.ndarray, scoring: ScoringProtocol) -> Metric:
    if name in RESERVED_NAMES:
        raise InputError(f"a metric cannot be named {name!r}, which is reserved in the results; choose another name")
    factory = build_metric_factory(settings)
    function = partial(factory.target, **factory.keywords)
    display = factory.extras
    fingerprint = name
    lower_is_better = display.lower_is_better
    if settings != {"name": name} or name not in DEFAULT_METRICS:
        noise = np.random.default_rng(0).standard_normal(truth.shape, np.float32)
        try:
            probe_scores = [scoring.compute_score(function, truth + std * noise, truth) for std in PROBE_NOISE_STDS]
        except Exception as error:  # a user's function may raise anything
            raise InputError(
                f"metric {name}(estimate, truth) must return one number, but {format_failure_status(error)}"
            ) from error
        # The probe scores identify code that has no source file, such as a notebook's.
        code_hashes = hash_source_code([getattr(factory.target, "__module__", "")])
        fingerprint = compute_fingerprint(code_hashes, factory.keywords, *probe_scores)
        if lower_is_better is None:
            lower_is_better = probe_scores[0] < probe_scores[1]
    title = display.title if settings.get("name", name) == name else None  # a user's label overrides the title
    column = build_column(name, replace(display, title=title, lower_is_better=lower_is_better))
    return Metric(column, function, fingerprint)
