"""The scaling of time and memory with the size of the input."""

import tempfile
from pathlib import Path

import numpy as np
import tifffile

import pnp
from benchmarks.images import load_held_out_photograph
from benchmarks.methods import PLAIN_METHOD
from benchmarks.timing import time_command
from benchmarks.worker import Inputs, Workload, WorkloadResult, measure_workload
from pnp.config.registry import METHODS
from pnp.report.tables import Table, format_number

TIMING_SIZES = (162, 512)
"""Two image widths whose pixel counts differ by a factor of 10."""
MEMORY_SIZE = 2048
STACK_SHAPE = (512, 1024, 1024)


def build_recovery_workload(inputs: Inputs) -> Workload:
    """Return the single-pixel recovery of a photograph, limited to `inputs["iterations"]`."""
    x = load_held_out_photograph((inputs["size"], inputs["size"]))
    op = pnp.SinglePixel(x.shape)
    y = op(x)
    method = inputs["method"]
    pnp.restore(np.eye(16), pnp.Identity((16, 16)), method, solver={"iterations": 1}, sigma=0.1)  # warm-up
    return Workload(lambda: pnp.restore(y, op, method, solver={"iterations": inputs["iterations"]}, sigma=0))


def _measure_recovery(method: str, size: int, iteration_count: int) -> WorkloadResult:
    inputs = {"method": method, "size": size, "iterations": iteration_count}
    return measure_workload("scaling:build_recovery_workload", inputs)


def measure_scaling() -> Table:
    """Return the time of four iterations, and the memory of one, of single-pixel recovery, which cannot be tiled."""
    rows = []
    for method in METHODS.list_names():
        if method == PLAIN_METHOD:  # identical to cnn on this task
            continue
        uses_bm3d = method == "damp"
        small, large = (_measure_recovery(method, size, 1 if uses_bm3d else 4).seconds for size in TIMING_SIZES)
        gigabytes = None if uses_bm3d else _measure_recovery(method, MEMORY_SIZE, 1).peak_gigabytes
        rows.append([method, f"{small:.3f}", f"{large:.3f}", f"{large / small:.1f}", format_number(gigabytes)])
    header = ["method", *(f"{size}x{size} (s)" for size in TIMING_SIZES), "ratio", f"GB at {MEMORY_SIZE}x{MEMORY_SIZE}"]
    return Table("Growth", header, rows)


def measure_stack_streaming() -> Table:
    """Return the time and memory of `pnp restore` on a 2 GB stack, with the fastest method so that I/O dominates."""
    rng = np.random.default_rng(0)
    pages = (rng.random(STACK_SHAPE[1:], np.float32) for _ in range(STACK_SHAPE[0]))
    with tempfile.TemporaryDirectory() as directory:
        tifffile.imwrite(Path(directory) / "in.tif", pages, shape=STACK_SHAPE, dtype="f4", metadata={"axes": "TYX"})
        timing = time_command(Path(directory), "restore input=in.tif method=l2 task.sigma=0.1 scale=1")
    label = f"{'x'.join(map(str, STACK_SHAPE))}, float32"
    row = [label, format_number(timing.seconds, ".0f"), format_number(timing.peak_gigabytes)]
    return Table("A stack of 2.1 GB", ["frames", "seconds", "peak GB"], [row])
