"""Time one workload in a subprocess, which isolates its peak memory.

The peer environment also imports this module, so it must not import pnp.
"""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

type Inputs = dict[str, Any]
"""The arrays and scalars from which a workload is built."""
REPOSITORY_ROOT = Path(__file__).parent.parent
TIME_BUDGET_SECONDS = 3
MAX_RUN_COUNT = 15


@dataclass(frozen=True)
class Workload:
    """`run` is timed, and `format_quality` describes its return value."""

    run: Callable[[], Any]
    format_quality: Callable[[Any], str] = lambda output: ""


@dataclass(frozen=True)
class WorkloadResult:
    """The median time of a workload, the peak resident memory of its process, and its formatted quality."""

    seconds: float
    peak_gigabytes: float
    quality: str


def compute_psnr(image: Any, truth: np.ndarray) -> float:
    """Return the PSNR in dB of `image`, clipped to [0, 1], with a peak value of 1."""
    return float(-10 * np.log10(np.mean((np.asarray(image, float).reshape(truth.shape).clip(0, 1) - truth) ** 2)))


def compute_tv_objective(image: Any, inputs: Inputs) -> float:
    """Return ½‖x − y‖² + weight TV(x), with Neumann boundary conditions."""
    x = np.asarray(image, float).reshape(inputs["y"].shape)
    variation = np.hypot(np.diff(x, axis=0, append=x[-1:]), np.diff(x, axis=1, append=x[:, -1:])).sum()
    return float(0.5 * np.square(x - inputs["y"]).sum() + inputs["weight"] * variation)


def find_fastest_workload(solve: Callable[[int, Any], Any], step_sizes: Iterable[Any], inputs: Inputs) -> Workload:
    """Return `solve(iteration_count, step_size)` with the fewest iterations that reach `inputs["tolerance"]`.

    The error is the relative gap to `inputs["objective"]` if that is given, else the distance from `inputs["psnr"]`.
    It must also be within the tolerance after 25% more iterations.
    """

    def compute_error(image: Any) -> float:
        if "objective" in inputs:
            return compute_tv_objective(image, inputs) / inputs["objective"] - 1
        return abs(compute_psnr(image, inputs["truth"]) - inputs["psnr"])

    def has_converged(count: int, step_size: Any) -> bool:
        return all(compute_error(solve(n, step_size)) <= inputs["tolerance"] for n in (count, count + count // 4 + 1))

    counts = np.unique(np.geomspace(4, 1000, 48).round().astype(int)).tolist()
    count, step_size = next((n, step) for n in counts for step in step_sizes if has_converged(n, step))
    return Workload(
        lambda: solve(count, step_size), lambda image: f"{count} iterations, error {compute_error(image):.2g}"
    )


def measure_workload(builder_path: str, inputs: Inputs, python: str | Path = sys.executable) -> WorkloadResult:
    """Time, in the interpreter `python`, the workload that `builder_path` (`module:function`) builds from `inputs`."""
    with tempfile.TemporaryDirectory() as directory:
        np.savez(Path(directory) / "in.npz", **inputs)
        command = [python, "-m", "benchmarks.worker", builder_path, directory]
        subprocess.run(command, cwd=REPOSITORY_ROOT, check=True, stdout=sys.stderr)
        return WorkloadResult(**json.loads((Path(directory) / "out.json").read_text()))


def _get_peak_gigabytes() -> float:
    # On Linux, getrusage would include the peak memory of the parent process.
    if sys.platform == "linux":
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e9
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e9


def _run_worker(builder_path: str, directory: str) -> None:
    module_name, function_name = builder_path.split(":")
    inputs = {key: value if value.ndim else value.item() for key, value in np.load(Path(directory) / "in.npz").items()}
    workload: Workload = getattr(import_module(f"benchmarks.{module_name}"), function_name)(inputs)
    durations: list[float] = []
    while sum(durations) < TIME_BUDGET_SECONDS and len(durations) < MAX_RUN_COUNT:
        start_time = time.perf_counter()
        output = workload.run()
        durations.append(time.perf_counter() - start_time)
    seconds = statistics.median(durations[1:] or durations)  # the first of several runs is a warm-up
    result = WorkloadResult(seconds, _get_peak_gigabytes(), workload.format_quality(output))
    (Path(directory) / "out.json").write_text(json.dumps(asdict(result)))


if __name__ == "__main__":
    _run_worker(*sys.argv[1:])
