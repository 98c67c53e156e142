import pytest
import torch
from support import draw_uniform

from pnp.operators.borders import FramePreconditioner
from priors.numerics.spectral import apply_fourier_filter


@pytest.mark.parametrize(("domain", "axis"), [((7,), 0), ((5, 6), 0), ((5, 6), 1), ((4, 6, 5), 1), ((4, 6, 5), 2)])
def test_single_band_is_inverted_exactly(domain, axis):
    axes = tuple(range(-len(domain), 0))
    response = 0.2 + torch.fft.rfftn(torch.from_numpy(draw_uniform(1, *domain) - 0.5), dim=axes).abs()
    origin = tuple(int(index == axis) for index in range(len(domain)))
    shape = tuple(size - 3 * start for size, start in zip(domain, origin, strict=True))
    values = torch.from_numpy(draw_uniform(2, 1, *domain, seed=1))
    values.narrow(axis + 2, 1, shape[axis]).zero_()
    precondition = FramePreconditioner(torch.fft.irfftn(response, domain, axes), origin, shape)
    torch.testing.assert_close(precondition(apply_fourier_filter(values, response)), values, atol=1e-4, rtol=0)
