"""`pnp compare`: build a study from the job's settings, and print its progress and results."""

from collections.abc import Iterator
from dataclasses import replace

from pnp.api.compare import OutputOptions, run_comparison
from pnp.cli.method_selection import resolve_job_methods
from pnp.cli.report import print_comparison
from pnp.cli.terminal import print_message, show_progress
from pnp.config.data import DataSet, open_dataset
from pnp.config.jobs.comparing import CompareJob, FigureSettings, PartOverrides, validate_seeds
from pnp.config.metrics import resolve_metrics
from pnp.config.plugins import load_plugins
from pnp.config.registry import METRICS, NOISES, PRIORS, SOLVERS, TASKS
from pnp.config.schema import Settings, merge_layers, validate_settings
from pnp.config.tasks import build_simulated_tasks
from pnp.metrics.scoring import ScoringProtocol
from pnp.studies.study import Study, StudyPart
from priors.errors import InputError


def run(job: CompareJob, command: str) -> int:
    """Validate `job`, compute the rows that its run directory lacks, print the tables, and return the exit status."""
    options = OutputOptions(
        directory=job.out or None,
        name=job.name,
        overwrite=job.overwrite,
        stores_floats=job.floats,
        command=command,
        figure=validate_settings(FigureSettings, "figure", job.figure),
        published=list(map(vars, job.published)),
        views=job.views,
    )
    plugin_modules = _load_plugin_modules(job.plugins)
    parts = [part for overrides in job.parts or [PartOverrides()] for part in _generate_parts(job, overrides)]
    _print_skipped_files(parts)
    methods = resolve_job_methods(job)
    study = Study(parts, methods, resolve_metrics(job.metrics), job.estimate_noise, job.device, plugin_modules)
    with show_progress(study.row_count) as update_progress:
        comparison = run_comparison(study, options, job.workers, update_progress)
    directory = comparison.runs[0].path
    if reused_count := sum(row.get("reused", False) for row in comparison.rows):
        print_message(
            f"Resumed: {reused_count} of {len(comparison.rows)} results were already in {directory}, and were reused."
        )
    return print_comparison(comparison, directory)


def _load_plugin_modules(paths: str | list[str] | None) -> tuple[str, ...]:
    """Load the plugins, and return the names of those that can affect images: all but those with only metrics."""

    def copy_registrations() -> tuple[Settings, list[Settings]]:
        return dict(METRICS.user_entries), [
            dict(registry.user_entries) for registry in (PRIORS, SOLVERS, TASKS, NOISES)
        ]

    module_names = []
    for path in [paths] if isinstance(paths, str) else paths or []:
        metrics_before, components_before = copy_registrations()
        (module,) = load_plugins(path)
        metrics_after, components_after = copy_registrations()
        if components_after != components_before or metrics_after == metrics_before:
            module_names.append(module.__name__)
    return tuple(module_names)


def _generate_parts(job: CompareJob, overrides: PartOverrides) -> Iterator[StudyPart]:
    """Yield a part for each combination of seed, task and data set."""
    scoring = validate_settings(ScoringProtocol, "metric", job.metric, overrides.metric or {})
    noise = merge_layers(job.noise, overrides.noise or {})
    datasets: dict[str, list[DataSet]] = {}
    for seed in validate_seeds(job.seed if overrides.seed is None else overrides.seed):
        for task in build_simulated_tasks(merge_layers(job.task, overrides.task or {}), seed, noise=noise):
            if task.name not in datasets:
                datasets[task.name] = list(_open_datasets(job, overrides, needs_color=task.name == "demosaic"))
            yield from (StudyPart(data, task, scoring) for data in datasets[task.name])


def _open_datasets(job: CompareJob, overrides: PartOverrides, needs_color: bool) -> Iterator[DataSet]:
    user_settings = merge_layers(job.data, overrides.data or {})
    uses_default_data = "name" not in user_settings
    defaults = (job.default_data if uses_default_data else {}) | ({"colour": True} if needs_color else {})
    settings = merge_layers(defaults, user_settings)
    if settings["name"] == []:
        raise InputError("data=[] is empty; name a directory or a data set")
    for name in settings["name"] if isinstance(settings["name"], list) else [settings["name"]]:
        data = open_dataset(settings | {"name": str(name)}, job.measured)
        yield _drop_grayscale_images(data) if needs_color and uses_default_data else data


def _drop_grayscale_images(data: DataSet) -> DataSet:
    """Return `data` with only its color images, or unchanged if it has none."""
    loaders = {name: load_sample for name, load_sample in data.sample_loaders.items() if load_sample().image.ndim == 3}
    return replace(data, sample_loaders=loaders or data.sample_loaders)


def _print_skipped_files(parts: list[StudyPart]) -> None:
    for name, data in {part.data.selection.name: part.data for part in parts}.items():
        if data.skipped_count:
            print_message(f"Skipped {data.skipped_count} file(s) in {name} that are not images.")
        if data.unmatched_files:
            print_message(
                f"Skipped {len(data.unmatched_files)} measured file(s) with no reference, "
                f"such as {data.unmatched_files[0].name}."
            )
