import numpy as np
import pytest
from support import add_noise, compute_psnr

import pnp
from priors.dictionary.prior import DictionaryPrior


@pytest.mark.slow
@pytest.mark.parametrize("multiscale", [False, True])
def test_adaptation_improves_unusual_texture(rng, multiscale):
    x = np.tile(rng.random((5, 5)), (14, 14))
    y = add_noise(x, 0.1)
    fixed_psnr, adapted_psnr = (
        compute_psnr(pnp.prior("dictionary", multiscale=multiscale, adapt=count).denoise(y, 0.1), x) for count in (0, 5)
    )
    assert adapted_psnr > fixed_psnr + 1


def test_adaptation_is_declared_not_differentiable():
    assert [DictionaryPrior(adapt=count).spec.is_differentiable for count in (0, 1)] == [True, False]
