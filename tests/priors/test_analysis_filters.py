"""The filters of every built-in analysis prior, in each dimension."""

import numpy as np
import pytest
import torch
from support import draw_uniform

import pnp
from priors.adapters.selection import adapt_prior

each_filter_bank = pytest.mark.parametrize(
    ("name", "settings"),
    [
        *(("tv", {"filters": f, "border": b}) for f in ("first", "second", "both") for b in ("neumann", "periodic")),
        *(("wavelet", {"wavelet": w, "shift_invariant": s}) for w in ("haar", "sym4") for s in (True, False)),
        ("gaussian", {}),
    ],
)


def build_filters(name, settings, x):
    return adapt_prior(pnp.prior(name, **settings).prior, x.ndim - 2, x.shape[1]).form(x).filters


def assert_adjoint_and_spectrum(filters, x):
    responses = filters.forward(x)
    w = torch.from_numpy(draw_uniform(*responses.shape, seed=1))
    assert (responses * w).sum().item() == pytest.approx((x * filters.adjoint(w)).sum().item(), abs=1e-9)
    np.testing.assert_allclose(filters.spectrum.add_identity(1).solve(x + filters.adjoint(responses)), x, atol=1e-9)


@each_filter_bank
@pytest.mark.parametrize("shape", [(3, 17, 19), (1, 8, 5), (1, 1, 2), (2, 8, 9, 10)])
def test_adjoint_and_spectrum_match_forward(name, settings, shape):
    x = torch.from_numpy(draw_uniform(1, *shape))
    assert_adjoint_and_spectrum(build_filters(name, settings, x), x)


@pytest.mark.parametrize("name", ["lp", "wavelet"])
def test_adjoint_and_spectrum_match_forward_in_1d(name):
    x = torch.from_numpy(draw_uniform(2, 2, 13))
    assert_adjoint_and_spectrum(build_filters(name, {}, x), x)


@each_filter_bank
def test_filter_gradients_match_finite_differences(name, settings):
    x = torch.tensor(draw_uniform(1, 1, 3, 4, 5), requires_grad=True)
    filters = build_filters(name, settings, x)
    assert torch.autograd.gradcheck(lambda x: filters.adjoint(filters.forward(x).sin()), x, fast_mode=True)
