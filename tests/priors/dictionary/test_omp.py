import numpy as np
import pytest
import torch
import torch.nn.functional as F
from sklearn.linear_model import orthogonal_mp

from priors.dictionary.omp import solve_omp

both_implementations = pytest.mark.parametrize(
    "dtype",
    [pytest.param(torch.float32, id="compiled", marks=pytest.mark.slow), pytest.param(torch.float64, id="torch")],
)


@both_implementations
@pytest.mark.parametrize("stops_at_tolerance", [False, True])
def test_codes_match_scikit_learn(rng, dtype, stops_at_tolerance):
    atoms, x = F.normalize(torch.tensor(rng.standard_normal((50, 20)))), rng.standard_normal((40, 20))
    expected = orthogonal_mp(atoms.T.numpy(), x.T, **({"tol": 3.0} if stops_at_tolerance else {"n_nonzero_coefs": 6})).T
    actual = solve_omp(torch.tensor(x, dtype=dtype), atoms.to(dtype), *((20, 3.0) if stops_at_tolerance else (6,)))
    np.testing.assert_allclose(actual, expected, atol=1e-4)


@both_implementations
def test_pursuit_stops_at_duplicate_atoms_and_zero_signals(dtype):
    atoms, x = torch.tensor([[1, 0], [1, 0]], dtype=dtype), torch.tensor([[2, 1], [0, 0]], dtype=dtype)
    assert solve_omp(x, atoms, 2).tolist() == [[2, 0], [0, 0]]


def test_jacobian_is_pseudoinverse_on_support(rng):
    atoms, x = F.normalize(torch.tensor(rng.standard_normal((12, 6)))), torch.tensor(rng.standard_normal(6))
    support = solve_omp(x[None], atoms, 3)[0] != 0
    expected = torch.zeros_like(atoms)
    expected[support] = torch.linalg.pinv(atoms[support].T)
    jacobian = torch.autograd.functional.jacobian(lambda signal: solve_omp(signal[None], atoms, 3)[0], x)
    torch.testing.assert_close(jacobian, expected)
