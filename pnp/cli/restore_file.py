"""The file job of `pnp restore`: read the measurements, restore each page, and write the result."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from pnp.acquisition.measurements import open_measurements
from pnp.acquisition.task import Acquisition, AcquisitionTask
from pnp.cli.inputs import format_observation_summary, get_intensity_scale, get_read_options
from pnp.cli.outputs import get_default_output_path, get_error_map_path, list_output_paths
from pnp.cli.result_writer import ResultWriter
from pnp.cli.terminal import print_message, show_progress
from pnp.config.jobs.restoring import RestoreJob
from pnp.io.files import CommitHook, validate_output_path
from pnp.noise.base import Noise
from pnp.pipeline.callbacks import ProgressCallback
from pnp.pipeline.restorer import Restorer, Result
from pnp.pipeline.stacks import Channel, restore_pages

MAX_REPORTED_CHANNEL_COUNT = 8
"""Only this many channels get a summary line, because a hyperspectral stack has hundreds."""


@dataclass(frozen=True)
class RestoreContext:
    """The resolved settings that all files of a job share."""

    job: RestoreJob
    task: AcquisitionTask
    restorer: Restorer


def restore_file(
    context: RestoreContext,
    input_path: Path,
    output_path: Path | None,
    overwrite: bool,
    before_commit: CommitHook | None = None,
) -> None:
    """Restore one file, and write the result and, with `uncertainty`, its error map.

    Args:
        context: the job's settings.
        input_path: an image, a stack or an array of measurements.
        output_path: the result file. By default its name and format follow from the input.
        overwrite: whether existing outputs may be replaced.
        before_commit: called for each complete output, just before it is renamed to its path.
    """
    job = context.job
    # The input is closed before the outputs are renamed, because the result may replace it.
    with (
        ExitStack() as outputs,
        open_measurements(input_path, context.task, get_read_options(job), job.seed) as acquisition,
    ):
        output_path = output_path or get_default_output_path(input_path, context.task, acquisition)
        for path in list_output_paths(output_path, job.uncertainty):
            validate_output_path(path, overwrite)
        writer = ResultWriter(input_path, output_path, acquisition, job.uncertainty)
        outputs.enter_context(writer.open_files(overwrite, before_commit))
        restorer = replace(context.restorer, scale=get_intensity_scale(job, acquisition.input_format))
        for page_index, results in enumerate(_restore_with_progress(restorer, acquisition, input_path.name)):
            writer.write_page(page_index, results)
    print_message(f"Wrote {output_path}{writer.range_note}")
    if job.uncertainty:
        print_message(f"Wrote {get_error_map_path(output_path)}: each pixel's standard error")


def _restore_with_progress(restorer: Restorer, acquisition: Acquisition, file_name: str) -> Iterator[list[Result]]:
    """Yield the results of each page, one per sample group, and print a summary of each channel's first result."""
    axes, is_stack = acquisition.input_format.axes, acquisition.input_format.is_stack
    if is_stack:
        print_message(f"{file_name}: a stack with the axes {axes}")
    labels: dict[Channel, str] = {}
    shared_noises: dict[Channel, Noise] = {}
    unshared_sigmas: dict[Channel, list[float]] = defaultdict(list)
    with show_progress(axes.page_count if is_stack else None) as update_progress:
        callback = None if is_stack else ProgressCallback(lambda iteration: update_progress(done=iteration))
        pages = restore_pages(restorer, axes, acquisition.read_measurements, acquisition.op, callback)
        for page_count, results_by_channel in enumerate(pages, 1):
            for channel, result in results_by_channel.items():
                if channel not in labels and len(labels) < MAX_REPORTED_CHANNEL_COUNT:
                    labels[channel] = f"{file_name}, channel {len(labels) + 1}" if is_stack else file_name
                    print_message(f"{labels[channel]}: {_format_result_summary(result, restorer, acquisition)}")
                if result.noises and result.noise is not result.noises[0]:
                    shared_noises[channel] = result.noises[0]
                    unshared_sigmas[channel].append(result.sigma)
            update_progress(done=page_count)
            yield list(results_by_channel.values())
    for channel, label in labels.items():
        if sigmas := unshared_sigmas[channel]:
            print_message(
                f"{label}: {len(sigmas)} frame(s) used their own estimate, with noise {min(sigmas):.3g} to "
                f"{max(sigmas):.3g}; the others share {shared_noises[channel]}"
            )


def _format_result_summary(result: Result, restorer: Restorer, acquisition: Acquisition) -> str:
    observation_summary = format_observation_summary(
        acquisition, restorer.request, result.noise, result.sigma, result.untrusted, result.scale
    )
    duration = f"{result.seconds:.1f} s{' per plane' if acquisition.input_format.is_stack else ''}"
    components = f"prior {result.prior}, solver {result.solver}"
    return f"{observation_summary}; {result.method} ({components}) took {duration}"
