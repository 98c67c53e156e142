"""Valid, nearly clean images that resemble noise or outliers must survive the default settings."""

import numpy as np
import pytest
import skimage.data
import skimage.io
from noise_support import GRAY_IMAGE, denoise_image
from PIL import Image, ImageDraw, ImageFont
from support import add_noise, compute_psnr

pytestmark = pytest.mark.slow


def render_text(font_size):
    page = Image.new("L", (160, 128), 255)
    lines = "\n".join("Pack my box with 5 dozen liquor jugs, 1974"[start:] for start in range(12))
    ImageDraw.Draw(page).multiline_text((3, 3), lines, 0, ImageFont.load_default(font_size))
    return np.asarray(page) / 255


def assert_is_not_worse(y, x):
    """Assert that the default result is within 1 dB of its input, with scores capped at 42 dB."""
    result = denoise_image(y)
    assert compute_psnr(result.image + 1e-9, x) > min(compute_psnr(y + 1e-9, x), 42) - 1
    assert not result.untrusted.wrong


@pytest.mark.parametrize("font_size", [10, 13, 24])
def test_clean_text_is_unchanged(font_size):
    assert_is_not_worse(render_text(font_size), render_text(font_size))


def test_clipped_noise_on_text_is_not_overestimated(rng):
    x = render_text(16)
    y = np.round(255 * rng.normal(x, 0.02).clip(0, 1)) / 255
    result = denoise_image(y)
    assert result.sigma < 0.025
    assert compute_psnr(result.image, x) > compute_psnr(y, x)


def test_binary_code_is_unchanged(rng):
    x = rng.integers(2, size=(64, 64)).repeat(2, 0).repeat(2, 1).astype(float)
    assert_is_not_worse(x, x)


def test_undeclared_mosaic_is_not_made_worse():
    image = skimage.data.astronaut()[30:158, 140:268] / 255
    channels = np.tile([[0, 1], [1, 2]], (64, 64))
    x = np.take_along_axis(image, channels[..., None], 2)[..., 0]
    assert_is_not_worse(add_noise(x, 0.02), x)


def test_clean_color_texture_is_kept(data):
    x = skimage.io.imread(data / "cbsd68/291000.png") / 255
    assert compute_psnr(denoise_image(x).image + 1e-9, x) > 40


def test_texture_under_faint_noise_is_kept(data):
    image = skimage.io.imread(data / "bsd68/test036.png") / 255
    x = image[image.shape[0] // 2 - 64 :, image.shape[1] // 2 - 64 :][:128, :128]
    assert_is_not_worse(add_noise(x, 2 / 255), x)


def test_less_noise_gives_a_better_image():
    x = skimage.data.immunohistochemistry()[:128, :128] / 255
    psnrs = [compute_psnr(denoise_image(add_noise(x, sigma)).image, x) for sigma in (0.002, 0.004, 0.008, 0.016)]
    assert psnrs == sorted(psnrs, reverse=True)


@pytest.mark.parametrize("seed", range(3))
def test_narrow_stars_keep_their_flux(seed):
    rng = np.random.default_rng(seed)
    rows, columns = np.mgrid[-8:8, -8:8]
    stars = [
        rng.uniform(300, 3000) * np.exp(-2 * ((rows - row) ** 2 + (columns - column) ** 2))
        for row, column in rng.uniform(-0.5, 0.5, (49, 2))
    ]
    x = 100 + np.reshape(stars, (7, 7, 16, 16)).transpose(0, 2, 1, 3).reshape(112, 112)
    result = denoise_image(rng.poisson(x).astype(float))
    fluxes = (result.image - 100).reshape(7, 16, 7, 16)[:, 5:12, :, 5:12].sum((1, 3)).ravel()
    assert not result.untrusted.wrong
    np.testing.assert_allclose(fluxes, np.sum(stars, (1, 2)), rtol=0.3)


def test_sparse_counts_are_classified_as_poisson(rng):
    gain = 0.02 / GRAY_IMAGE.mean()
    counts = rng.poisson(gain * GRAY_IMAGE).astype(float)
    result, stated = denoise_image(counts), denoise_image(counts, noise="poisson")
    assert result.noise.name == "poisson"
    assert compute_psnr(result.image / gain, GRAY_IMAGE) > compute_psnr(stated.image / gain, GRAY_IMAGE) - 0.5
