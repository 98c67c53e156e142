"""Denoising with default settings, compared with its own input and with the result for the true noise level."""

from dataclasses import dataclass

import numpy as np

import pnp
from benchmarks.scenes.cases import Case, build_cases
from pnp.metrics.scoring import ScoringProtocol
from pnp.report.tables import Table, format_number

MAX_PSNR = 42
"""Scores are capped at this value in dB, which is about the PSNR of noise of 2/255."""
LOSS_TOLERANCE = 1
"""In dB, relative to the input."""


@dataclass(frozen=True)
class CaseScore:
    """The result of one `Case`. Each PSNR is in dB and capped at `MAX_PSNR`."""

    kind: str
    sigma: float
    is_quantized: bool
    estimated_sigma: float
    input_psnr: float
    default_psnr: float
    oracle_psnr: float
    """With the true `sigma`, and without outlier detection."""
    outlier_count: int
    """The number of values that the defaults excluded as outliers or as no-data markers."""
    value_count: int
    """The number of pixels times the number of channels."""

    @property
    def loss(self) -> float:
        """The PSNR by which the default result is below its input."""
        return self.input_psnr - self.default_psnr

    @property
    def oracle_gap(self) -> float:
        """The PSNR by which the default result is below the result with the true `sigma`."""
        return self.oracle_psnr - self.default_psnr


def _compute_capped_psnr(image: np.ndarray, truth: np.ndarray) -> float:
    return min(ScoringProtocol().compute_psnr(image, truth), MAX_PSNR)


def score_case(case: Case) -> CaseScore:
    """Restore `case` with default settings and with its true noise level, and score both results and the input."""
    op = pnp.Identity(case.noisy.shape)
    result = pnp.restore(case.noisy, op)
    oracle = pnp.restore(case.noisy, op, noise={"name": "gaussian", "sigma": case.sigma, "outliers": False})
    return CaseScore(
        kind=case.kind,
        sigma=case.sigma,
        is_quantized=case.is_quantized,
        estimated_sigma=result.sigma,
        input_psnr=_compute_capped_psnr(case.noisy, case.truth),
        default_psnr=_compute_capped_psnr(result.image, case.truth),
        oracle_psnr=_compute_capped_psnr(oracle.image, case.truth),
        outlier_count=result.untrusted.wrong + result.untrusted.missing,
        value_count=case.noisy.size,
    )


def _build_summary_row(label: str, scores: list[CaseScore]) -> list[str]:
    outlier_fraction = sum(score.outlier_count for score in scores) / sum(score.value_count for score in scores)
    return [
        label,
        f"{sum(score.loss > LOSS_TOLERANCE for score in scores)} of {len(scores)}",
        format_number(max(0, *(score.loss for score in scores))),
        format_number(sum(score.oracle_gap for score in scores) / len(scores), "z.2f"),
        format_number(10_000 * outlier_fraction),
    ]


def build_summary_table(scores: list[CaseScore]) -> Table:
    """Return a row for each kind in `scores`, and a last row for all of them."""
    kinds = dict.fromkeys(score.kind for score in scores)
    rows = [_build_summary_row(kind, [score for score in scores if score.kind == kind]) for kind in kinds]
    header = ["kind", f"loss over {LOSS_TOLERANCE} dB", "worst loss (dB)", "mean gap (dB)", "outliers per 10,000"]
    rows.append(_build_summary_row("all", scores))
    return Table("Denoising with default settings", header, rows, bold_rows=(len(kinds),))


def measure_default_denoising() -> Table:
    """Return the summary of all cases."""
    return build_summary_table([score_case(case) for case in build_cases()])
