import pytest
import torch
from pairings import build_case
from support import compute_psnr, to_batch

import pnp
from pnp.config.plans import build_plan
from pnp.config.registry import METHODS, TASKS
from solvers.fidelity import GaussianFidelity, HuberFidelity
from solvers.operator import get_known_pixels
from solvers.problem import Problem

pytestmark = pytest.mark.slow
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

META_CASES = [
    *((prior, "admm", "inpaint", GaussianFidelity) for prior in ("wavelet", "gaussian", "gmm", "cnn")),
    *(("tv", solver, "spc", GaussianFidelity) for solver in ("pgd", "tval3", "admm")),
    *(("l2", solver, "superres", GaussianFidelity) for solver in ("lstsq", "irls", "hqs")),
    ("cnn", "vamp", "spc", GaussianFidelity),
    ("gmm", "damp", "spc", GaussianFidelity),
    ("cnn", "hqs", "deblur", GaussianFidelity),
    ("wavelet", "pgd", "demosaic", GaussianFidelity),
    ("ride", "pgd", "denoise", GaussianFidelity),
    ("wavelet", "admm", "denoise", HuberFidelity),
    ({"name": "dictionary", "adapt": 1}, "hqs", "inpaint", GaussianFidelity),
]


@pytest.mark.parametrize(("prior", "solver", "task", "fidelity_type"), META_CASES)
def test_iteration_does_not_synchronize(prior, solver, task, fidelity_type):
    """Tensors on torch's meta device hold no values, so any copy to the host raises."""
    x, y, op, sigma = build_case(task)
    plan = build_plan({"prior": prior, "solver": {"name": solver, "iterations": 2}}, op.kind, op)
    problem = Problem(op, fidelity_type(op.parse_measurements(y).to("meta"), sigma))
    initial = op.extend(to_batch(x, torch.float32)).to("meta")
    steps = plan.solver.iterate(problem, plan.prior.begin(get_known_pixels(op, initial)), initial)
    assert next(steps).x.is_meta


@needs_cuda
@pytest.mark.parametrize("method", sorted(set(METHODS.list_names()) - {"damp"}))
@pytest.mark.parametrize("task", TASKS.list_names())
def test_cuda_matches_cpu(method, task):
    x, y, op, sigma = build_case(task)
    cpu, cuda = (pnp.restore(y, op, method, sigma=sigma, device=device).image for device in ("cpu", "cuda"))
    assert compute_psnr(cuda, x) == pytest.approx(compute_psnr(cpu, x), abs=0.7)


@needs_cuda
@pytest.mark.parametrize("method", ["tv", "cnn"])
def test_cuda_gradient_matches_cpu(method):
    _, y, op, sigma = build_case("deblur")
    gradients = []
    for device in ("cpu", "cuda"):
        measurements = to_batch(y).to(device).requires_grad_()
        pnp.build_reconstructor(op, method, iterations=3).to(device)(measurements, sigma).square().sum().backward()
        gradients.append(measurements.grad.cpu())
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-4)
