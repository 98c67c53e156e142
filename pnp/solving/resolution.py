"""The last decisions before a solve, which depend on the problem and not only on its kind of task."""

from dataclasses import replace

from pnp.config.plans import Plan
from pnp.operators.base import Operator
from solvers.driver import build_problem_context
from solvers.fidelity import DataFidelity
from solvers.problem import Problem
from solvers.schedule import double_iterations_below_rate


def resolve_plan(plan: Plan, op: Operator, fidelity: DataFidelity, lower_bound: float | None, seed: int) -> Plan:
    """Return the plan that runs unchanged on every tile of this problem, and whose `components` name what runs.

    Its prior is the method's specialized one if that supports the problem.
    """
    problem = Problem(op, fidelity)
    solver = double_iterations_below_rate(plan.solver, problem, plan.prior, plan.double_below)
    if plan.specialized:
        candidate = plan.specialized.prior
        if candidate.check_problem_support(build_problem_context(problem, candidate, solver)) is None:
            plan = plan.specialized
    initial = plan.initial
    if isinstance(initial, Plan):
        initial = resolve_plan(initial, op, fidelity, None, seed)
    return replace(plan, solver=solver, initial=initial, specialized=None, lower_bound=lower_bound, seed=seed)
