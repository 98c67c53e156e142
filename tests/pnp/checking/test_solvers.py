"""`pnp.check` identifies each defect of a user's solver, and passes correct ones."""

import warnings

import pytest
import torch
from check_reports import (
    assert_first_fault_contains,
    assert_passes_with_note,
    assert_passes_without_notes,
    make_subclass,
)

import pnp


def take_gradient_step(problem, x, step_size=1.0):
    return x + step_size * problem.op.adjoint(problem.residual(x))


def take_ista_step(problem, prior, x):
    return problem.denoise(prior, take_gradient_step(problem, x), 0.05)


def make_solver(update=take_ista_step, make_step=pnp.Step):
    def iterate(self, problem, prior, x):
        for _ in range(8):
            x = update(problem, prior, x)
            yield make_step(x)

    return make_subclass(pnp.Solver, iterate=iterate)


def make_data_solver(update_data):
    """Return a solver that alternates `update_data(problem, x)` with the denoiser."""
    return make_solver(lambda problem, prior, x: problem.denoise(prior, update_data(problem, x), 0.05))


def make_stochastic_solver(draw_noise):
    return make_data_solver(lambda problem, x: take_gradient_step(problem, x) + 0.02 * draw_noise(problem, x))


FAULTY_SOLVERS = {
    "yields nothing": make_subclass(pnp.Solver, iterate=lambda self, problem, prior, x: x),
    "yields Tensor, not a Step": make_solver(make_step=lambda x: x),
    "in Step.x, returns a NumPy array": make_solver(make_step=lambda x: pnp.Step(x.numpy())),
    "never updates x": make_solver(lambda problem, prior, x: x),
    "ignores the data": make_data_solver(lambda problem, x: x),
    "Check the sign and the step size": make_solver(lambda problem, prior, x: take_gradient_step(problem, x, -1)),
    "non-finite values": make_solver(lambda problem, prior, x: take_gradient_step(problem, x, 1e6)),
    "given x, modifies its input": make_solver(lambda problem, prior, x: x.copy_(take_ista_step(problem, prior, x))),
    "iterate mixes the images": make_solver(
        lambda problem, prior, x: problem.denoise(prior, take_gradient_step(problem, x), x.std())
    ),
    "generator=problem.generator": make_stochastic_solver(lambda problem, x: torch.randn_like(x)),
    "shape `x.shape[1:]`": make_stochastic_solver(lambda problem, x: torch.randn(x.shape, generator=problem.generator)),
    "has no iterate": make_subclass(pnp.Solver),
}
VALID_SOLVERS = {
    "residual": make_solver(),
    "instance": make_solver()(iterations=3),
    "data step": make_data_solver(lambda problem, x: problem.data_step(x, 0.1)),
    "fidelity": make_data_solver(
        lambda problem, x: x - problem.op.adjoint(problem.fidelity.compute_gradient(problem.op.forward(x)))
    ),
    "generator": make_stochastic_solver(lambda problem, x: torch.randn(x.shape[1:], generator=problem.generator)),
}
LIMITED_SOLVERS = {
    "no prior": (make_solver(lambda problem, prior, x: take_gradient_step(problem, x)), "ignores the prior"),
    "residual from y": (
        make_data_solver(lambda problem, x: x + problem.op.adjoint(problem.y - problem.op.forward(x))),
        "ignores the fidelity",
    ),
    "data step from y": (
        make_data_solver(lambda problem, x: problem.op.data_step(problem.y, x, 0.1)),
        "ignores the fidelity",
    ),
}


@pytest.mark.parametrize("expected_text", FAULTY_SOLVERS)
def test_defect_is_first_fault(expected_text):
    assert_first_fault_contains(pnp.check(FAULTY_SOLVERS[expected_text]), expected_text)


@pytest.mark.parametrize("name", VALID_SOLVERS)
def test_valid_solver_passes(name):
    assert_passes_without_notes(pnp.check(VALID_SOLVERS[name]))


@pytest.mark.parametrize("name", LIMITED_SOLVERS)
def test_limitation_gets_note(name):
    solver, expected_text = LIMITED_SOLVERS[name]
    assert_passes_with_note(pnp.check(solver), expected_text)


@pytest.mark.filterwarnings("ignore:step too large")
def test_warning_gets_note():
    solver = make_solver(make_step=lambda x: warnings.warn("step too large", stacklevel=1) or pnp.Step(x))
    assert_passes_with_note(pnp.check(solver), "step too large")
