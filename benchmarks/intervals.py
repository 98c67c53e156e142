"""`python -m benchmarks.intervals` simulates comparisons of equal methods, for the table in docs/comparing.md."""

from collections.abc import Callable
from functools import partial

import numpy as np

import pnp
from benchmarks.generated_blocks import publish_tables
from pnp.report.tables import Table
from pnp.studies.statistics import estimate_intervals

SIMULATION_COUNT = 20_000
"""The standard error of a rate near 5% is then 0.15 percentage points."""
IMAGE_COUNTS = (3, 5, 20)
type ScoreSampler = Callable[[np.random.Generator, int], np.ndarray]
"""Maps a generator and an image count to `(images, methods)` scores, whose population means are all zero."""


def _sample_gaussian_scores(
    method_count: int, seed_count: int, rng: np.random.Generator, image_count: int
) -> np.ndarray:
    """Return scores with a standard deviation of 3 dB over images, 0.3 dB over methods and 0.1 dB over seeds."""
    seed_noise = 0.1 * rng.standard_normal((seed_count, image_count, method_count))
    return (
        3 * rng.standard_normal((image_count, 1))
        + 0.3 * rng.standard_normal((image_count, method_count))
        + seed_noise.mean(0)
    )


def _resample_scores(scores: np.ndarray, is_shuffled: bool, rng: np.random.Generator, image_count: int) -> np.ndarray:
    """Return a bootstrap sample of the centered `scores`. `is_shuffled` permutes the methods within each image."""
    samples = (scores - scores.mean(0))[rng.integers(len(scores), size=image_count)]
    return rng.permuted(samples, axis=1) if is_shuffled else samples


def _format_coverage(sample_scores: ScoreSampler, image_count: int) -> str:
    rng = np.random.default_rng(0)
    estimates = [estimate_intervals(sample_scores(rng, image_count)) for _ in range(SIMULATION_COUNT)]
    mean_coverage = np.mean([(estimate.low <= 0) & (estimate.high >= 0) for estimate in estimates])
    gap_coverage = np.mean([~estimate.behind[~estimate.best] for estimate in estimates])
    winner_rate = np.mean([estimate.winner.any() for estimate in estimates])
    return " / ".join(f"{100 * fraction:.1f}" for fraction in (mean_coverage, gap_coverage, winner_rate))


def main() -> None:
    results = pnp.compare({"name": "bsd68", "crop": 128}, "inpaint", ["l2", "tv"])
    scores = results.pivot(index="image", columns="method", values="psnr").to_numpy()
    samplers: dict[str, ScoreSampler] = {
        "Gaussian, 2 methods": partial(_sample_gaussian_scores, 2, 1),
        "Gaussian, 2 methods, 5 seeds": partial(_sample_gaussian_scores, 2, 5),
        "Gaussian, 8 methods": partial(_sample_gaussian_scores, 8, 1),
        "BSD68, l2 and tv swapped at random": partial(_resample_scores, scores, True),
        "BSD68, l2 and tv shifted to one mean": partial(_resample_scores, scores, False),
    }
    rows = [
        [name, *(_format_coverage(sample_scores, image_count) for image_count in IMAGE_COUNTS)]
        for name, sample_scores in samplers.items()
    ]
    title = "Equal methods: percent of means covered / of gaps covered / of runs with a winner"
    publish_tables(
        "intervals", [Table(title, ["scores", *(f"{image_count} images" for image_count in IMAGE_COUNTS)], rows)]
    )


if __name__ == "__main__":
    main()
