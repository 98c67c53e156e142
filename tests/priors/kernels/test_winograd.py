"""The compiled convolution, against torch's in float64."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from priors.kernels.winograd import WinogradConvolution

pytestmark = pytest.mark.slow

SIDES = st.integers(1, 23)
CHANNEL_COUNTS = st.sampled_from([1, 4, 16, 17, 40])


def draw_normal(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


@given(SIDES, SIDES, CHANNEL_COUNTS, CHANNEL_COUNTS, st.sampled_from(["none", "bias", "image"]))
def test_convolution_matches_torch(height, width, input_count, output_count, addend_type):
    x = draw_normal(1, input_count, height, width)
    kernel = draw_normal(output_count, input_count, 3, 3) / (3 * input_count**0.5)
    addend_size = {"bias": (1, 1), "image": (height, width)}.get(addend_type)
    addend = draw_normal(1, output_count, *addend_size) if addend_size else None
    expected = F.conv2d(x.double(), kernel.double(), padding=1) + (0 if addend is None else addend)
    np.testing.assert_allclose(WinogradConvolution(kernel)(x, addend), expected, atol=5e-5)


def test_result_is_independent_of_thread_count():
    convolution, x = WinogradConvolution(draw_normal(20, 18, 3, 3)), draw_normal(1, 18, 37, 41)
    original_count = torch.get_num_threads()
    results = []
    for thread_count in (1, 2):
        torch.set_num_threads(thread_count)
        results.append(convolution(x))
    torch.set_num_threads(original_count)
    assert torch.equal(*results)
