import pytest
import torch.nn.functional as F
from support import draw_uniform, to_batch

import pnp


def test_penalty_is_sum_of_squared_filter_responses():
    prior, x = pnp.prior("gaussian").prior, F.pad(to_batch(draw_uniform(12, 9) - 0.5), (8, 8, 8, 8))
    variances, form = prior.model.cast_like(x).variances[0], prior.form(x)
    responses = F.conv2d(x, prior.get_principal_components().double()[:, None])
    expected = (responses.square() / variances[:, None, None]).sum() / 64
    assert form.penalty.value(form.filters.forward(x)).item() == pytest.approx(expected.item(), rel=5e-3)
