"""Run the peer benchmarks, each workload in the Python environment that it requires, and tabulate the results."""

import subprocess
import sys
from functools import cache
from pathlib import Path

from benchmarks.peer_benchmarks import PEER_BENCHMARKS
from benchmarks.worker import WorkloadResult, measure_workload
from pnp.report.tables import Table

type BenchmarkResults = dict[str, WorkloadResult]
"""The results of one benchmark by implementation, with `pnp` first."""


@cache
def _install_peer_environment(directory: Path) -> Path:
    """Create or update the virtual environment in `directory`, and return its interpreter."""
    python = directory / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", directory], check=True)
    requirements = Path(__file__).with_name("peer_requirements.txt")
    subprocess.run([python, "-m", "pip", "install", "-q", "-r", requirements], check=True, stdout=sys.stderr)
    return python


def run_peer_benchmarks(names: list[str], environment_directory: Path) -> dict[str, BenchmarkResults]:
    """Return the results by benchmark name. The peer libraries are installed only if a workload requires them."""
    interpreters = {
        workload: _install_peer_environment(environment_directory)
        for name in names
        for workload in PEER_BENCHMARKS[name].baselines.values()
        if workload.startswith("peer_workloads:")
    }
    results = {}
    for name in names:
        benchmark = PEER_BENCHMARKS[name]
        print(benchmark.title, file=sys.stderr)
        inputs = benchmark.build_inputs()
        results[name] = {
            implementation: measure_workload(workload, inputs, interpreters.get(workload, sys.executable))
            for implementation, workload in ({"pnp": benchmark.workload} | benchmark.baselines).items()
        }
    return results


def build_peer_table(results: dict[str, BenchmarkResults]) -> Table:
    """Return a row for each implementation of each benchmark, with its time relative to that of pnp."""
    rows = []
    for name, benchmark_results in results.items():
        for implementation, result in benchmark_results.items():
            if implementation == "pnp":
                labels = [PEER_BENCHMARKS[name].title, implementation, ""]
            else:
                labels = ["", implementation, f"{result.seconds / benchmark_results['pnp'].seconds:.3g}"]
            rows.append([*labels, f"{result.seconds:.3g}", f"{result.peak_gigabytes:.2f}", result.quality])
    header = ["workload", "implementation", "time / pnp", "seconds", "peak GB", "result"]
    return Table("Peer benchmarks", header, rows)
