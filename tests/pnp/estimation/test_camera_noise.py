import numpy as np
import pytest
import skimage.data
from noise_support import COLOR_IMAGE, GRAY_IMAGE, compress_jpeg, denoise_image, draw_correlated_noise
from support import add_noise, compute_psnr

import pnp
from pnp.arrays.tensors import to_array

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("method", "min_psnr_gain"), [("cnn", 2), ("epll", 1.5), ("tv", 1)])
def test_declared_correlated_noise_is_estimated_and_removed(rng, method, min_psnr_gain):
    y = GRAY_IMAGE + draw_correlated_noise(rng, GRAY_IMAGE.shape, 0.03)
    result = denoise_image(y, method, noise="camera")
    assert result.noise.name == "camera"
    assert result.sigma == pytest.approx(0.03, rel=0.2)
    assert compute_psnr(result.image, GRAY_IMAGE) > compute_psnr(y, GRAY_IMAGE) + min_psnr_gain


@pytest.mark.parametrize("crop", [np.s_[:], np.s_[3:, 5:]], ids=["aligned", "cropped"])
def test_jpeg_compressed_noise_is_removed(crop):
    x, y = COLOR_IMAGE[crop], compress_jpeg(add_noise(COLOR_IMAGE, 0.05), 75)[crop]
    assert compute_psnr(denoise_image(y).image, x) > compute_psnr(y, x) + 2.5


def test_demosaiced_noise_is_removed():
    mosaic = pnp.Bayer(COLOR_IMAGE.shape)
    y = to_array(mosaic.guess(mosaic.parse_measurements(add_noise(mosaic(COLOR_IMAGE), 0.04))))
    assert compute_psnr(denoise_image(y).image, COLOR_IMAGE) > compute_psnr(y, COLOR_IMAGE) + 3


def test_clean_photographs_are_nearly_unchanged():
    images = [getattr(skimage.data, name)()[:256, :256] / 255 for name in ("camera", "coffee", "coins", "grass")]
    assert np.median([compute_psnr(denoise_image(image, "tv").image + 1e-6, image) for image in images]) > 42
