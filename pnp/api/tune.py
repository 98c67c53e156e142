"""`pnp.tune`, and the tuning sequence that it shares with the command `pnp tune`."""

from collections import defaultdict
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import yaml

from pnp.config.data import DataSet, open_dataset
from pnp.config.method_labels import get_method_label
from pnp.config.methods import load_method
from pnp.config.plans import build_plan
from pnp.config.schema import Settings
from pnp.config.tasks import Task, build_simulated_tasks
from pnp.io.files import validate_output_path, write_text
from pnp.io.resume_log import ResumeLog
from pnp.studies.cases import Case, build_case
from pnp.studies.tuning import TuningOutcome, build_standalone_settings, tune_task_kind
from priors.errors import InputError

type CasesByKind = dict[str, list[Case]]


def assign_tasks_round_robin(data: DataSet, tasks: list[Task], device: str) -> CasesByKind:
    """Return cases that pair images with tasks cyclically, until every image and every task has been used."""
    cases = defaultdict(list)
    pairs = zip(cycle(data.sample_loaders.values()), cycle(tasks))
    for load_sample, task in islice(pairs, max(len(tasks), len(data.sample_loaders))):
        case = build_case(load_sample(), task, device=device)
        cases[case.op.kind].append(case)
    return cases


def validate_method(method: Any, cases_by_kind: CasesByKind) -> None:
    """Raise InputError if `method` cannot run on one of the task kinds."""
    for kind, cases in cases_by_kind.items():
        build_plan(method, kind, cases[0].op)


def tune_method(
    label: str,
    method: Any,
    cases_by_kind: CasesByKind,
    budget: int,
    search_keys: list[str] | None,
    workers: int,
    resume_log: ResumeLog | None = None,
    on_trial: Callable[..., None] = lambda text=None: None,
) -> dict[str, TuningOutcome]:
    """Tune `method` on each task kind in turn, and return the outcomes by kind. The last includes all the others.

    Finished kinds are stored in `resume_log` under `label`, and reused from it. `on_trial` is called for each trial,
    with a status message at the start of a kind.
    """
    outcomes = {}
    for kind, cases in cases_by_kind.items():
        step = f"{label} on {kind}"
        on_trial(step)
        if resume_log is not None and step in resume_log:
            outcomes[kind] = TuningOutcome(**resume_log[step])
        else:
            outcomes[kind] = tune_task_kind(method, cases, budget, search_keys, on_trial, workers)
            if resume_log is not None:
                resume_log[step] = vars(outcomes[kind])
        method = outcomes[kind].method_settings
    return outcomes


def format_method_file(settings: Settings) -> str:
    """Return the YAML text of a method file. Raise InputError if a component is an object without a name."""
    try:
        return yaml.safe_dump(settings, sort_keys=False, default_flow_style=None, width=120, allow_unicode=True)
    except yaml.representer.RepresenterError as error:
        raise InputError(
            f"a method file cannot hold a {type(error.args[-1]).__name__} object; register it by name, or omit out"
        ) from error


def tune(
    images: Any,
    op: Any,
    method: Any,
    *,
    noise: Any = None,
    sigma: float | None = None,
    budget: int = 10,
    search: list[str] | None = None,
    seed: int = 0,
    device: str = "cpu",
    workers: int = 1,
    out: str | Path | None = None,
) -> Settings:
    """Select the solver and the settings of a method that maximize its mean PSNR on a task.

    Args:
        images, op, noise, sigma, seed, device, workers: as in `compare`.
        method: a method's name or file, or a prior's name or object. `prior+solver` keeps that solver.
        budget: the number of trials of the coordinate search, which follows one trial of each solver.
        search: the settings to vary, such as `["strength", "prior.gain"]`. The solver is then kept.
        out: a method file to write.

    Returns:
        the content of that file, which `restore`, `compare` and `rank` accept as a method.

    Example:
        >>> pnp.tune(np.tri(16), "inpaint", "l2+lstsq", budget=2)["tasks"]["inpaint"]
        {'strength': 0.3}
    """
    path = None if out is None else Path(out).expanduser()
    if path:
        validate_output_path(path, overwrite=False)
        format_method_file(build_standalone_settings(load_method(method)))  # rejects objects before the search
    tasks = build_simulated_tasks(op, seed, sigma, noise)
    cases_by_kind = assign_tasks_round_robin(open_dataset(images), tasks, device)
    validate_method(method, cases_by_kind)
    *_, outcome = tune_method(get_method_label(method), method, cases_by_kind, budget, search, workers).values()
    if path:
        write_text(path, format_method_file(outcome.method_settings), overwrite=False)
    return outcome.method_settings
