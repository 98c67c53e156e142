"""`python -m benchmarks [NAME ...]` prints Markdown tables. Run it on an idle machine."""

import argparse
from pathlib import Path

from benchmarks import defaults, headlines, jobs, network, no_reference, real_noise, robustness, scaling, throughput
from benchmarks.generated_blocks import publish_tables, publish_text
from benchmarks.peer_benchmarks import PEER_BENCHMARKS
from benchmarks.peer_runner import build_peer_table, run_peer_benchmarks
from benchmarks.worker import REPOSITORY_ROOT

PEER_GROUP_NAME = "races"
"""The command-line name that selects all of `PEER_BENCHMARKS`."""
TABLE_BENCHMARKS = {
    "growth": scaling.measure_scaling,
    "jobs": jobs.measure_jobs,
    "bulk": throughput.measure_throughput,
    "noise": no_reference.measure_noise_estimation_loss,
    "ranking": no_reference.measure_ranking_accuracy,
    "error_maps": no_reference.measure_error_map_calibration,
    "interpolation": no_reference.compare_with_interpolation,
    "counts": real_noise.measure_poisson_denoising,
    "clean": real_noise.measure_clean_image_distortion,
    "finding": real_noise.measure_noise_estimation_time,
    "defaults": defaults.measure_default_denoising,
    "robustness": robustness.measure_robustness,
    "stack": scaling.measure_stack_streaming,
    "network": network.measure_forward_pass,
    "adapting": network.measure_fine_tuning,
}
"""By command-line name, which is also the name of the generated block in the docs."""


def publish_peer_benchmarks(names: list[str], environment_directory: Path, write: bool) -> None:
    """Run and print the peer benchmarks `names`. With `write`, update the docs if `names` includes all of them."""
    results = run_peer_benchmarks(names, environment_directory)
    is_complete = len(results) == len(PEER_BENCHMARKS)
    publish_tables(PEER_GROUP_NAME, [build_peer_table(results)], write and is_complete)
    if is_complete:
        headline = headlines.format_speed_headline(results["epll"], results["cnn"])
        publish_text(f"headline {PEER_GROUP_NAME}", headline, write)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks")
    choices = f"{PEER_GROUP_NAME} ({', '.join(PEER_BENCHMARKS)}), {', '.join(TABLE_BENCHMARKS)}"
    parser.add_argument("names", nargs="*", help=f"any of: {choices}")
    parser.add_argument(
        "--peers",
        type=Path,
        default=REPOSITORY_ROOT / ".venv-peers",
        help="the virtual environment of the peer libraries; created if missing",
    )
    parser.add_argument("--write", action="store_true", help="also write each complete table into the docs")
    arguments = parser.parse_args()
    names = [
        name
        for argument in arguments.names or [PEER_GROUP_NAME, *TABLE_BENCHMARKS]
        for name in (PEER_BENCHMARKS if argument == PEER_GROUP_NAME else [argument])
    ]
    if unknown_names := set(names) - {*PEER_BENCHMARKS, *TABLE_BENCHMARKS}:
        parser.error(f"unknown benchmark {', '.join(sorted(unknown_names))}; choose from {choices}")
    if peer_names := [name for name in dict.fromkeys(names) if name in PEER_BENCHMARKS]:
        publish_peer_benchmarks(peer_names, arguments.peers.absolute(), arguments.write)
    for name in names:
        if name in TABLE_BENCHMARKS:
            publish_tables(name, [TABLE_BENCHMARKS[name]()], arguments.write)


if __name__ == "__main__":
    main()
