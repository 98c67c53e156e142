import numpy as np
import pytest
from noise_support import FORWARD_ONLY_PROBLEMS, build_random_patterns, compute_rmse, simulate_problem
from PIL import Image, ImageDraw, ImageFont
from support import compute_psnr

import pnp


@pytest.mark.slow
@pytest.mark.parametrize("patterns", ["binary", "scrambled"])
def test_text_is_not_estimated_as_noise(rng, patterns):
    canvas = Image.new("L", (144, 144), 220)
    ImageDraw.Draw(canvas).text((0, 0), "single\npixel 42\ncamera", 30, ImageFont.load_default(44))
    x = np.asarray(canvas.reduce(3)) / 255
    op = build_random_patterns(patterns, x.shape, 0.45, rng)
    blind_psnr, oracle_psnr = (compute_psnr(pnp.restore(op(x), op, sigma=sigma).image, x) for sigma in (None, 0))
    assert blind_psnr > oracle_psnr - 1.5


@pytest.mark.slow
@pytest.mark.parametrize(("name", "tolerance"), [("blur", 0.05), ("identity", 0.05), ("mask", 0.4), ("fft", 0.2)])
def test_sigma_of_forward_only_operator(name, tolerance):
    op, _, y = simulate_problem(name, 0.05)
    assert pnp.restore(y, op, "guess").sigma == pytest.approx(0.05, rel=tolerance)


@pytest.mark.slow
@pytest.mark.parametrize("name", FORWARD_ONLY_PROBLEMS)
def test_blind_restoration_beats_measurements(name):
    op, x, y = simulate_problem(name, 0.05)
    degraded = op.adjoint(y) if np.iscomplexobj(y) else y
    assert compute_rmse(pnp.restore(y, op, "tv").image, x) < 0.8 * compute_rmse(degraded, x)
