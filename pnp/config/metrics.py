"""Construction of metric functions `(estimate, truth)` from the `metrics` setting."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pnp.config.factories import TARGET_KEY, Factory, build_factory, omit_keys
from pnp.config.registry import METRICS, YAML_SUFFIXES, Target
from pnp.config.schema import Settings
from priors.errors import InputError, make_unknown_name_error

DEFAULT_METRICS = ("psnr", "ssim")
"""Every run computes these, whichever metrics its tables show."""


@dataclass
class MetricDisplay:
    """The settings of a metric file that are not arguments of the metric function."""

    lower_is_better: bool | None = None
    title: str | None = None
    unit: str = ""
    decimals: int | None = None


def register_metric(name: str, **settings: Any) -> Callable[[Target], Target]:
    """Return a decorator that registers a function `(estimate, truth)` under a name for `metrics=`.

    The function receives two NumPy arrays with values in [0, 1], and returns a scalar.

    Args:
        name: the name for `metrics=`, and that of its column in results.csv.
        settings: keyword arguments for the function, and any of `lower_is_better`, `title`, `unit` and `decimals`.
            Without `lower_is_better`, the direction is inferred from the values for a less and a more noisy image.

    Example:
        >>> @pnp.register_metric("worst", lower_is_better=True)
        ... def worst(estimate, truth):
        ...     return abs(estimate - truth).max()
        >>> bool(pnp.compare(np.tri(16), "denoise", ["tv"], metrics=["worst"])["worst"].item() < 0.5)
        True
    """
    if not isinstance(name, str):
        raise InputError('register_metric needs a name, as in @pnp.register_metric("mine")')
    return METRICS.register(name, **settings)


def resolve_metrics(metrics: Any, lower_is_better: Any = None) -> dict[str, Settings]:
    """Return the settings of each metric by column name.

    Args:
        metrics: one metric, a list, or a mapping from column names to metrics.
        lower_is_better: the metrics that are minimized, or a mapping from metric names to booleans.
    """
    if isinstance(metrics, Mapping) and not {"name", TARGET_KEY} & metrics.keys():
        named_metrics = [(str(name), metric) for name, metric in metrics.items()]
    else:
        named_metrics = [
            (_get_metric_name(metric), metric)
            for metric in (metrics if isinstance(metrics, list | tuple) else [metrics])
        ]
    settings_by_name = {name: _get_metric_settings(metric) for name, metric in named_metrics}
    if not settings_by_name or len(settings_by_name) < len(named_metrics):
        raise InputError(
            f"metrics must list one or more metrics with different names, not {[name for name, _ in named_metrics]}; "
            "pass a mapping to name them"
        )
    for name, is_lower in _parse_directions(lower_is_better).items():
        if name not in settings_by_name:
            raise make_unknown_name_error("metric in lower_is_better", name, settings_by_name)
        settings_by_name[name] |= {"lower_is_better": is_lower}
    return settings_by_name


def build_metric_factory(settings: Settings) -> Factory[MetricDisplay]:
    """Return the validated factory of the metric with these `settings`."""
    entry = {} if TARGET_KEY in settings else METRICS[settings["name"]]
    if (
        callable(target := settings.get(TARGET_KEY))
        and omit_keys(settings, TARGET_KEY).keys() <= vars(MetricDisplay()).keys()
    ):
        # Without arguments to validate, the signature is not inspected: a compiled function has none.
        return Factory(target, {}, MetricDisplay(**omit_keys(settings, TARGET_KEY)))
    return build_factory("metric", entry, omit_keys(settings, "name"), extras=MetricDisplay, positional_count=2)


def _get_metric_settings(metric: Any) -> Settings:
    if isinstance(metric, Mapping):
        return dict(metric)
    if not callable(metric):
        return {"name": str(metric)}
    registered = [entry for entry in METRICS.user_entries.values() if entry[TARGET_KEY] is metric]
    return dict(registered[0]) if registered else {TARGET_KEY: metric}


def _get_metric_name(metric: Any) -> str:
    if isinstance(metric, Mapping):
        if not {"name", TARGET_KEY} & metric.keys():
            raise InputError(f"a metric needs a name or a _target_, and {dict(metric)} has neither")
        return (
            _get_metric_name(metric["name"])
            if "name" in metric
            else _get_metric_name(metric[TARGET_KEY]).rpartition(".")[2]
        )
    if not callable(metric):
        return Path(metric).stem if str(metric).endswith(YAML_SUFFIXES) else str(metric)
    function = getattr(metric, "func", metric)  # unwraps a functools.partial
    return getattr(function, "__name__", type(function).__name__).strip("<>")


def _parse_directions(lower_is_better: Any) -> dict[str, bool]:
    if isinstance(lower_is_better, Mapping):
        return {_get_metric_name(metric): bool(is_lower) for metric, is_lower in lower_is_better.items()}
    if isinstance(lower_is_better, bool):
        raise InputError(f'lower_is_better={lower_is_better} must be a list of metric names, such as ["mine"]')
    is_single_metric = isinstance(lower_is_better, str) or not isinstance(lower_is_better, Iterable | None)
    return dict.fromkeys(map(_get_metric_name, [lower_is_better] if is_single_metric else lower_is_better or []), True)
