"""`pnp tune`: build the tuning cases from the job's settings, and write a method file for each method."""

from itertools import count, groupby
from pathlib import Path

from pnp.api.tune import CasesByKind, assign_tasks_round_robin, format_method_file, tune_method, validate_method
from pnp.cli.method_selection import resolve_job_methods
from pnp.cli.terminal import print_message, print_table, show_progress
from pnp.config.data import open_dataset
from pnp.config.factories import omit_keys
from pnp.config.jobs.training import TuneJob
from pnp.config.plans import build_plan
from pnp.config.plugins import load_plugins
from pnp.config.tasks import build_simulated_tasks
from pnp.io.files import make_safe_filename, open_atomic, validate_output_path
from pnp.io.resume_log import ResumeLog
from pnp.report.tables import Table
from pnp.studies.fingerprints import compute_fingerprint, hash_source_code
from priors.errors import InputError

DEFAULT_DATA_SETTINGS = {"crop": 96, "limit": 6}
"""A few small crops determine three settings accurately enough, in minutes. `data.` overrides these."""


def run(job: TuneJob, command: str) -> int:
    """Tune each method on each task kind, and write `out/<method>.yaml`. The same command resumes a killed job."""
    if not job.methods and not job.prior:
        raise InputError("name what to tune, as in methods=[tv,cnn] or prior=mine")
    plugin_modules = [module.__name__ for module in load_plugins(job.plugins)]
    methods = resolve_job_methods(job)
    output_directory = Path(job.out or ".").expanduser()
    paths = {label: output_directory / f"{make_safe_filename(label)}.yaml" for label in methods}
    cases_by_kind = _build_cases(job)
    case_hashes = [case.fingerprint for cases in cases_by_kind.values() for case in cases]
    job_settings = omit_keys(vars(job), "workers", "overwrite")  # neither affects the results
    fingerprint = compute_fingerprint(job_settings, case_hashes, hash_source_code(plugin_modules))
    resume_log = ResumeLog(output_directory, fingerprint)
    for label, path in paths.items():
        if not resume_log.has_written(path):
            remedy = f"choose another out=, or add to it with methods=[{path}] overwrite=true"
            validate_output_path(path, job.overwrite, remedy)
        validate_method(methods[label], cases_by_kind)

    rows = []
    trial_counter = count(1)
    with show_progress(len(methods) * len(cases_by_kind) * job.budget) as update_progress:

        def count_trial(text: str | None = None) -> None:
            update_progress(text, next(trial_counter))

        for label, method in methods.items():
            outcomes = tune_method(
                label, method, cases_by_kind, job.budget, job.search, job.workers, resume_log, count_trial
            )
            for kind, outcome in outcomes.items():
                solver = build_plan(outcome.method_settings, kind).components.solver
                rows.append([label, kind, solver, f"{outcome.initial_psnr:.2f}", f"{outcome.final_psnr:.2f}"])
            if not resume_log.has_written(paths[label]):
                with open_atomic(paths[label], job.overwrite, before_commit=resume_log.record_output) as file:
                    file.write(format_method_file(outcome.method_settings).encode())
    resume_log.delete_directory()
    title = f"Mean PSNR on the tuning set, {job.budget} trials each"
    print_table(Table(title, ["method", "task", "solver", "before", "after"], rows))
    print_message(f"Wrote {', '.join(map(str, paths.values()))}. Use it as methods=[{next(iter(paths.values()))}]")
    return 0


def _build_cases(job: TuneJob) -> CasesByKind:
    """Return the cases of `job.task`, or else of all `job.tasks`, restricted to `job.kinds`."""
    if job.noise and not job.task:
        raise InputError("name the task that noise= is for, as in task=denoise")
    entries = [job.task] if job.task else job.tasks
    if any("name" not in entry for entry in entries):
        raise InputError("name the task to tune for, as in task=inpaint")
    cases_by_kind: CasesByKind = {}
    for (name, data_settings), group in groupby(entries, lambda entry: (entry["name"], entry.get("data", {}))):
        needs_color = name == "demosaic"
        color_settings = {"colour": True} if needs_color else {}
        data = open_dataset(DEFAULT_DATA_SETTINGS | color_settings | data_settings | job.data)
        if (
            needs_color
            and not job.task
            and any(load_sample().image.ndim == 2 for load_sample in data.sample_loaders.values())
        ):
            continue
        tasks = [
            task
            for entry in group
            for task in build_simulated_tasks(omit_keys(entry, "data"), job.seed, noise=job.noise)
        ]
        for kind, cases in assign_tasks_round_robin(data, tasks, job.device).items():
            cases_by_kind.setdefault(kind, []).extend(cases)
    if not cases_by_kind:
        raise InputError("the tasks give no cases on these images; add a task, or use color images for demosaic")
    if unknown_kinds := set(job.kinds or ()) - set(cases_by_kind):
        raise InputError(f"kinds includes {min(unknown_kinds)}, but the tasks give only {', '.join(cases_by_kind)}")
    return {kind: cases for kind, cases in cases_by_kind.items() if kind in (job.kinds or cases_by_kind)}
