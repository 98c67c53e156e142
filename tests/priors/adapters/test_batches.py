import pytest
import torch

import pnp
from priors.adapters.batches import PerImageAdapter


class Scale(pnp.Prior):
    def denoise(self, x, sigma):
        return x * float(sigma)


def test_each_image_receives_own_scalar_sigma():
    sigma = torch.tensor([0.25, 0.5]).view(2, 1, 1, 1)
    assert torch.equal(PerImageAdapter(Scale(), 2, None).denoise(torch.ones(2, 1, 1, 1), sigma), sigma)


@pytest.mark.parametrize("shape", [(3,), (1, 2, 1, 1), (2, 1, 4, 4)])
def test_sigma_of_wrong_shape_is_rejected(shape):
    with pytest.raises(pnp.InputError, match="one per image"):
        pnp.prior("l2").prior.denoise(torch.ones(2, 1, 4, 4), torch.ones(shape))
