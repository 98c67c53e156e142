import numpy as np
import pytest
import scipy.ndimage
import torch
from noise_support import assert_sample_moments_match

import pnp
from pnp.noise.camera import Camera


def compute_autocorrelation(image, lag):
    return np.corrcoef(image[:, lag:].ravel(), image[:, :-lag].ravel())[0, 1]


def test_sample_moments_match_model(rng):
    assert_sample_moments_match(Camera(0.03, fine=0.5, tones=(1.5, 0.5)), rng)


def test_autocorrelation_matches_gaussian_filtered_noise(rng):
    noise = Camera(0.03, grain=1.2).draw(torch.zeros(1, 1, 600, 600), rng)[0, 0].numpy()
    reference = scipy.ndimage.gaussian_filter(rng.standard_normal((600, 600)), 1.2)
    for lag in (1, 2, 4):
        assert compute_autocorrelation(noise, lag) == pytest.approx(compute_autocorrelation(reference, lag), abs=0.03)


@pytest.mark.parametrize(
    ("parameters", "message"), [({"tones": [1]}, r"noise.tones .* not \[1\]"), ({"black": 2}, "noise.black=2")]
)
def test_invalid_level_function_is_rejected(parameters, message):
    with pytest.raises(pnp.InputError, match=message):
        Camera(0.03, **parameters)
