"""The job `pnp check`."""

from pnp.checking.plugins import collect_plugin_subjects
from pnp.checking.rules import CheckReport
from pnp.checking.subjects import resolve_subjects
from pnp.cli.terminal import print_message
from pnp.config.jobs.inspection import CheckJob
from pnp.config.plugins import load_plugins
from priors.errors import InputError


def run(job: CheckJob, command: str) -> int:
    """Print the report of each component as it completes, and return the exit status: 1 if any has a FAULT."""
    if job.names:
        load_plugins(job.plugins)
        names = job.names if isinstance(job.names, list) else [job.names]
        subjects = [subject for name in names for subject in resolve_subjects(str(name), job.shape, {})]
    elif job.plugins:
        subjects = collect_plugin_subjects(job.plugins, job.shape)
    else:
        raise InputError("name the file to check, as in `pnp check plugins=mine.py`")
    component_reports = []
    for subject in subjects:
        component_reports.append(subject.run_checks())
        print_message(f"{component_reports[-1]}\n")
    report = CheckReport(tuple(component_reports))
    print_message(report.summary)
    return int(not report.ok)
