import torch

from priors.numerics.devices import supports_cpu_kernels


def test_kernels_are_disabled_while_autograd_records():
    x, parameter = torch.ones(2), torch.ones(2, requires_grad=True)
    assert supports_cpu_kernels(x, 0.1)
    assert not supports_cpu_kernels(parameter)
    assert not supports_cpu_kernels(x, parameter)


def test_kernels_are_enabled_under_no_grad():
    parameter = torch.ones(2, requires_grad=True)
    with torch.no_grad():
        assert supports_cpu_kernels(torch.ones(2), parameter)
