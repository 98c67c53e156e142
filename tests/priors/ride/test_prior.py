import numpy as np
import pytest
import torch
from scipy.ndimage import gaussian_filter
from support import add_noise, build_task_operator, compute_psnr, draw_uniform, to_batch

import pnp
from priors.ride.prior import RidePrior

pytestmark = pytest.mark.slow


@pytest.fixture
def image_batch(photo):
    return to_batch(photo, torch.float32)


def test_dither_has_no_effect_at_zero_sigma(image_batch):
    assert torch.equal(RidePrior(dither=1).score(image_batch, 0.0), RidePrior(dither=0).score(image_batch, 0.02))


def test_dither_is_deterministic_within_iteration(image_batch):
    prior = RidePrior(dither=1).begin()
    assert torch.equal(prior.score(image_batch, 0.02), prior.score(image_batch, 0.02))


def test_dither_smooths_score(image_batch):
    exact, dithered = (RidePrior(dither=dither).score(image_batch, 0.02) for dither in (0, 1))
    assert dithered.abs().max() < exact.abs().max() / 2


@pytest.mark.parametrize("sigma", [0.02, 0.1, 0.4])
def test_four_scans_beat_one_scan_and_gmm(camera, sigma):
    x = camera[60:188, 180:308]
    y = add_noise(x, sigma)
    priors = [pnp.prior("ride", scans=4), pnp.prior("ride", scans=1), pnp.prior("gmm")]
    four_scan_psnr, *other_psnrs = (compute_psnr(prior.denoise(y, sigma), x) for prior in priors)
    assert four_scan_psnr > max(other_psnrs)


@pytest.mark.parametrize("task", ["inpaint", "deblur", "superres"])
def test_smooth_image_is_restored_without_spikes(task):
    x = gaussian_filter(draw_uniform(48, 48), 4) * 3 - 1
    op = build_task_operator(task, x.shape)
    assert np.abs(pnp.restore(add_noise(op(x), 0.002), op, "ride", sigma=0.002).image - x).max() < 0.06


def test_iterations_cycle_through_four_scan_directions(ride, image_batch):
    active = ride.prior.begin()
    for flip in [(), (2, 3), (3,), (2,), ()]:
        assert torch.equal(active.score(image_batch), ride.prior.score(image_batch.flip(flip)).flip(flip))
        active.advance()


def test_score_is_bounded_on_megapixel_image(ride, camera):
    x = np.block([[camera, camera], [draw_uniform(512, 1024)]])
    assert np.abs(ride.score(x)).max() < 1e7
