"""`pnp.compare` and `pnp.rescore`, and the sequences that they share with `pnp compare` and `pnp report`."""

import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from pnp.config.data import open_dataset
from pnp.config.jobs.base import validate_worker_count
from pnp.config.jobs.comparing import FigureSettings, validate_seeds
from pnp.config.method_labels import label_methods
from pnp.config.metrics import DEFAULT_METRICS, resolve_metrics
from pnp.config.registry import get_default_methods
from pnp.config.schema import Settings, validate_settings
from pnp.config.tasks import build_simulated_tasks
from pnp.metrics.scoring import ScoringProtocol
from pnp.report.comparison import Comparison
from pnp.studies.fingerprints import compute_fingerprint
from pnp.studies.rows import Row, list_metric_failures, to_data_frame
from pnp.studies.store import Run, RunDirectory, find_runs, validate_report_directory
from pnp.studies.study import Study, StudyPart


@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    """Where a comparison is stored, and what its report shows."""

    directory: str | Path | None
    """`None` selects `runs/NAME-HASH`."""
    name: str | None = None
    """`NAME` in that default. `None` selects the names of the tasks."""
    overwrite: bool
    stores_floats: bool
    command: str
    """The command that reproduces the run."""
    figure: FigureSettings
    published: list[Settings] = field(default_factory=list)
    views: list[str] = field(default_factory=list)


def run_comparison(
    study: Study,
    options: OutputOptions,
    workers: int,
    on_progress: Callable[..., None] = lambda text=None, done=None: None,
) -> Comparison:
    """Run `study` in its run directory, reusing stored rows, and write the tables, the figures and the report.

    `on_progress` is called with a status message as `text`, or with the number of finished rows as `done`.
    """
    options.figure.validate_against_images(study.image_names, study.generate_image_shapes())
    config = study.resolve_config()
    fingerprint = compute_fingerprint(config)
    name = options.name or "-".join(dict.fromkeys(part.task.name for part in study.parts))
    path = Path(f"runs/{name}-{fingerprint[:8]}" if options.directory is None else options.directory).expanduser()
    directory = RunDirectory(path, fingerprint, options.overwrite, options.stores_floats)
    metadata = {
        "job": "compare",
        "metrics": list(map(asdict, study.columns)),
        "command": options.command,
        "published": options.published,
        "views": options.views,
        "figure": vars(options.figure),
    }
    directory.write_record(config, None, **metadata)
    rows = []
    for row in study.generate_rows(directory, on_progress, workers):
        rows.append(row)
        on_progress(done=len(rows))
    comparison = Comparison([Run(path, directory.write_record(config, rows, **metadata))])
    _write_report(comparison, path, options.figure)
    return comparison


def merge_runs(
    runs: list[Run],
    output_directory: Path | None,
    overwrite: bool,
    metric_settings: dict[str, Settings] | None,
    methods: Any = None,
    figure_overrides: Settings | None = None,
) -> Comparison:
    """Merge and rescore `runs` as `Comparison` does, and write the report to `output_directory` if it is given."""
    if output_directory is None:
        return Comparison(runs, metric_settings, methods)
    validate_report_directory(output_directory, runs, overwrite)
    comparison = Comparison(runs, metric_settings, methods)
    _write_report(comparison, output_directory, comparison.resolve_figure_settings(figure_overrides or {}))
    return comparison


def compare(
    images: Any,
    op: Any,
    methods: Any = None,
    *,
    metrics: Any = DEFAULT_METRICS,
    lower_is_better: Any = None,
    noise: Any = None,
    sigma: float | str | list[Any] | None = None,
    seed: int | list[int] = 0,
    measured: str | Path | None = None,
    border: int = 0,
    estimate_noise: bool = False,
    device: str = "cpu",
    workers: int = 1,
    out: str | Path | None = None,
    overwrite: bool = False,
    floats: bool = True,
    figure: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """Give every method the same measurements of every image, and return the rows of results.csv.

    Args:
        images: arrays in [0, 1] or of an 8- or 16-bit type (one, a list or a mapping), a directory, or the name of a
            data set.
        op: an operator, a function from a shape to an operator, a task such as `{"name": "spc", "rate": 0.2}`, or a
            list of these.
        methods: a list of methods or priors, or a mapping from labels to them.
        metrics: a list of names and functions `f(estimate, truth)`, or a mapping from column names to them. The
            tables show these. The rows always include PSNR and SSIM.
        lower_is_better: the metrics for which a lower score is better, or a mapping from their names to booleans. The
            direction of any other function is inferred from its scores on a slightly and a very noisy image.
        noise: the noise to add, such as `{"name": "poisson", "peak": 30}`. By default none for an operator, and
            the task's default for a task.
        sigma: shorthand for white Gaussian noise of this standard deviation. A list gives a setting for each value.
        seed: the seed of the operators, the noise and stochastic solvers. With a list, each image is measured once
            for each seed.
        measured: a directory of real measurements, for which the files in `images` are the references.
        border: the number of pixels that the metrics ignore at each edge.
        estimate_noise: withhold the noise model, so that the methods estimate it.
        device: the torch device of the solvers.
        workers: the number of processes that divide the images, or -1 for one per core.
        out: a run directory to write, with the tables, the figures and the report. The same call resumes it.
        overwrite: allow `out` to be a directory that holds other results.
        floats: store each estimate in `out` as the array that was scored, so that a metric can be added without
            solving again.
        figure: any of `width`, `images`, `zoom` and `formats`, for the figures in `out`.

    Returns:
        a data frame with a row for each image, setting and method. Its last columns, `prior`, `weights` and `solver`,
        name the components that ran.

    Example:
        >>> def worst(estimate, truth):
        ...     return abs(estimate - truth).max()
        >>> table = pnp.compare(np.tri(16), "inpaint", ["l2", "tv"], metrics=["psnr", worst])
        >>> table[["method", "status", "psnr", "worst"]].shape
        (2, 4)
    """
    validate_worker_count(workers)
    metric_settings = resolve_metrics(metrics, lower_is_better)
    figure_settings = validate_settings(FigureSettings, "figure", figure or {})
    tasks = [task for task_seed in validate_seeds(seed) for task in build_simulated_tasks(op, task_seed, sigma, noise)]
    data = open_dataset(images, measured)
    parts = [StudyPart(data, task, ScoringProtocol(border)) for task in tasks]
    labeled_methods = label_methods(get_default_methods("compare") if methods is None else methods)
    study = Study(parts, labeled_methods, metric_settings, estimate_noise, device)
    if out is None:
        rows = list(study.generate_rows(workers=workers))
    else:
        command = f"pnp.compare(..., out={str(out)!r})  # in Python; config.yaml holds the settings"
        options = OutputOptions(
            directory=out, overwrite=overwrite, stores_floats=floats, command=command, figure=figure_settings
        )
        rows = run_comparison(study, options, workers).rows
    _warn_metric_failures(rows, metric_settings)
    return to_data_frame(rows, metric_settings)


def rescore(
    runs: str | Path | Sequence[str | Path],
    metrics: Any,
    *,
    lower_is_better: Any = None,
    out: str | Path | None = None,
    overwrite: bool = False,
) -> pd.DataFrame:
    """Score finished comparisons with other metrics, without solving again, and return the rows of results.csv.

    Args:
        runs: a run directory that was written with `floats=True`, or a list of them.
        metrics, lower_is_better: as in `compare`.
        out: a directory for the tables, the figures and the report. Without it nothing is written.
        overwrite: replace those files in `out`, which may then be the run's own directory.

    Example:
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     _ = pnp.compare(np.tri(16), "inpaint", ["l2"], out=directory, figure={"formats": []})
        ...     bool(pnp.rescore(directory, ["mae"])["mae"].item() < 0.2)
        True
    """
    stored_runs = find_runs([runs] if isinstance(runs, str | Path) else runs)
    metric_settings = resolve_metrics(metrics, lower_is_better)
    output_directory = None if out is None else Path(out).expanduser()
    comparison = merge_runs(stored_runs, output_directory, overwrite, metric_settings)
    _warn_metric_failures(comparison.rows, metric_settings)
    return comparison.to_data_frame()


def _write_report(comparison: Comparison, output_directory: Path, figure_settings: FigureSettings) -> None:
    from pnp.report.comparison_files import write_comparison  # Deferred: it imports Matplotlib, which only `out` needs.

    write_comparison(comparison, output_directory, figure_settings)


def _warn_metric_failures(rows: list[Row], metric_names: Collection[str]) -> None:
    if failures := list_metric_failures(rows, metric_names):
        warnings.warn(f"{len(failures)} score(s) are NaN; the first: {failures[0]}", stacklevel=3)
