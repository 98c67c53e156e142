"""Time every job through the Python API and through the command line, relative to a lower bound."""

import contextlib
import io
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

import pnp
from benchmarks.images import load_held_out_photograph
from benchmarks.timing import time_call, time_command, time_torch_import
from pnp.arrays.tensors import image_to_tensor, to_array
from pnp.cli.main import run_command
from pnp.config.tasks import build_simulated_tasks
from pnp.operators.real_view import RealViewOperator
from pnp.report.tables import Table, format_number

IMAGE_SIZES = (64, 256)
TASKS: dict[str, dict[str, Any]] = {
    "denoise": {},
    "deblur": {"kernel": "shake", "size": 19},
    "inpaint": {"mask": "mask.npy"},
    "superres": {},
    "demosaic": {},
    "spc": {"patterns": "scrambled"},
    "mri": {"mask": "radial"},
    "ct": {"angles": 30},
}
NOISES: dict[str, dict[str, Any]] = {
    "gaussian": {"name": "gaussian", "sigma": 0.02},
    "poisson": {"name": "poisson", "peak": 50},
    "camera": {"name": "camera"},
    "impulse": {"name": "impulse"},
}


class Job(NamedTuple):
    """One job, as the Python function `call` and as the equivalent `command_line`."""

    title: str
    call: Callable[[], Any]
    command_line: str


def _simulate_measurements(name: str, noise: str, size: int) -> tuple[np.ndarray, pnp.Operator, str]:
    """Write y.npy, and return the measurements, their operator and the command-line arguments that describe them."""
    np.save("mask.npy", np.random.default_rng(0).random((size, size)) < 0.4)
    (task,) = build_simulated_tasks({"name": name, **TASKS[name]}, 0, noise=NOISES[noise])
    x = load_held_out_photograph((size, size, 3) if name == "demosaic" else (size, size))
    op = task.build_operator((size, size))
    noiseless = op.forward(op.extend(image_to_tensor(x, torch.float32)))
    y = to_array(task.noise.build_model_for_image(x).draw(noiseless, np.random.default_rng(0)))
    y = y @ [1, 1j] if name == "mri" else y  # the simulation stores real and imaginary parts separately
    np.save("y.npy", y)
    settings = TASKS[name] | ({"shape": f"[{size},{size}]"} if name in ("spc", "mri", "ct") else {})
    op = op.op if isinstance(op, RealViewOperator) else op
    return (
        y,
        op,
        " ".join(
            [f"input=y.npy overwrite=true task={name}", *(f"task.{key}={value}" for key, value in settings.items())]
        ),
    )


def _build_command_job(title: str, command_line: str) -> Job:
    """Return a job that has no Python API, so that `call` runs its command line in this process."""

    def run_in_process() -> None:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            run_command([*command_line.split(), "out=in_process"])

    return Job(title, run_in_process, f"{command_line} out=by_command")


def _generate_jobs(size: int) -> Iterator[Job]:
    """Yield the jobs. The input files of each are in the working directory until the next one is requested."""
    for name, noise in [*((name, "gaussian") for name in TASKS), *(("denoise", noise) for noise in list(NOISES)[1:])]:
        y, op, arguments = _simulate_measurements(name, noise, size)
        yield Job(f"restore: {name}, {noise}", partial(pnp.restore, y, op), f"restore {arguments}")
    y, op, arguments = _simulate_measurements("deblur", "poisson", size)
    yield Job("restore: deblur, poisson", partial(pnp.restore, y, op), f"restore {arguments}")
    y, op, arguments = _simulate_measurements("deblur", "gaussian", size)
    yield Job("error map: deblur", partial(pnp.restore, y, op, uncertainty=4), f"restore {arguments} uncertainty=4")
    y, op, arguments = _simulate_measurements("spc", "gaussian", size)
    yield Job("rank: spc", partial(pnp.rank, y, op, ["cnn"]), f"rank {arguments} methods=[cnn]")

    Path("images").mkdir()
    for index, image in enumerate(np.split(load_held_out_photograph((size, 2 * size)), 2, 1)):
        np.save(f"images/{index}.npy", image)
    shared_settings = "data=images task=deblur methods=[cnn]"
    yield Job(
        "compare: deblur", partial(pnp.compare, "images", "deblur", ["cnn"]), f"compare {shared_settings} out=compared"
    )
    tune = partial(pnp.tune, "images", "deblur", "cnn", budget=2, search=["strength"])
    yield Job("tune: deblur", tune, f"tune {shared_settings} data.crop={size} budget=2 search=[strength]")
    for job in (
        _build_command_job("train: cnn, 10 steps", "train prior=cnn data=images train.steps=10 train.patch=[48]"),
        _build_command_job("report", "report compared"),
        _build_command_job("patterns: 200 frames", f"patterns task.shape=[{size},{size}] task.rate={100 / size**2}"),
    ):
        with tempfile.TemporaryDirectory(dir=".") as discard_directory:
            yield job
            for name in ("in_process", "by_command"):
                Path(name).rename(Path(discard_directory) / name)


def measure_jobs() -> Table:
    """Return the times with `cnn` and estimated noise. The lower bound is the network's time, plus the torch import."""
    cells: dict[str, list[str]] = {}
    for size in IMAGE_SIZES:
        with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
            for job in _generate_jobs(size):
                if size == IMAGE_SIZES[0] and not job.command_line.endswith("by_command"):
                    job.call()  # loads the weights and the compiled kernels
                api_timing = time_call(job.call)
                command_seconds = time_command(Path(directory), job.command_line).seconds
                is_inference = api_timing.network_seconds and not job.command_line.startswith("train")
                bound_seconds = api_timing.network_seconds if is_inference else 0
                cells.setdefault(job.title, []).extend(
                    [
                        f"{api_timing.seconds:.3g}",
                        format_number(api_timing.seconds / bound_seconds if bound_seconds else None, ".1f"),
                        format_number(
                            command_seconds / (time_torch_import() + (bound_seconds or api_timing.seconds)), ".1f"
                        ),
                    ]
                )
    header = [
        title for size in IMAGE_SIZES for title in (f"{size}x{size}: seconds", "Python / bound", "command / bound")
    ]
    return Table("End-to-end jobs", ["job", *header], [[title, *row] for title, row in cells.items()])
