from support import draw_uniform

import pnp
from pnp.operators.holdout import lacks_high_frequencies


def test_low_order_hadamard_patterns_lack_high_frequencies():
    assert lacks_high_frequencies(pnp.SinglePixel((32, 32), patterns="hadamard", order="cake"))


def test_random_binary_patterns_cover_high_frequencies():
    assert not lacks_high_frequencies(pnp.Matrix(draw_uniform(300, 1024).round(), (32, 32)))
