import numpy as np
import pytest
import torch

import pnp
from priors.ride.fused_score import FusedScore
from priors.ride.inference import compute_autograd_score
from priors.ride.model import Ride

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("shape", [(37, 61), (61, 20), (1, 5), (5, 1)])
@pytest.mark.parametrize(("form", "threshold"), [(None, 0), ("code", 3), ("text", 4)])
def test_fused_score_matches_autograd(ride, camera, shape, form, threshold):
    network, x = ride.prior.network, torch.tensor(camera[100:, 200:][: shape[0], : shape[1]])
    if form:  # rounding would decide the result for a pixel whose entropy equals the threshold
        entropy = pnp.prior("ride", form=form).entropy(x.numpy())
        threshold = max(threshold + np.linspace(0, 0.05, 20), key=lambda value: np.abs(entropy - value).min())
    expected = compute_autograd_score(network.cast_like(x.double()), x.double()[None], form, threshold)[0]
    assert (FusedScore()(network.module, x[None], form, threshold) - expected).norm() <= 1e-4 * expected.norm()


def test_checkpointed_paper_cell_matches_autograd(photo, monkeypatch):
    monkeypatch.setattr("priors.ride.fused_score.SEGMENT_PIXEL_COUNT", 300)
    torch.manual_seed(0)
    model, x = Ride(units=16, cell="paper", components=16, scales=3).requires_grad_(False), torch.tensor(photo)
    expected = compute_autograd_score(model, x[None])[0]
    assert (FusedScore()(model, x[None]) - expected).norm() <= 1e-4 * expected.norm()
