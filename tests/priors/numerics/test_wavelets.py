import numpy as np
import pytest
import pywt
import torch
from support import draw_uniform

from priors.numerics.wavelets import OrthogonalWaveletTransform


@pytest.mark.parametrize("wavelet", ["haar", "db3"])
@pytest.mark.parametrize("shape", [(32,), (32, 48), (20, 24, 28)])
def test_orthogonal_transform_matches_pywavelets(wavelet, shape):
    x = draw_uniform(*shape)
    expected = pywt.coeffs_to_array(pywt.wavedecn(x, wavelet, "periodization", level=2))[0]
    actual = OrthogonalWaveletTransform(wavelet, 2, len(shape)).forward(torch.from_numpy(x))
    np.testing.assert_allclose(actual, expected, atol=1e-10)
