"""The README's tables and figure, which are generated from the same measurements as the tables in docs/."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from benchmarks.peer_runner import BenchmarkResults
from benchmarks.worker import REPOSITORY_ROOT, WorkloadResult
from pnp.cli.main import run_command
from pnp.report.comparison import Comparison
from pnp.report.tables import MISSING_VALUE, Table, format_number
from pnp.studies.summary import Summary


class Headline(NamedTuple):
    """The selection and the labels of one row of an experiment's table."""

    description: str
    setting_prefix: str
    """The first word of the row's setting."""
    published_label: str


HEADLINES = {
    "ride_table1": Headline("the RIDE paper's five images, at a sampling rate of 30%", "rate=0.3", "published"),
    "polyu": Headline("PolyU's 100 noisy photographs, with the noise estimated", "measured,", "best published"),
}
FIGURE_SETTINGS = ["data=photos", "figure.zoom=null", "figure.width=9", "figure.formats=[png]"]
FIGURE_WIDTH_PIXELS = 1600
"""At this width each panel has about the 160 pixels of its image."""


def get_published_values(comparison: Comparison, summary: Summary) -> dict[str, str]:
    """Return the published scores for the setting of `summary`, by method."""
    entries = comparison.get_published_entries(summary)
    return {method: str(value) for entry in entries for method, value in entry["values"].items()}


def build_headline_table(experiment: str, comparison: Comparison) -> Table:
    """Return the measured and the published PSNR for the setting that `HEADLINES[experiment]` selects."""
    headline = HEADLINES[experiment]
    summary = next(
        summary for summary in comparison.summaries if summary.key["setting"].split()[0] == headline.setting_prefix
    )
    published_values = get_published_values(comparison, summary)
    published_cells = [published_values.get(method, MISSING_VALUE).partition(" /")[0] for method in summary.methods]
    rows = [["here", *map(format_number, summary.scores["psnr"]["mean"])], [headline.published_label, *published_cells]]
    return Table(f"Mean PSNR in dB on {headline.description}", ["method", *summary.methods], rows)


def format_speed_headline(epll_results: BenchmarkResults, cnn_results: BenchmarkResults) -> str:
    """Return the README's paragraph on speed, from the results of the peer benchmarks `epll` and `cnn`."""

    def parse_psnr(result: WorkloadResult) -> float:
        return float(result.quality.removesuffix(" dB"))

    epll_speedup = epll_results["deepinv"].seconds / epll_results["pnp"].seconds
    psnr_loss = parse_psnr(epll_results["deepinv"]) - parse_psnr(epll_results["pnp"])
    cnn_speedup = cnn_results["DnCNN-17"].seconds / cnn_results["pnp"].seconds
    return (
        f"On a CPU, `cnn` denoises {cnn_speedup:.1f} times as fast as DnCNN. `epll` denoises {epll_speedup:.0f} times "
        f"as fast as deepinv's EPLL with the\nsame mixture, partly because it processes fewer patches, "
        f"at a {'cost' if psnr_loss >= 0 else 'gain'} of {abs(psnr_loss):.2f} dB.\n"
    )


def draw_readme_figure() -> None:
    """Run the default methods on three photographs, and save the run's figure as docs/figure.png."""
    with tempfile.TemporaryDirectory() as directory:
        if exit_status := run_command(["compare", *FIGURE_SETTINGS, f"out={directory}"]):
            raise SystemExit(f"the comparison for docs/figure.png failed with exit status {exit_status}")
        with Image.open(Path(directory) / "figure.png") as figure:
            figure.thumbnail((FIGURE_WIDTH_PIXELS, FIGURE_WIDTH_PIXELS), Image.Resampling.LANCZOS)
            figure.convert("L").save(REPOSITORY_ROOT / "docs" / "figure.png", optimize=True)
