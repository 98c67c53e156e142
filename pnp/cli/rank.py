"""`pnp rank`: read one file, rank the methods on it as `pnp.rank` does, and write a run directory."""

from dataclasses import fields
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pnp.acquisition.measurements import open_measurements
from pnp.acquisition.task import Acquisition, AcquisitionTask, build_acquisition_task
from pnp.api.rank import run_ranking
from pnp.cli.inputs import format_observation_summary, get_input_path, get_intensity_scale, get_read_options
from pnp.cli.method_selection import resolve_job_methods
from pnp.cli.terminal import print_message, print_table, show_progress
from pnp.config.factories import omit_keys
from pnp.config.jobs.restoring import RankJob
from pnp.config.noise import parse_noise_request
from pnp.config.plans import build_plan
from pnp.config.plugins import load_plugins
from pnp.config.schema import Settings
from pnp.estimation.preparation import PreparedData
from pnp.io.files import make_safe_filename, write_text
from pnp.io.writing import write_image
from pnp.operators import Operator
from pnp.pipeline.ranking import RankingRow, uses_sure
from pnp.report.ranking import build_ranking_table, build_rates_table, format_row_title, write_ranking
from pnp.report.tables import format_csv
from pnp.studies.fingerprints import compute_fingerprint, hash_source_code
from pnp.studies.store import RunDirectory
from priors.errors import InputError


def run(job: RankJob, command: str) -> int:
    """Rank the methods, and write the table, the images and the report. Return 1 if a method failed, else 0."""
    plugin_modules = [module.__name__ for module in load_plugins(job.plugins)]
    input_path = get_input_path(job)
    rates = job.task["rate"] if isinstance(job.task.get("rate"), list) and job.task["name"] == "spc" else None
    task = build_acquisition_task(job.task if rates is None else omit_keys(job.task, "rate"))
    request = parse_noise_request(job.noise, task.options.sigma)
    methods = resolve_job_methods(job)
    y, acquisition = _read_middle_plane(job, task, input_path)

    config = {key: getattr(job, key) for key in ("input", "variable", "seed", "scale", "nonnegative", "device")}
    config |= {"input_hash": compute_fingerprint(y), "task": task.settings, "noise": job.noise, "rates": rates}
    config |= _describe_methods(methods, acquisition.op, plugin_modules)
    identity = compute_fingerprint(config)
    run_directory = RunDirectory(Path(job.out or f"runs/rank-{identity[:8]}").expanduser(), identity, job.overwrite)

    def format_summary(data: PreparedData) -> str:
        noise, sigma = data.observation.noise, data.observation.compute_rms_sigma()
        return format_observation_summary(acquisition, request, noise, sigma, data.untrusted, data.scale)

    def start_run(data: PreparedData) -> None:
        run_directory.write_record(config, None, job="rank", command=command)
        print_message(f"{input_path.name}: {format_summary(data)}")

    started_count = count()
    with show_progress(len(methods) * len(rates or [1])) as update_progress:
        rows, data = run_ranking(
            y,
            acquisition.op,
            methods,
            request=request,
            scale=get_intensity_scale(job, acquisition.input_format),
            nonnegative=job.nonnegative,
            rates=rates,
            seed=job.seed,
            device=job.device,
            on_prepared=start_run,
            on_method_start=lambda label: update_progress(label, next(started_count)),
        )

    columns = [field.name for field in fields(RankingRow) if field.name != "image" and (rates or field.name != "rate")]
    records = [{column: getattr(row, column) for column in columns} for row in rows]
    run_directory.write_record(config, records, job="rank", command=command)
    write_text(run_directory.path / "results.csv", format_csv(pd.DataFrame(records)))
    _write_images(run_directory.path / "images", rows)
    title = f"{task.name} on {input_path.name}"
    if rates:
        table = build_rates_table(rows, title, data.observation.compute_rms_sigma())
    else:
        table = build_ranking_table(rows, title, uses_sure(data.observation))
    write_ranking(run_directory.path, rows, table, format_summary(data), command)
    print_table(table)
    figures = "figure.png, by_rate.png" if rates else "figure.png"
    print_message(f"\nWrote {run_directory.path}: report.html, results.csv, {figures} and the images.")
    return int(any(row.status != "ok" for row in rows))


def _read_middle_plane(job: RankJob, task: AcquisitionTask, input_path: Path) -> tuple[np.ndarray, Acquisition]:
    """Return the measurements of the first sample group of the middle page, and the file's acquisition."""
    if input_path.is_dir():
        raise InputError(f"input={input_path} is a directory; `pnp rank` takes one file")
    with open_measurements(input_path, task, get_read_options(job), job.seed) as acquisition:
        axes = acquisition.input_format.axes
        page_index = axes.page_count // 2
        y = acquisition.read_measurements(page_index)[0]
    if acquisition.input_format.is_stack:
        print_message(f"{input_path.name} is a stack with the axes {axes}; its plane {page_index + 1} is ranked.")
    return y, acquisition


def _describe_methods(methods: dict[str, Any], op: Operator, plugin_modules: list[str]) -> Settings:
    """Return the code hashes and the resolved settings of the methods, which are part of the run's identity."""
    plans = {label: build_plan(method, op.kind, op) for label, method in methods.items()}
    modules = [*plugin_modules, *(module for plan in plans.values() for module in plan.modules)]
    return {"code": hash_source_code(modules), "methods": {label: plan.settings for label, plan in plans.items()}}


def _write_images(directory: Path, rows: list[RankingRow]) -> None:
    """Write the image of each successful row as float32 .npy and as 8-bit PNG."""
    for row in rows:
        if row.image is not None:
            stem = make_safe_filename(format_row_title(row))
            write_image(directory / f"{stem}.npy", row.image, np.dtype(np.float32))
            write_image(directory / f"{stem}.png", row.image / row.peak, np.dtype(np.uint8))
