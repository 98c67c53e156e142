from itertools import product

import numpy as np
import pytest
import torch
from support import draw_uniform

import pnp


@pytest.mark.parametrize(("shape", "levels"), [((16,), 2), ((16, 24), 2), ((4, 6, 8), 1)])
def test_shift_invariant_denoising_equals_cycle_spinning(shape, levels):
    y = torch.from_numpy(draw_uniform(1, 1, *shape))
    orthogonal, invariant = (pnp.prior("wavelet", levels=levels, shift_invariant=s).prior for s in (False, True))
    axes = tuple(range(2, y.ndim))
    results = [
        orthogonal.denoise(y.roll(shift, axes), 0.1).roll([-offset for offset in shift], axes)
        for shift in product(range(2**levels), repeat=len(shape))
    ]
    np.testing.assert_allclose(invariant.denoise(y, 0.1), sum(results) / len(results), atol=1e-9)
