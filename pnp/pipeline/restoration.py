"""Restore one observation: whiten it, build its fidelity, normalize it, solve, and invert the transforms."""

import time
from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import Tensor

from pnp.config.plans import ComponentNames, Plan
from pnp.estimation.observation import Observation
from pnp.pipeline.callbacks import ProgressCallback, TimedCallback, map_callback
from pnp.pipeline.fidelity import build_fidelity, find_sigma_map, select_task_kind
from pnp.pipeline.transforms.base import ProblemTransform, Restore, WhiteningTransform
from pnp.pipeline.transforms.bias import BiasCorrection
from pnp.pipeline.transforms.bounds import BoundActivation
from pnp.pipeline.transforms.channel_whitening import ChannelWhitening
from pnp.pipeline.transforms.decorrelation import PyramidDecomposition, WhiteNoiseApproximation
from pnp.pipeline.transforms.dynamic_range import DynamicRangeSeparation
from pnp.pipeline.transforms.highlights import HighlightSeparation
from pnp.pipeline.transforms.imputation import GapImputation
from pnp.pipeline.transforms.mosaic import MosaicSeparation
from pnp.pipeline.transforms.normalization import UnitNormalization
from pnp.pipeline.transforms.stabilization import VarianceStabilization
from pnp.solving.execution import run_plan, run_plan_on_domain, run_untiled
from pnp.solving.resolution import resolve_plan
from priors.adapters.sigma_map import SigmaMapAdapter
from solvers.driver import Callback, Solution
from solvers.fidelity import GaussianFidelity

WHITENING_TRANSFORMS: tuple[type[WhiteningTransform], ...] = (
    BoundActivation,
    MosaicSeparation,
    VarianceStabilization,
    BiasCorrection,
    HighlightSeparation,
    GapImputation,
    PyramidDecomposition,
    WhiteNoiseApproximation,
    ChannelWhitening,
    DynamicRangeSeparation,
)
"""In the order in which they are tried. The fidelity's weights model the non-uniform noise that remains."""
NAMED_FIDELITY_TRANSFORMS: tuple[type[WhiteningTransform], ...] = (MosaicSeparation, BiasCorrection)
"""A fidelity that the user named models the noise itself, so only the transforms that it cannot replace are tried."""


@dataclass(frozen=True)
class Restoration(Solution):
    """A solution in the user's units, with the names of the components that computed it."""

    components: ComponentNames


@torch.no_grad()
def restore_observation(
    plan: Plan, observation: Observation, callback: Callback[Tensor] | None = None, on_domain: bool = False
) -> Restoration:
    """Return the restoration of `observation`.

    Args:
        plan: the method, built for the operator's kind of task.
        observation: the measurements with their operator, noise model and units.
        callback: receives each iterate in the user's units.
        on_domain: whether the image includes the margin that the operator measures beyond it.
    """
    start_time = time.perf_counter()
    whitening = build_whitening_transforms(observation, partial(_restore_auxiliary_problem, plan))
    whitened = whitening[-1].observation if whitening else observation
    normalization = UnitNormalization(whitened)
    transforms: list[ProblemTransform] = [*whitening, normalization]

    op, fidelity = whitened.op, build_fidelity(whitened)
    run = run_plan_on_domain if on_domain else run_plan
    sigma_map = find_sigma_map(whitened, fidelity, plan.prior)
    if sigma_map is not None:  # the prior models the non-uniform noise, in one piece since the map is not tiled
        fidelity, run = GaussianFidelity(fidelity.y, fidelity.sigma), run_untiled
    fidelity = normalization.normalize_fidelity(fidelity)
    plan = plan.get_plan_for_kind(select_task_kind(op, fidelity), op)
    plan = resolve_plan(plan, op, fidelity, normalization.lower_bound, observation.seed)
    if sigma_map is not None:
        plan = replace(plan, prior=SigmaMapAdapter(plan.prior, sigma_map))

    def invert_transforms(x: Tensor) -> Tensor:
        for transform in reversed(transforms):
            x = transform.invert(x)
        return x

    callback = map_callback(callback, invert_transforms)
    timer = None if callback is None or isinstance(callback, ProgressCallback) else TimedCallback(callback)
    solution = run(plan, op, fidelity, timer or callback)
    image = invert_transforms(solution.image)
    if observation.nonnegative:  # not every transform and solver preserves the bound
        image = image.clamp(min=0)
    seconds = time.perf_counter() - start_time - (timer.seconds if timer else 0.0)
    return Restoration(image, solution.history, seconds, solution.status, plan.components)


def build_whitening_transforms(observation: Observation, restore: Restore) -> list[WhiteningTransform]:
    """Return the transforms that apply, each to the result of the previous one."""
    transforms = []
    for transform_type in NAMED_FIDELITY_TRANSFORMS if observation.fidelity else WHITENING_TRANSFORMS:
        if transform := transform_type.create(observation, restore):
            transforms.append(transform)
            observation = transform.observation
    return transforms


def _restore_auxiliary_problem(plan: Plan, observation: Observation, on_domain: bool = False) -> Tensor:
    return restore_observation(plan, observation, on_domain=on_domain).image
