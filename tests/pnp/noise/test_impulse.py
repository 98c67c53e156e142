import pytest
from noise_support import CONSTANT_BATCH

from pnp.noise.impulse import Impulse


def test_outliers_are_half_black_and_half_white(rng):
    y = Impulse(0.1).draw(CONSTANT_BATCH, rng)
    assert [float((y == value).float().mean()) for value in (0, 1)] == pytest.approx([0.05, 0.05], rel=0.06)
