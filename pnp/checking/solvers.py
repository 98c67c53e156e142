"""Checks of the solver contract, which solvers/base.py defines."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, product

import torch
from torch import Tensor

from pnp.checking import assertions
from pnp.checking.rules import CheckFailure, CheckWarning, Rule
from pnp.checking.samples import IMAGE_SHAPE, add_noise, compute_psnr, make_heterogeneous_batch, make_test_image
from pnp.config.choices import ComponentChoice
from pnp.config.priors import build_prior
from pnp.config.solvers import find_missing_requirement
from pnp.operators import Identity, Operator, SinglePixel
from priors.base import Prior
from priors.errors import InputError
from solvers.base import Solver, Step
from solvers.driver import solve
from solvers.fidelity import GaussianFidelity
from solvers.problem import Problem

NOISE_STD = 0.02
"""Positive, because for noise-free data the driver's final projection fits the data even if the solver ignores them."""
CANDIDATE_PRIORS = ("l2", "tv", "wavelet", "gaussian", "gmm", "ride", "cnn")
"""The first that the solver supports is used. `l2` is linear, and so does not amplify rounding errors."""
SHORT_RUN_ITERATIONS = 5
"""Enough for momentum and dual variables to take effect."""
MIN_PSNR_GAIN_DB = 1.0
"""Relative to a constant initial image. One gradient step on the data fidelity gains 3 dB."""


@dataclass(frozen=True)
class SolverFixture:
    """A solver, with a prior and an operator that it supports, and optional weights of the measurements."""

    solver: Solver
    prior: Prior
    op: Operator
    weights: Tensor | None = None

    def build_problem(self, y: Tensor) -> Problem:
        """Return the problem with a Gaussian fidelity for the measurements `y`."""
        return Problem(self.op, GaussianFidelity(y, NOISE_STD, self.weights))

    def simulate_measurements(self, x: Tensor | None = None) -> Tensor:
        """Return noisy measurements of `x`, by default of the test image."""
        return add_noise(self.op.forward(make_test_image() if x is None else x), NOISE_STD)

    def run_to_completion(self, y: Tensor) -> Tensor:
        """Return the result of a full solve. Warnings are suppressed, because a separate rule reports them."""
        with warnings.catch_warnings(action="ignore"):
            return solve(self.build_problem(y), self.prior, self.solver, _make_constant_image(len(y))).image

    def run_first_iterations(self, y: Tensor, initial: Tensor | None = None) -> Tensor:
        """Return the estimate after a short run, which reveals most defects at a fraction of the cost."""
        initial = _make_constant_image() if initial is None else initial
        steps = self.solver.iterate(self.build_problem(y), self.prior.begin(), initial)
        return list(islice(steps, SHORT_RUN_ITERATIONS))[-1].x


def build_solver_fixture(build_solver: Callable[[Prior, str], Solver]) -> SolverFixture:
    """Return the fixture of the first operator and prior that `build_solver(prior, op.kind)` supports."""
    for op, prior_name in product((SinglePixel(IMAGE_SHAPE, rate=0.5), Identity(IMAGE_SHAPE)), CANDIDATE_PRIORS):
        prior = build_prior(ComponentChoice(prior_name)).component
        solver = build_solver(prior, op.kind)
        if not (requirement := find_missing_requirement(solver, prior, op)):
            return SolverFixture(solver, prior, op)
    raise InputError(f"it supports no built-in prior, or neither random patterns nor denoising: it needs {requirement}")


def _make_constant_image(batch_size: int = 1) -> Tensor:
    """Return a mid-gray initial estimate, which carries no information on the data."""
    return torch.full((batch_size, 1, *IMAGE_SHAPE), 0.5)


def _check_step_type(fixture: SolverFixture) -> None:
    problem = fixture.build_problem(fixture.simulate_measurements())
    steps = fixture.solver.iterate(problem, fixture.prior.begin(), _make_constant_image())
    if not isinstance(steps, Iterator | list | tuple):
        suggested_fix = "Write `yield pnp.Step(x)` inside its loop, instead of `return`."
        raise CheckFailure(f"iterate returns {type(steps).__name__}, and yields nothing", suggested_fix)
    match list(islice(steps, 1)):
        case []:
            raise CheckFailure("iterate ends without yielding a step")
        case [Step(x=x)]:
            assertions.require_tensor_like("iterate, in Step.x,", x, _make_constant_image())
        case [value]:
            raise CheckFailure(f"iterate yields {type(value).__name__}, not a Step", "Write `yield pnp.Step(x)`.")


def _check_improvement(fixture: SolverFixture) -> None:
    x, initial = make_test_image(), _make_constant_image()
    result = fixture.run_to_completion(fixture.simulate_measurements())
    # A constant image is also a fixed point of a solver that only denoises, but a noisy image is not.
    if torch.equal(result, initial) and torch.equal(
        fixture.run_first_iterations(fixture.simulate_measurements(), add_noise(x)), add_noise(x)
    ):
        suggested_fix = "Yield the updated estimate, and carry it to the next iteration."
        raise CheckFailure("it never updates x: the result is the initial estimate", suggested_fix)
    initial_psnr, final_psnr = compute_psnr(initial, x), compute_psnr(result, x)
    if final_psnr >= initial_psnr + MIN_PSNR_GAIN_DB:
        return
    if torch.equal(fixture.run_to_completion(fixture.simulate_measurements(1 - x)), result):
        suggested_fix = "Use `problem.data_step` or `problem.residual` in each iteration."
        raise CheckFailure("it ignores the data: different measurements give the same result", suggested_fix)
    raise CheckFailure(f"from a constant initial estimate at {initial_psnr:.1f} dB it ends at {final_psnr:.1f} dB")


def _check_determinism(fixture: SolverFixture) -> None:
    assertions.require_determinism("iterate", fixture.run_first_iterations, fixture.simulate_measurements())


def _check_input_unmodified(fixture: SolverFixture) -> None:
    y = fixture.simulate_measurements()
    assertions.require_unmodified_input("iterate, given problem.y,", fixture.run_first_iterations, y)
    assertions.require_unmodified_input(
        "iterate, given x,", lambda x: fixture.run_first_iterations(y, x), _make_constant_image()
    )


def _check_prior_use(fixture: SolverFixture) -> None:
    weak_prior = build_prior(ComponentChoice("l2", layers=({"gain": 0.001},))).component
    if find_missing_requirement(fixture.solver, weak_prior, None):
        return
    y = fixture.simulate_measurements()
    if torch.equal(replace(fixture, prior=weak_prior).run_to_completion(y), fixture.run_to_completion(y)):
        raise CheckFailure("it ignores the prior, so every prior gives the same result")


def _check_fidelity_use(fixture: SolverFixture) -> None:
    """Offset the measurements that have weight 0. This changes `problem.y`, but not the fidelity as a function."""
    y = fixture.simulate_measurements()
    weights = torch.ones_like(y)
    weights[..., ::4] = 0
    run_weighted = replace(fixture, weights=weights).run_first_iterations
    error = assertions.compute_relative_error(run_weighted(y + (1 - weights)), run_weighted(y))
    if error > assertions.ROUNDING_TOLERANCE:
        raise CheckWarning(
            f"it reads problem.y directly and ignores the fidelity: measurements of weight 0 change x by {error:.1%}"
        )


def _check_no_warnings(fixture: SolverFixture) -> None:
    problem = fixture.build_problem(fixture.simulate_measurements())
    with warnings.catch_warnings(record=True, action="always") as caught_warnings:
        solve(problem, fixture.prior, fixture.solver, _make_constant_image())
    if caught_warnings:
        raise CheckWarning(str(caught_warnings[0].message))


def _check_batch_independence(fixture: SolverFixture) -> None:
    y = fixture.simulate_measurements(make_heterogeneous_batch())
    assertions.require_batch_independence("iterate", fixture.run_to_completion, y)


def _check_pickling(fixture: SolverFixture) -> None:
    assertions.require_pickle_round_trip(
        fixture.solver, lambda copy: replace(fixture, solver=copy).run_first_iterations(fixture.simulate_measurements())
    )


RULES = (
    Rule(
        "yields a Step that holds an image",
        _check_step_type,
        "It is called as iterate(problem, prior, x), and must `yield pnp.Step(x)` in each iteration.",
        "blocking",
    ),
    Rule(
        "approaches the ground truth",
        _check_improvement,
        "Check the sign and the step size: `x + problem.op.adjoint(problem.residual(x))` reduces the data loss.",
        "blocking",
    ),
    Rule(
        "is deterministic",
        _check_determinism,
        "Keep no state between solves, and pass `generator=problem.generator` to each random draw.",
        "blocking",
    ),
    Rule("does not modify its input", _check_input_unmodified, assertions.MUTATION_FIX),
    Rule("uses the prior", _check_prior_use, "Call `problem.denoise(prior, x, sigma)` in each iteration.", "advisory"),
    Rule(
        "reaches the data through the fidelity",
        _check_fidelity_use,
        "It is then correct only for white Gaussian noise. Use `problem.residual(x)`, `problem.data_step(z, rho)` or "
        "`problem.fidelity` instead of `problem.y`.",
        "advisory",
    ),
    Rule("runs to completion without a warning", _check_no_warnings, ""),
    Rule(
        "processes the images of a batch independently",
        _check_batch_independence,
        f"{assertions.BATCH_FIX} Draw random numbers of shape `x.shape[1:]`, which all images share.",
    ),
    Rule("can be pickled", _check_pickling, assertions.PICKLE_FIX),
)
