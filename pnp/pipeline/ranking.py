"""Rank methods on real measurements by their estimated risk, without ground truth."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

import numpy as np

from pnp.config.method_labels import label_methods
from pnp.config.methods import load_method
from pnp.config.plans import build_plan
from pnp.config.registry import get_default_methods
from pnp.estimation.observation import Observation
from pnp.estimation.preparation import PreparedData
from pnp.metrics.measures import MAX_PSNR
from pnp.noise.base import Biased
from pnp.noise.speckle import Speckle
from pnp.operators import Identity, Operator
from pnp.operators.holdout import build_folds, lacks_high_frequencies
from pnp.pipeline.restoration import restore_observation
from pnp.pipeline.risk_estimates import Losses, compute_holdout_losses, compute_sure_losses
from pnp.solving.warm_up import warm_up_plan
from priors.errors import InputError, format_failure_status
from priors.numerics.smoothing import MAX_ISOLATED_GAP_FRACTION
from solvers.operator import count_measurements, get_channel_count

VALIDATION_FRACTION, TARGET_VALIDATION_COUNT = 0.1, 4000
"""Each fold holds out the fraction. Folds are added up to the count, which determines an error to 0.1 dB."""
TIE_ERROR_RATIO = 6
"""Under low-frequency patterns, errors within this ratio are tied: on point sources and graphics, such differences
went with images that were better or worse by several dB, in either direction."""
MIN_CORRECTED_ERROR_RATIO = 0.5
"""On the tuning set, 10% more measurements halve the error at most. A larger excess is the solver's own variability."""
UNIT_SCALE_RANGE = (0.2, 1.5)
"""An image whose intensity scale lies in this range is assumed to have a peak of 1."""


@dataclass(frozen=True)
class RankingRow:
    """The result of one method. Errors are mean squares, in the squared units of the measurements."""

    method: str
    error: float = math.nan
    """Of the predicted held-out measurements, their noise included. For denoising it is SURE's estimate."""
    standard_error: float = math.nan
    gap: float = math.nan
    """The excess over the smallest error."""
    gap_standard_error: float = math.nan
    psnr: float | None = None
    """An estimate, available for random patterns and for denoising with a given noise level."""
    peak: float = 1.0
    """The peak value that `psnr` refers to: 1 for images in [0, 1], and otherwise the intensity scale."""
    seconds: float = math.nan
    status: str = "ok"
    image: np.ndarray | None = field(default=None, repr=False)
    """The restoration from all measurements."""
    tied: bool = False
    """Whether `gap` is insignificant, as it is for the method with the smallest error."""
    rate: float | None = None
    """The measurements per pixel that the method used, if `rates` were requested."""
    prior: str = ""
    """The name of the prior that ran. It, `weights` and `solver` are as in `Result`, and empty after a failure."""
    weights: str = ""
    solver: str = ""


type MethodEvaluator = Callable[[str], tuple[RankingRow, Losses]]
"""From a method's label to its unscored row and its losses."""


def uses_sure(observation: Observation) -> bool:
    """Return whether nearly every pixel is measured exactly once, so that holding some out would change the task."""
    min_count = (1 - MAX_ISOLATED_GAP_FRACTION) * observation.y.numel()
    return observation.is_denoising and count_measurements(observation.op, observation.y) >= min_count


def rank_prepared(
    data: PreparedData,
    methods: Any = None,
    seed: int = 0,
    returns_images: bool = True,
    on_method_start: Callable[[str], None] = lambda label: None,
) -> list[RankingRow]:
    """Return the rows of `pnp.rank` for prepared measurements.

    Args:
        data: the measurements.
        methods, seed: as in `pnp.rank`.
        returns_images: if False, cross-validation omits the restoration from all data, and rows have only scores.
        on_method_start: called with each method's label before it runs.
    """
    observation = data.observation
    op = observation.op
    methods = label_methods(get_default_methods("rank") if methods is None else methods)
    kind = Identity.kind if observation.is_denoising else op.kind
    plans = {label: build_plan(method, kind, op) for label, method in methods.items()}
    folds = []
    if not uses_sure(observation):
        folds = build_folds(op, observation.y, VALIDATION_FRACTION, TARGET_VALIDATION_COUNT, seed)
        if not folds:
            count = count_measurements(op, observation.y)
            raise InputError(f"y has {count} measurements, too few to hold some out; name a method instead")

    def evaluate_method(label: str) -> tuple[RankingRow, Losses]:
        plan = plans[label]
        warm_up_plan(plan, op, observation.y.float().to(observation.device))
        if folds and not returns_images:
            return RankingRow(label), compute_holdout_losses(plan, observation, folds, seed)
        solution = restore_observation(plan, observation)
        x = solution.image
        row = RankingRow(label, seconds=solution.seconds, image=data.to_user_array(x), **solution.components._asdict())
        if folds:
            return row, compute_holdout_losses(plan, observation, folds, seed, x)
        return row, compute_sure_losses(plan, observation, x, seed)

    return rank_by_losses(evaluate_method, data, methods, on_method_start)


def rank_by_losses(
    evaluate_method: MethodEvaluator,
    data: PreparedData,
    methods: dict[str, Any],
    on_method_start: Callable[[str], None],
) -> list[RankingRow]:
    """Return the scored row of each method, with the best first and failures last, whatever the order of `methods`."""
    rows, losses, failures = {}, {}, {}
    for label in methods:
        on_method_start(label)
        try:
            rows[label], losses[label] = evaluate_method(label)
        except Exception as error:  # a user's prior may raise anything, which must not stop the other methods
            failures[label] = RankingRow(label, status=format_failure_status(error))
    labels = sorted(losses, key=lambda label: (losses[label].values.mean(), label))
    ranked = [_score_row(rows[label], data, losses[label], losses[labels[0]].values) for label in labels]
    if ranked:
        op = data.observation.op
        ranked = _break_ties(_mark_ties(ranked, op), methods, op.kind)
    return ranked + [failures[label] for label in sorted(failures)]


def _mark_ties(rows: list[RankingRow], op: Operator) -> list[RankingRow]:
    """Return `rows`, sorted by error, with `tied` set where gap ≤ 2 standard errors or `TIE_ERROR_RATIO` applies."""
    max_tied_error = TIE_ERROR_RATIO * rows[0].error if lacks_high_frequencies(op) else -math.inf
    return [replace(row, tied=row.gap <= 2 * row.gap_standard_error or row.error <= max_tied_error) for row in rows]


def _break_ties(rows: list[RankingRow], methods: dict[str, Any], kind: str) -> list[RankingRow]:
    """Return `rows`, sorted by error, with the tied method of the highest recorded tuning PSNR moved to the front.

    Any method file's record counts, if it is for this `kind` of task and for the same images as the leader's. A method
    never passes one without such a record, since the two cannot be compared.
    """
    records = {row.method: load_method(methods[row.method]).file.tuned for row in rows if row.tied}
    leader_images = set(records[rows[0].method].images) if rows[0].tied else None

    def is_comparable(row: RankingRow) -> bool:
        return kind in records[row.method].psnr and set(records[row.method].images) == leader_images

    candidates = takewhile(is_comparable, (row for row in rows if row.tied))
    winner = max(candidates, key=lambda row: records[row.method].psnr[kind], default=rows[0])
    return [winner, *(row for row in rows if row is not winner)]


def _score_row(row: RankingRow, data: PreparedData, losses: Losses, best_losses: np.ndarray) -> RankingRow:
    """Return `row` with its error, its paired difference from `best_losses`, and its estimated PSNR."""
    error, standard_error = _compute_mean_and_error(losses.values)
    gap, gap_standard_error = _compute_mean_and_error(losses.values - best_losses)
    peak = 1.0 if UNIT_SCALE_RANGE[0] <= data.scale <= UNIT_SCALE_RANGE[1] else data.scale
    psnr = None
    if (mse := _estimate_image_mse(data, error, float(best_losses.mean()))) is not None:
        # The change that the held-out measurements make to the image is removed from its error.
        mse = max(mse - losses.holdout_excess, MIN_CORRECTED_ERROR_RATIO * mse)
        mse *= 2 if data.observation.op.has_complex_input else 1  # losses are per real component
        psnr = -10 * math.log10(max(mse / peak**2, 10 ** (-MAX_PSNR / 10)))
    return replace(
        row,
        error=error,
        standard_error=standard_error,
        gap=gap,
        gap_standard_error=gap_standard_error,
        psnr=psnr,
        peak=peak,
    )


def _compute_mean_and_error(values: np.ndarray) -> tuple[float, float]:
    """Return the mean of `values` and its standard error."""
    return float(values.mean()), float(values.std() / max(len(values) - 1, 1) ** 0.5)


def _estimate_image_mse(data: PreparedData, loss: float, best_loss: float) -> float | None:
    """Return the image's mean squared error, or None where the mean `loss` does not determine it.

    A held-out random pattern samples the error e = loss − sigma² in the null space. In the measured subspace, a
    fraction δ of all dimensions, the Wiener bound applies: mse = ((1 − δ) e + δ e sigma² / (e + sigma²)) / gain².
    """
    observation = data.observation
    op = observation.op
    if isinstance(observation.noise, Biased | Speckle):
        return None  # the losses are those of the biased mean, or share a sampling error as large as the image's error
    if uses_sure(observation):  # SURE turns an error of 4% in an estimated sigma into one of 2 dB
        return None if data.is_noise_estimated else loss
    if not op.incoherent:
        return None
    variance = min(observation.compute_rms_sigma() ** 2, 0.9 * best_loss)  # no prediction error is below the noise
    null_space_error = loss - variance
    rate = min(count_measurements(op, observation.y) / (get_channel_count(op, observation.y) * math.prod(op.shape)), 1)
    measured_error = null_space_error * variance / (null_space_error + variance + 1e-300)
    return ((1 - rate) * null_space_error + rate * measured_error) / op.gain**2
