import numpy as np
import pytest
import scipy.linalg
import scipy.ndimage
from sample_operators import draw_batch
from support import build_dense_matrix

import pnp

SYLVESTER = scipy.linalg.hadamard(128)


def build_hadamard_rows(count, **settings):
    op = pnp.SinglePixel((8, 16), count / 128, patterns="hadamard", **settings)
    return np.sign(build_dense_matrix(op.forward, draw_batch(op)).numpy())


def test_natural_order():
    np.testing.assert_array_equal(build_hadamard_rows(37, order="natural"), SYLVESTER[:37])


def test_explicit_indices():
    np.testing.assert_array_equal(build_hadamard_rows(3, indices=[5, 0, 99]), SYLVESTER[[5, 0, 99]])


def test_sequency_order():
    assert (np.diff(build_hadamard_rows(37)) != 0).sum(1).tolist() == list(range(37))


def test_cake_order():
    patterns = build_hadamard_rows(128, order="cake").reshape(-1, 8, 16)
    region_counts = [sum(scipy.ndimage.label(sign * pattern > 0)[1] for sign in (1, -1)) for pattern in patterns]
    assert region_counts == sorted(region_counts)


def test_index_out_of_range():
    with pytest.raises(pnp.InputError, match="from 0 to 63"):
        pnp.SinglePixel((8, 8), patterns="hadamard", indices=[1, 64])
