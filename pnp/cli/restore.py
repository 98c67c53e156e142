"""`pnp restore`: resolve the settings once, then run the file job or the directory job."""

from pathlib import Path

from pnp.acquisition.task import build_acquisition_task
from pnp.cli.inputs import get_input_path
from pnp.cli.outputs import list_output_paths
from pnp.cli.restore_directory import restore_directory
from pnp.cli.restore_file import RestoreContext, restore_file
from pnp.config.jobs.restoring import RestoreJob
from pnp.config.method_schema import TASK_KINDS
from pnp.config.methods import select_method
from pnp.config.noise import parse_noise_request
from pnp.config.plans import build_plan
from pnp.config.plugins import load_plugins
from pnp.io.files import validate_output_path
from pnp.operators import Operator
from pnp.pipeline.restorer import AUTO_METHOD, Restorer
from priors.errors import InputError


def run(job: RestoreJob, command: str) -> int:
    """Restore a file or every file of a directory, and return the exit status."""
    load_plugins(job.plugins)
    input_path = get_input_path(job)
    output_path = Path(job.output).expanduser() if job.output else None
    context = _build_context(job)
    if input_path.is_dir():
        return restore_directory(context, input_path, output_path or Path(f"{input_path.resolve().stem}_restored"))

    if job.share is not None or job.workers != 1:
        raise InputError(f"share and workers divide a directory, but input={input_path} is one file; omit them")
    if output_path:
        output_path = output_path / input_path.name if output_path.is_dir() else output_path
        for path in list_output_paths(output_path, job.uncertainty):  # before a large input is read
            validate_output_path(path, job.overwrite)
    restore_file(context, input_path, output_path, job.overwrite)
    return 0


def _build_context(job: RestoreJob) -> RestoreContext:
    task = build_acquisition_task(job.task)
    if unknown_keys := set(job.method) - {"name"}:
        raise InputError(
            f"method.{min(unknown_keys)} is not a setting; modify a method with prior., solver. or strength="
        )
    method = job.method["name"]
    if method != AUTO_METHOD:  # so that an invalid method is reported once, not for each file
        build_plan(
            select_method(method, job.prior, job.solver), task.name if task.name in TASK_KINDS else Operator.kind
        )
    restorer = Restorer(
        method=method,
        prior=job.prior or None,
        solver=job.solver or None,
        request=parse_noise_request(job.noise, task.options.sigma),
        strength=job.strength,
        scale=None,  # it depends on each file's full-scale value
        nonnegative=job.nonnegative,
        uncertainty=job.uncertainty,
        device=job.device,
        seed=job.seed,
    )
    return RestoreContext(job, task, restorer)
