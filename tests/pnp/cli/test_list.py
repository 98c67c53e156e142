import re

import pytest

import pnp


@pytest.mark.slow
def test_declared_spec_is_listed(cli):
    @pnp.register_prior("padded")
    class PaddedPrior(pnp.Prior):
        spec = pnp.PriorSpec(spatial_dims=(2, 3), channels=None, value_range=(-1, 1), size_multiple=8)

        def denoise(self, x, sigma):
            return x

    assert re.search(r"padded +2,3 +any +range -1\.\.1, size multiple 8 +denoise", cli("list"))
