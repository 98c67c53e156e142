import numpy as np
import pytest
import torch
from PIL import Image

from priors.training import augmentation
from priors.training.randomness import RandomSource


@pytest.fixture
def source(rng):
    source = RandomSource()
    source.seed_from(rng)
    return source


@pytest.mark.parametrize(
    "augment", [augmentation.jitter_colors, augmentation.jitter_intensity, augmentation.add_dark_background]
)
def test_augmentation_changes_crops_with_given_probability(source, augment):
    crops = source.sample_uniform((1000, 3, 8, 8))
    augmented = augment(crops, 0.3, source)
    assert augmented.isfinite().all()
    assert float((augmented != crops).flatten(1).any(1).float().mean()) == pytest.approx(0.3, abs=0.05)


def test_dark_background_has_black_and_bright_pixels(source):
    crops = augmentation.add_dark_background(torch.ones(50, 1, 48, 48), 1, source)
    assert 0.3 < (crops < 0.01).float().mean() < 0.7
    assert crops.amax((1, 2, 3)).median() == 1


def test_sigma_factors_span_their_range(source):
    log_factors = augmentation.sample_sigma_factors(torch.Size((200, 3, 16, 16)), source).log2()
    assert 1.5 < log_factors.abs().max() <= 2
    assert float(log_factors.mean()) == pytest.approx(0, abs=0.1)


def test_luma_matches_pillow(rng):
    pixels = rng.integers(256, size=(5, 5, 3), dtype=np.uint8)
    luma = augmentation.compute_luma(torch.from_numpy(pixels).permute(2, 0, 1)[None].float())
    np.testing.assert_allclose(luma[0, 0], Image.fromarray(pixels).convert("L"), atol=0.51)
