import pytest
import torch
from support import build_task_operator
from torch.utils._python_dispatch import TorchDispatchMode

from pnp.config.plans import build_plan
from solvers.fidelity import GaussianFidelity
from solvers.problem import Problem


class RestrictedDeviceMode(TorchDispatchMode):
    """Emulates a device such as MPS on torch's meta device: it supports neither float64 nor a CPU generator."""

    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        keywords = keywords or {}
        result = function(*arguments, **keywords)
        if isinstance(result, torch.Tensor) and result.is_meta:
            assert result.dtype not in (torch.float64, torch.complex128)
            assert not keywords.get("generator")
        return result


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "task"),
    [("gaussian+admm", "superres"), ("cnn", "spc"), ("epll", "deblur"), ("tv", "inpaint"), ("wavelet", "demosaic")],
)
def test_device_gets_no_float64_or_generator(method, task):
    op = build_task_operator(task, (16, 16))
    x = torch.zeros(1, 3, *op.domain, device="meta")
    plan = build_plan(method, op.kind, op)
    with RestrictedDeviceMode():
        problem = Problem(op, GaussianFidelity(op.forward(x), 0.001))
        assert next(plan.solver.iterate(problem, plan.prior.begin(), x)).x.is_meta
