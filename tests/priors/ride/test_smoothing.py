import numpy as np
import pytest
import torch
from support import add_noise

from priors.ride.model import Ride, extract_causal_contexts
from priors.ride.smoothing import build_model_at_sigma


@pytest.mark.slow
def test_noisy_whitening_matches_least_squares_fit(camera):
    windows = torch.tensor(np.lib.stride_tricks.sliding_window_view(camera, (5, 5)).reshape(-1, 5, 5))
    clean_model, fitted_model = Ride(units=8, knots=2), Ride(units=8)
    for model, x in ((clean_model, windows), (fitted_model, torch.tensor(add_noise(windows.numpy(), 0.1)))):
        model.fit_whitening(extract_causal_contexts(x)[:, 2, 2], x[:, 2, 2])
    derived_model = build_model_at_sigma(clean_model, 0.1)
    for name in ("whiten_in", "predictor", "whiten_out"):
        expected = getattr(fitted_model, name)
        assert (getattr(derived_model, name) - expected).norm() < 0.01 * expected.norm()


@pytest.mark.slow
@pytest.mark.parametrize("sigma", [0.01, 0.05, 0.3])
def test_likelihood_peaks_at_true_sigma(ride, camera, sigma):
    y = torch.tensor(add_noise(camera[100:164, 200:264], sigma), dtype=torch.float32)[None]
    models = [build_model_at_sigma(ride.prior.network.module, factor * sigma) for factor in (0.7, 1, 1.4)]
    assert np.argmax([model.log_likelihood(y).mean() for model in models]) == 1
