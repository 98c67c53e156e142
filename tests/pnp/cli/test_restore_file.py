import numpy as np
import pytest
import torch
from support import add_noise

import pnp


@pytest.fixture
def y(cli, photo):
    noisy = add_noise(photo[:20, :20], 0.05)
    np.save("in.npy", noisy)
    return noisy


def test_summary_names_prior_and_solver(cli, y):
    printed = cli("restore", "input=in.npy", "prior=l2", "solver=admm", "solver.iterations=2", "task.sigma=0.05")
    assert "(prior l2, solver admm) took" in printed


def test_seed_reaches_the_solver(cli, y):
    @pnp.register_solver("sampling")
    class SamplingSolver(pnp.Solver):
        def iterate(self, problem, prior, x):
            yield pnp.Step(x + 0.1 * torch.rand(x.shape, generator=problem.generator))

    cli("restore", "input=in.npy", "prior=l2", "solver=sampling", "task.sigma=0.05", "seed=3")
    op = pnp.Identity(y.shape)
    images = [pnp.restore(y, op, prior="l2", solver="sampling", sigma=0.05, seed=seed).image for seed in (3, 0)]
    np.testing.assert_array_equal(np.load("in_restored.npy"), images[0])
    assert not np.array_equal(*images)
