import numpy as np
import pytest
from hydra import initialize
from hydra.core.global_hydra import GlobalHydra
from skimage.metrics import structural_similarity
from support import compute_psnr

import pnp


@pytest.mark.slow
def test_scores_match_restore_for_integer_and_float_images(photo):
    integer_image, op = np.round(255 * photo).astype(np.uint8), pnp.SinglePixel(photo.shape)
    table = pnp.compare([integer_image, integer_image / 255], op, ["tv"], border=2)
    estimate = pnp.restore(op(photo), op, "tv", sigma=0, scale=1).image.clip(0, 1)[2:-2, 2:-2]
    truth = photo[2:-2, 2:-2]
    np.testing.assert_allclose(table["psnr"], compute_psnr(estimate, truth), atol=1e-3)
    np.testing.assert_allclose(table["ssim"], structural_similarity(estimate, truth, data_range=1), atol=1e-4)


@pytest.mark.slow
def test_image_smaller_than_ssim_window_has_nan_ssim(photo):
    row = pnp.compare(photo[:5, :4], "denoise", ["epll"]).iloc[0]
    assert row["status"] == "ok" and np.isnan(row["ssim"])


def test_compare_preserves_global_hydra_state(photo):
    with initialize(None, version_base="1.3"):
        user_hydra = GlobalHydra.instance().hydra
        assert pnp.compare(photo, "denoise", ["l2"])["status"].item() == "ok"
        assert GlobalHydra.instance().hydra is user_hydra


def test_operators_of_one_kind_get_distinct_settings(photo, rng):
    masks = [pnp.Mask(rng.random(photo.shape) < fraction) for fraction in (0.2, 0.6)]
    assert pnp.compare(photo, masks, ["l2"])["setting"].tolist() == ["#1", "#2"]
