import numpy as np
import pytest
import torch
from sample_operators import COMPLEX_IMAGE, SPACE_OPERATORS, SPACES, Modulation, draw_batch
from support import OPERATORS, draw_uniform

import pnp
from pnp.operators.holdout import split_measurements
from pnp.operators.validation import validate_operator

BUILDERS = {name: lambda build=build: build((17, 19)) for name, build in OPERATORS.items()} | {
    f"{name}_{label}": lambda name=name, space=space: validate_operator(SPACE_OPERATORS[name](space), 3)
    for name in ("user", "identity", "coils")
    for label, space in SPACES.items()
}
BUILDER_NAMES = [pytest.param(name, marks=[pytest.mark.slow] * (name == "ct")) for name in BUILDERS]


def get_validation_mask(op, fraction, seed=0):
    return split_measurements(op, fraction, seed=seed)[0].validation_mask


@pytest.mark.parametrize("name", BUILDER_NAMES)
def test_folds_partition_measurements(name):
    op = BUILDERS[name]()
    x, ((training_operator, mask), (_, next_mask)) = draw_batch(op), split_measurements(op, 0.25, 2)
    assert mask.any() and not (mask & next_mask).any()
    np.testing.assert_allclose(training_operator.forward(x), op.forward(x) * ~mask, atol=1e-12)


def test_low_frequency_patterns_are_not_held_out():
    mask = get_validation_mask(pnp.SinglePixel((32, 32), patterns="hadamard", order="cake"), 1)
    assert not mask[:10].any() and mask[150:].float().mean() > 0.9


def test_random_patterns_may_be_held_out():
    assert get_validation_mask(pnp.Matrix(draw_uniform(100, 1024).round(), (32, 32)), 1).float().mean() > 0.95


def test_zero_rows_do_not_exclude_the_others():
    keep = torch.from_numpy(draw_uniform(16, 16) < 0.3)
    assert get_validation_mask(Modulation((16, 16), keep), 1)[keep].float().mean() > 0.9


@pytest.mark.parametrize("space", [None, COMPLEX_IMAGE], ids=["real", "complex"])
def test_zero_frequency_is_not_held_out(space):
    mask = get_validation_mask(validate_operator(pnp.Fourier(np.ones((4, 5)), space)), 1)
    assert mask.any() and not mask[0].any()


def test_constant_pattern_is_not_held_out():
    op = pnp.SinglePixel((8, 8), patterns="hadamard")
    assert not any(get_validation_mask(op, 0.5, seed)[0] for seed in range(8))


@pytest.mark.parametrize("pair_axis", [0, 1], ids=["halves", "interleaved"])
def test_complementary_patterns_are_held_out_together(pair_axis):
    positive = np.vstack([np.ones(64), draw_uniform(19, 64).round()])
    rows = np.stack([positive, 1 - positive], pair_axis)
    mask = get_validation_mask(pnp.Matrix(rows.reshape(40, 64), (8, 8)), 0.5).view(rows.shape[:2]).movedim(pair_axis, 0)
    assert torch.equal(mask[0], mask[1]) and mask.any() and not mask[0, 0]


@pytest.mark.parametrize("name", ["user", "fourier"])
def test_complex_parts_are_held_out_together(name):
    mask = get_validation_mask(validate_operator(SPACE_OPERATORS[name](COMPLEX_IMAGE), 3), 0.5)
    assert mask.any() and torch.equal(mask[..., 0], mask[..., 1])
