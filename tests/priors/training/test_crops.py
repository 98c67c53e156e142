import numpy as np
import pytest

from priors.errors import InputError
from priors.training.crops import CropSampler


def test_crops_cover_all_windows_and_orientations(rng):
    images = [np.arange(12.0).reshape(3, 4), 20 + np.arange(15.0).reshape(5, 3)]
    expected = {
        tuple(np.rot90(oriented, rotation).ravel())
        for image in images
        for window in np.lib.stride_tricks.sliding_window_view(image, (3, 3)).reshape(-1, 3, 3)
        for oriented in (window, window.T)
        for rotation in range(4)
    }
    crops = CropSampler(images, 3).sample_seeded_crops(1000, 3, rng)
    assert set(map(tuple, crops.flatten(1).tolist())) == expected


def test_repeated_image_is_stored_once_and_sampled_more(rng):
    black, white = np.zeros((4, 4)), np.ones((8, 8))
    sampler = CropSampler([black, white, black, black], 2)
    assert len(sampler.pixels) == 16 + 64
    assert float(sampler.sample_seeded_crops(4000, 2, rng).mean()) == pytest.approx(1 / 4, abs=0.03)


@pytest.mark.parametrize(
    ("pixel", "channels", "expected"), [([1, 2, 6], 1, [3]), ([1, 2, 6], 3, [1, 2, 6]), ([5], 3, [5, 5, 5])]
)
def test_channels_are_converted(rng, pixel, channels, expected):
    sampler = CropSampler([np.tile(pixel, (2, 2, 1)).squeeze()], 1, channels)
    assert sampler.sample_seeded_crops(1, 1, rng).flatten().tolist() == expected


def test_too_small_images_are_rejected():
    with pytest.raises(InputError, match="9x9 or larger"):
        CropSampler([np.zeros((8, 20))], 9)
