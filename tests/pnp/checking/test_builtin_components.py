"""Built-in components pass the checks of users' components without a note. Methods also batch and pickle."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from check_reports import assert_passes_without_notes
from support import OPERATORS, add_noise, build_task_operator, to_batch

import pnp
from pnp.checking.assertions import require_batch_independence, require_pickle_round_trip
from pnp.checking.rules import CheckReport
from pnp.checking.subjects import REGISTRIES, build_registered_subject
from pnp.config.plans import build_plan
from pnp.config.registry import METHODS, PRIORS, SOLVERS
from pnp.operators.initial_estimate import compute_initial_estimate
from pnp.solving.execution import run_plan
from solvers.fidelity import GaussianFidelity

pytestmark = pytest.mark.slow

SHAPE = (17, 19)
PAIRINGS = [
    *(f"{'l2' if solver == 'lstsq' else 'tv'}+{solver}" for solver in SOLVERS.list_names()),
    *(f"{prior}+{solver}" for prior in ("lp", "gmm") for solver in ("pgd", "vamp")),
]
REGISTRY_ENTRIES = [
    pytest.param(registry, name, id=f"{registry.group}-{name}")
    for registry in REGISTRIES
    for name in registry.list_names()
]


@pytest.fixture(scope="module")
def batch(color_photo):
    """A detailed, a faint smooth and a constant image, which converge at different iterations."""
    detailed, smooth = color_photo[: SHAPE[0], 10 : 10 + SHAPE[1]], 0.1 * color_photo[-SHAPE[0] :, : SHAPE[1]]
    return torch.cat([to_batch(add_noise(detailed, 0.05)), to_batch(smooth), to_batch(np.full_like(smooth, 0.5))])


def build_short_plan(method, op):
    if method == "damp":
        pytest.importorskip("bm3d")
    plan = build_plan(method, op.kind, op)
    if plan.solver.has_objective(plan.prior) and hasattr(plan.solver, "tolerance"):
        return plan  # the images must converge at different iterations
    return replace(plan, solver=replace(plan.solver, iterations=2))


@pytest.mark.parametrize(("registry", "name"), REGISTRY_ENTRIES)
def test_registered_component_passes(registry, name):
    if name == "bm3d":
        pytest.importorskip("bm3d")
    assert_passes_without_notes(CheckReport((build_registered_subject(registry, name, None, {}).run_checks(),)))


@pytest.mark.parametrize("name", OPERATORS)
def test_operator_passes(name):
    assert_passes_without_notes(pnp.check(OPERATORS[name](SHAPE)))


def test_adaptive_dictionary_passes():
    assert_passes_without_notes(pnp.check("dictionary", adapt=1))


@pytest.mark.parametrize("name", OPERATORS)
def test_operator_batch_is_exact_in_float64(name):
    op = OPERATORS[name](SHAPE)
    x = torch.rand(2, 3, *op.domain, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    x[1] *= 100
    require_batch_independence("forward", op.forward, x, 1e-12)
    require_batch_independence(
        "data_step", lambda y: op.data_step(y, compute_initial_estimate(op, y), 0.1), op.forward(x), 1e-9
    )


@pytest.mark.parametrize("name", sorted(set(PRIORS.list_names()) - {"bm3d"}))
def test_prior_batch_is_exact_in_float64(name, batch):
    prior = pnp.prior(name, **({"adapt": 1} if name == "dictionary" else {})).prior
    require_batch_independence("denoise", lambda x: prior.begin().denoise(x, 0.1), batch, 1e-9)


@pytest.mark.parametrize("task", ["spc", "deblur"])
@pytest.mark.parametrize("method", [*METHODS.list_names(), *PAIRINGS])
def test_method_is_batch_independent(method, task, batch):
    op = build_task_operator("spc" if "amp" in method else task, SHAPE)
    # float64 excludes rounding errors on one task. The other covers the compiled kernels, which require float32.
    x, tolerance = (batch[:, :1], 1e-6) if task == "spc" else (batch[:, :1].float(), 1e-3)
    plan = build_short_plan(method, op)
    require_batch_independence(
        method, lambda y: run_plan(plan, op, GaussianFidelity(y, 0.02)).image, op.forward(op.extend(x)), tolerance
    )


@pytest.mark.parametrize("method", METHODS.list_names())
def test_method_survives_pickling(method, batch):
    op = build_task_operator("spc", SHAPE)
    fidelity = GaussianFidelity(op.forward(batch[:1, :1].float()), 0)
    require_pickle_round_trip(build_short_plan(method, op), lambda plan: run_plan(plan, op, fidelity).image)
