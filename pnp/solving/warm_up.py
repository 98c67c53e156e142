"""Pay one-time costs before a timed run, in the same way for every prior."""

from contextlib import suppress
from weakref import WeakValueDictionary

import torch
from torch import Tensor

from pnp.config.plans import Plan
from pnp.operators.abilities import get_tile_reach
from pnp.operators.base import Operator
from priors.adapters.selection import adapt_prior
from priors.base import Prior, SupportsScore
from solvers.operator import fit_constant_image, get_channel_count

WARM_UP_SIZE = 16
WARM_UP_SIGMA = 0.1

_warm_priors: WeakValueDictionary[tuple[int, int, int, torch.device], Prior] = WeakValueDictionary()


@torch.no_grad()
def warm_up_plan(plan: Plan, op: Operator, y: Tensor) -> None:
    """Run the plan's priors once, so that they load weights and compile kernels, and factorize the operator."""
    for prior in (plan.prior, *([plan.specialized.prior] if plan.specialized else [])):
        _warm_up_prior(prior, op, y)
    if isinstance(plan.initial, Plan):
        warm_up_plan(plan.initial, op, y)
    if get_tile_reach(op) is None:
        op.data_step(y, fit_constant_image(op, y)[0], 1.0)


def _warm_up_prior(prior: Prior, op: Operator, y: Tensor) -> None:
    """Call `prior` on a small image or, if it rejects that, on one of the real size. The timed run reports errors."""
    channel_count = get_channel_count(op, y)
    key = (id(prior), channel_count, len(op.domain), y.device)
    if key in _warm_priors:
        return
    _warm_priors[key] = prior
    for shape in ((WARM_UP_SIZE,) * len(op.domain), op.domain):
        with suppress(Exception):
            x = torch.rand(1, channel_count, *shape, generator=torch.Generator().manual_seed(0)).to(y)
            active = adapt_prior(prior, len(shape), channel_count, op.has_complex_input).begin()
            if isinstance(active, SupportsScore):
                active.score(x, WARM_UP_SIGMA)
            for _ in range(2):  # later iterations may use other kernels than the first
                active.denoise(x, WARM_UP_SIGMA)
                active.advance()
            return
