import pytest
from noise_support import COLOR_IMAGE, denoise_image
from support import compute_psnr


@pytest.mark.slow
def test_sigma_is_estimated_per_channel(rng):
    x = COLOR_IMAGE
    y = x + rng.standard_normal(x.shape) * [0.05, 0.01, 0.1]
    result = denoise_image(y)
    assert result.noise.sigma == pytest.approx((0.05, 0.01, 0.1), rel=0.15)
    assert compute_psnr(result.image, x) > compute_psnr(denoise_image(y, sigma=(y - x).std()).image, x) + 2
