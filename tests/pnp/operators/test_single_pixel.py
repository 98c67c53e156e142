import numpy as np
import pytest
from sample_operators import draw_batch

import pnp


def test_rate_as_percentage_is_rejected():
    with pytest.raises(pnp.InputError, match="0.3 for 30%"):
        pnp.SinglePixel((8, 8), rate=30)


def test_dense_size_limit():
    with pytest.raises(pnp.InputError, match="past the limit.*scrambled"):
        pnp.SinglePixel((512, 512), patterns="gaussian")


@pytest.mark.slow
def test_fused_data_step_matches_two_products():
    op = pnp.SinglePixel((17, 19), patterns="gaussian")
    z, y = draw_batch(op, 3, batch=2), op.forward(draw_batch(op, 3, batch=2, seed=1))
    np.testing.assert_allclose(op.data_step(y.float(), z.float(), 0.1), op.data_step(y, z, 0.1), atol=1e-5)


def test_overridden_forward_has_no_diagonal_form():
    class Attenuated(pnp.SinglePixel):
        def forward(self, x):
            return super().forward(x) / 2

    op = Attenuated((4, 4))
    assert op.get_diagonal_form(op.forward(draw_batch(op))) is None
