import numpy as np
import pytest
import scipy.fft
import torch
from support import draw_uniform

from priors.numerics.spectral import HalfSpectrum, Spectrum, apply_fourier_filter, dct2, dctn, idct2, idctn

each_shape = pytest.mark.parametrize("shape", [(7,), (4, 5), (3, 5, 4)])


@pytest.mark.parametrize("shape", [(6, 9), (1, 4)])
def test_dct2_matches_scipy(shape):
    x = draw_uniform(*shape)
    np.testing.assert_allclose(dct2(torch.from_numpy(x)), scipy.fft.dctn(x, norm="ortho"), atol=1e-12)
    np.testing.assert_allclose(idct2(torch.from_numpy(x)), scipy.fft.idctn(x, norm="ortho"), atol=1e-12)


@each_shape
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.float64, 1e-12)])
def test_dctn_matches_scipy(shape, dtype, tolerance):
    x = draw_uniform(2, 2, *shape)
    for transform, reference in ((dctn, scipy.fft.dctn), (idctn, scipy.fft.idctn)):
        expected = reference(x, axes=range(2, x.ndim), norm="ortho")
        np.testing.assert_allclose(transform(torch.tensor(x, dtype=dtype)), expected, atol=tolerance)


@each_shape
def test_fourier_filter_of_shifted_impulse_is_roll(shape):
    x, kernel = torch.from_numpy(draw_uniform(1, 2, *shape)), torch.zeros(shape, dtype=torch.float64)
    kernel[(1,) * len(shape)] = 1
    expected = x.roll((1,) * len(shape), tuple(range(2, x.ndim)))
    torch.testing.assert_close(apply_fourier_filter(x, torch.fft.rfftn(kernel)), expected)


@each_shape
def test_half_spectrum_is_invertible_isometry(shape):
    x = torch.from_numpy(draw_uniform(1, 2, *shape))
    transform = HalfSpectrum(shape, x)
    torch.testing.assert_close(transform.forward(x).norm(), x.norm())
    torch.testing.assert_close(transform.inverse(transform.forward(x)), x)


@pytest.mark.parametrize(("basis", "last_size"), [("dct", 4), ("fft", 3), ("any", 1)])
def test_solve_gradient_matches_finite_differences(basis, last_size):
    x = torch.tensor(draw_uniform(1, 1, 2, 3, 4), requires_grad=True)
    values = torch.tensor(1 + draw_uniform(last_size), requires_grad=True)
    assert torch.autograd.gradcheck(lambda x, values: Spectrum(basis, values).solve(x), (x, values))


def test_float32_solve_differentiates_eigenvalues():
    x, value = torch.ones(1, 1, 3, 4), torch.tensor(2.0, requires_grad=True)
    (gradient,) = torch.autograd.grad(Spectrum("dct", value).solve(x).sum(), value)
    assert gradient.item() == pytest.approx(-12 / 4)
