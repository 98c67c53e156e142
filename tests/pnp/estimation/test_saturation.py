"""Pixels at the maximum of a blurred image are bounds only if the scene exceeds that level."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from support import compute_psnr

import pnp

pytestmark = pytest.mark.slow


def restore_blurred_page(paper_intensity):
    """Return the page, and its restorations by default and without screening."""
    canvas = Image.new("L", (96, 96), 255)
    ImageDraw.Draw(canvas).text((4, 4), "White\npaper 17\nblack ink", 0, ImageFont.load_default(20))
    x = paper_intensity * (np.asarray(canvas) / 255)
    op = pnp.Blur(x.shape, 1.0 * (np.hypot(*np.ogrid[-2:3, -2:3]) < 2.5))
    y = np.round(255 * op(x).clip(0, 1)) / 255
    return x.clip(0, 1), *(pnp.restore(y, op, "tv", noise=noise) for noise in (None, {"outliers": False}))


def test_white_paper_is_not_saturated():
    x, result, unscreened = restore_blurred_page(1.0)
    assert result.untrusted.saturated == 0
    assert compute_psnr(result.image, x) > compute_psnr(unscreened.image, x) - 0.05


def test_overexposed_paper_is_saturated():
    x, result, unscreened = restore_blurred_page(1.3)
    assert result.untrusted.saturated > x.size / 2
    assert compute_psnr(result.image.clip(0, 1), x) > compute_psnr(unscreened.image.clip(0, 1), x) + 1
