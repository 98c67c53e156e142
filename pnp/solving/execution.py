"""Run a plan on a batch of measurements of images that lie near [0, 1]."""

import time
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from pnp.config.plans import Plan
from pnp.operators.base import Operator
from pnp.operators.initial_estimate import compute_initial_estimate
from pnp.solving.heap import release_free_memory
from pnp.solving.tiling import crop_fidelity, is_tiled, split_into_tiles
from priors.numerics.batches import compute_norms
from priors.numerics.tiles import Tile
from solvers.driver import Callback, Solution, solve
from solvers.fidelity import DataFidelity
from solvers.operator import count_measurements, fit_constant_image, get_channel_count
from solvers.problem import Problem

CONSTANT_IMAGE_TOLERANCE = 1e-6
"""A constant image that explains the data to this relative residual, the precision of float32, is the solution."""


def run_plan(plan: Plan, op: Operator, fidelity: DataFidelity, callback: Callback[Tensor] | None = None) -> Solution:
    """Return the solution, whose image is `(batch, channel, *op.shape)`. A large problem is solved in tiles."""
    if is_tiled(op):
        return _run_tiled(plan, op, fidelity, callback)
    solution = run_untiled(plan, op, fidelity, callback and (lambda iteration, x: callback(iteration, op.crop(x))))
    return replace(solution, image=op.crop(solution.image).contiguous())


def run_plan_on_domain(
    plan: Plan, op: Operator, fidelity: DataFidelity, callback: Callback[Tensor] | None = None
) -> Solution:
    """Return the solution on all of `op.domain`, from which the measurements can be predicted."""
    if not is_tiled(op):
        return run_untiled(plan, op, fidelity, callback)
    solution = _run_tiled(plan, op, fidelity, callback)
    return replace(solution, image=op.extend(solution.image))


def run_untiled(plan: Plan, op: Operator, fidelity: DataFidelity, callback: Callback[Tensor] | None = None) -> Solution:
    """Return the solution on `op.domain`, from one solve. Its times include the initial estimate."""
    start_time = time.perf_counter()
    y = fidelity.y
    constant_image, constant_response = fit_constant_image(op, y)
    has_structure = compute_norms(y - constant_response) > CONSTANT_IMAGE_TOLERANCE * compute_norms(y)
    if not has_structure.any():
        return Solution(constant_image, [], time.perf_counter() - start_time, "converged")
    if not has_structure.all():
        solution = run_untiled(plan, op, fidelity.map_tensors(lambda values: values[has_structure]))
        return replace(solution, image=constant_image.index_put((has_structure,), solution.image))
    if fidelity.sigma == 0 and op.orthonormal and count_measurements(op, y) == constant_image[0].numel():
        return Solution(op.adjoint(y), [], time.perf_counter() - start_time, "converged")
    problem = Problem(op, fidelity, plan.strength, plan.lower_bound, plan.seed)
    initial = _compute_first_iterate(plan, op, problem, constant_image)
    setup_seconds = time.perf_counter() - start_time
    solution = solve(problem, plan.prior, plan.solver, initial, callback)
    history = [row | {"seconds": row["seconds"] + setup_seconds} for row in solution.history]
    return replace(solution, history=history, seconds=solution.seconds + setup_seconds)


def _compute_first_iterate(plan: Plan, op: Operator, problem: Problem, constant_image: Tensor) -> Tensor:
    if isinstance(plan.initial, Plan):
        return run_untiled(plan.initial, op, problem.fidelity).image
    if isinstance(plan.initial, Tensor):
        return plan.initial
    if plan.initial == "random":
        noise = torch.rand(constant_image[:1].shape, generator=problem.spawn_generator(0))
        return noise.to(constant_image).expand_as(constant_image).clone()
    if plan.solver.needs_initial_estimate(problem, plan.prior, constant_image):
        return compute_initial_estimate(op, problem.y)
    return constant_image


def _run_tiled(plan: Plan, op: Operator, fidelity: DataFidelity, callback: Callback[Tensor] | None) -> Solution:
    y = fidelity.y
    image = y.new_zeros(len(y), get_channel_count(op, y), *op.shape)

    def write_tile(tile: Tile, tile_op: Operator, x: Tensor) -> None:
        image[..., *tile.inner] = tile_op.crop(x)[..., *tile.crop]

    def report_tile(tile: Tile, tile_op: Operator, iteration: int, x: Tensor) -> dict[str, float] | None:
        write_tile(tile, tile_op, x)
        return callback(iteration, image) if callback else None

    solutions = []
    for tile, tile_op, tile_y in split_into_tiles(op, y):
        release_free_memory()
        tile_fidelity = replace(fidelity, y=tile_y) if fidelity.is_white else crop_fidelity(op, fidelity, tile)
        solution = run_untiled(plan, tile_op, tile_fidelity, callback and partial(report_tile, tile, tile_op))
        write_tile(tile, tile_op, solution.image)
        solutions.append(replace(solution, image=image))
        del solution  # frees the tile before the next one is solved
    history = [{"tile": index, **row} for index, solution in enumerate(solutions) for row in solution.history]
    is_converged = all(solution.status == "converged" for solution in solutions)
    seconds = sum(solution.seconds for solution in solutions)
    return Solution(image, history, seconds, "converged" if is_converged else "completed")
