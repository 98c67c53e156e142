import itertools

import pytest
import torch
from support import draw_uniform

from priors.adapters.dihedral import (
    DIHEDRAL_COUNT,
    apply_dihedral_transform,
    get_next_transform_index,
    invert_dihedral_transform,
    wrap_with_dihedral_ensemble,
)

INDICES = range(DIHEDRAL_COUNT)


@pytest.mark.parametrize("index", INDICES)
def test_inverse_restores_input(index):
    x = torch.arange(6).view(2, 3)
    assert torch.equal(invert_dihedral_transform(apply_dihedral_transform(x, index), index), x)


def test_cycle_visits_eight_distinct_transforms():
    indices = itertools.accumulate(range(7), lambda index, _: get_next_transform_index(index), initial=0)
    x = torch.arange(4).view(2, 2)
    assert len({tuple(apply_dihedral_transform(x, index).flatten().tolist()) for index in indices}) == 8


def test_ensemble_of_shift_averages_four_neighbors():
    x, gain = torch.tensor(draw_uniform(2, 1, 1, 5, 7))
    expected = gain * sum(x.roll(shift, axis) for shift in (-1, 1) for axis in (2, 3)) / 4
    ensemble = wrap_with_dihedral_ensemble(lambda x, gain: gain * x.roll(1, 3), INDICES)
    torch.testing.assert_close(ensemble(x, gain), expected)
