import pytest
from support import add_noise, to_batch

from priors.gmm.mixture import Posterior
from priors.gmm.patch_model import PatchModel, compute_dct_coefficients


@pytest.mark.slow
@pytest.mark.parametrize("estimate", ["mean", "map"])
def test_compiled_posterior_matches_torch(photo, estimate):
    model = PatchModel(None, "gmm")
    x = compute_dct_coefficients(to_batch(add_noise(photo, 0.1))[0].unfold(1, 8, 2).unfold(2, 8, 2))
    compiled, expected = (Posterior(model.cast_like(rows), 0.1).denoise(rows, estimate) for rows in (x.float(), x))
    assert (compiled - expected).norm() < 5e-3 * expected.norm()
