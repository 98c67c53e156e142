"""Rank methods at lower sampling rates, by retrospective undersampling to a prefix of one acquisition."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pnp.arrays.validation import RATE_TOLERANCE
from pnp.config.plans import build_plan
from pnp.estimation.preparation import PreparedData
from pnp.operators import Operator
from pnp.operators.abilities import ImageDomainOperator, OrderedAcquisition
from pnp.operators.holdout import MIN_VALIDATION_COUNT, Fold
from pnp.operators.real_view import RealViewOperator
from pnp.operators.restriction import get_base_operator, restrict_measurements
from pnp.pipeline.ranking import VALIDATION_FRACTION, RankingRow, rank_by_losses
from pnp.pipeline.restoration import restore_observation
from pnp.pipeline.risk_estimates import Losses, compute_holdout_losses
from pnp.solving.warm_up import warm_up_plan
from priors.errors import InputError
from solvers.operator import get_measurement_mask


def rank_by_rate(
    data: PreparedData,
    methods: dict[str, Any],
    rates: Sequence[float],
    seed: int = 0,
    on_method_start: Callable[[str], None] = lambda label: None,
) -> list[RankingRow]:
    """Return the ranking at each of `rates`, in increasing order, which `validate_rates` has accepted.

    Each method restores from the first measurements and is scored on all later ones.
    """
    min_rates = _compute_min_rates(data.observation.op)
    half_step = 0.5 * float(min_rates.max()) / min_rates.numel()
    # The last measurements are always held out for the score. The returned image still uses all within its rate.
    max_training_rate = float(np.quantile(min_rates.numpy(), 1 - VALIDATION_FRACTION))
    rows = []
    for rate in sorted(set(rates)):
        prefix_mask = min_rates <= rate + half_step
        training_mask = prefix_mask & (min_rates <= max_training_rate)
        rows += _rank_at_rate(data, methods, rate, prefix_mask, training_mask, seed, on_method_start)
    return rows


def validate_rates(op: Operator, rates: Sequence[float]) -> None:
    """Raise InputError unless each of `rates` selects a usable prefix of the measurements of `op`."""
    min_rates = _compute_min_rates(op).flatten().sort().values
    if len(min_rates) < MIN_VALIDATION_COUNT / VALIDATION_FRACTION:
        raise InputError(f"y has {len(min_rates)} measurements on its last axis, too few to hold some out; omit rates")
    lowest, highest = float(min_rates[MIN_VALIDATION_COUNT]), float(min_rates[-1])
    are_valid = (isinstance(rate, int | float) and lowest <= rate <= highest + RATE_TOLERANCE for rate in rates)
    if not len(rates) or not all(are_valid):
        raise InputError(f"each rate must lie between {lowest:.2g} and the acquired {highest:.3g}; got rates={rates}")


def _rank_at_rate(
    data: PreparedData,
    methods: dict[str, Any],
    rate: float,
    prefix_mask: Tensor,
    training_mask: Tensor,
    seed: int,
    on_method_start: Callable[[str], None],
) -> list[RankingRow]:
    """Return the rows whose images use `prefix_mask`, and whose scores use restorations from `training_mask`."""
    observation = data.observation
    op = observation.op
    prefix = replace(observation, op=restrict_measurements(op, prefix_mask), y=observation.y * prefix_mask)
    validation_mask = (~training_mask & get_measurement_mask(op).value).expand_as(observation.y)
    fold = None
    if not torch.equal(prefix_mask, training_mask):
        fold = Fold(restrict_measurements(op, training_mask), validation_mask)

    def evaluate_method(label: str) -> tuple[RankingRow, Losses]:
        plan = build_plan(methods[label], op.kind, op)
        warm_up_plan(plan, prefix.op, prefix.y.float().to(prefix.device))
        solution = restore_observation(plan, prefix, on_domain=True)
        x = op.crop(solution.image)
        row = RankingRow(label, seconds=solution.seconds, image=data.to_user_array(x), **solution.components._asdict())
        if fold:
            return row, compute_holdout_losses(plan, observation, [fold], seed, x)
        residuals = observation.y - observation.units.predict_measurements(op, solution.image)
        return row, Losses(residuals[validation_mask].double().square().numpy())

    prefix_data = replace(data, observation=prefix)
    rows = rank_by_losses(evaluate_method, prefix_data, methods, lambda label: on_method_start(f"{label} at {rate:g}"))
    return [replace(row, rate=rate) for row in rows]


def _compute_min_rates(op: Operator) -> Tensor:
    """Return the lowest sampling rate that includes each measurement, in a shape that broadcasts against y.

    Measurements are acquired along their last axis, in order unless the operator is an `OrderedAcquisition`.
    """
    real_operator = get_base_operator(op)
    source = real_operator.op if isinstance(real_operator, RealViewOperator) else real_operator
    if isinstance(source, ImageDomainOperator):
        raise InputError(f"rates apply to pattern measurements, but {type(source).__name__} gives an image; omit them")
    layout, source_layout = real_operator.output.layout, source.output.layout
    full_rate = math.prod(layout) / (math.prod(real_operator.shape) * (real_operator.channels or 1))
    order = source.get_acquisition_order() if isinstance(source, OrderedAcquisition) else np.arange(source_layout[-1])
    min_rates = torch.from_numpy(full_rate * (order + 1) / len(order))
    return min_rates[..., *[None] * (len(layout) - len(source_layout))]  # a real view appends channel and part axes
