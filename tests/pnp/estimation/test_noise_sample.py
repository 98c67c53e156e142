import pytest
from noise_support import GRAY_IMAGE, denoise_image
from support import add_noise


@pytest.mark.parametrize("value", [0, 0.5])
def test_constant_region_does_not_bias_sigma(value):
    y = add_noise(GRAY_IMAGE, 0.05)
    y[:, :40] = value
    assert denoise_image(y, "l2").sigma == pytest.approx(0.05, rel=0.06)
