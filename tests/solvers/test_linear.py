import torch

from solvers.linear import solve_conjugate_gradients

GENERATOR = torch.Generator().manual_seed(0)
FACTOR = torch.randn(5, 5, dtype=torch.float64, generator=GENERATOR)
RHS = torch.randn(2, 5, dtype=torch.float64, generator=GENERATOR)


def solve_system(factor, rhs):
    return solve_conjugate_gradients(lambda v: v @ factor @ factor.T + v, rhs, iterations=100, tolerance=1e-13)


def test_solution_matches_dense_solve():
    expected = torch.linalg.solve(FACTOR @ FACTOR.T + torch.eye(5), RHS.T).T
    torch.testing.assert_close(solve_system(FACTOR, RHS), expected)


def test_implicit_gradient_passes_gradcheck():
    assert torch.autograd.gradcheck(solve_system, (FACTOR.clone().requires_grad_(), RHS.clone().requires_grad_()))
