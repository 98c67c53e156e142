import pickle

import numpy as np
import pytest
import torch

import pnp


@pytest.mark.parametrize("dtype", [complex, np.complex64, np.dtype("complex128"), torch.complex64])
def test_complex_dtypes(dtype):
    assert pnp.Space((4, 4), dtype=dtype).dtype is complex


@pytest.mark.parametrize("dtype", [float, np.float32, torch.float64])
def test_real_dtypes(dtype):
    assert pnp.Space((4, 4), dtype=dtype).dtype is float


def test_equal_spaces_hash_equally():
    first, second = pnp.Space([4, np.int64(5)], spacing=2), pnp.Space(torch.Size((4, 5)), spacing=np.array([2.0, 2]))
    assert len({first, second, pnp.Space((4, 5))}) == 2


def test_pickle_round_trip():
    space = pnp.Space((2, 3, 4), (0.3, 0.1, 0.1), complex)
    assert pickle.loads(pickle.dumps(space)) == space


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"shape": ()}, "1 to 3 positive integers"),
        ({"shape": (2, 2, 2, 2)}, "1 to 3 positive integers"),
        ({"shape": (4, 0)}, "1 to 3 positive integers"),
        ({"shape": (4, 2.5)}, "1 to 3 positive integers"),
        ({"shape": 4}, "1 to 3 positive integers"),
        ({"shape": (2**22,) * 3}, "past the limit"),
        ({"shape": (4, 4), "spacing": (1, 1, 1)}, "each of the 2 axes"),
        ({"shape": (4, 4), "spacing": (1, 0)}, "spacing must be"),
        ({"shape": (4, 4), "spacing": np.nan}, "spacing must be"),
        ({"shape": (4, 4), "dtype": int}, "dtype must be"),
        ({"shape": (4, 4), "dtype": torch.bool}, "dtype must be"),
        ({"shape": (4, 4), "dtype": "imaginary"}, "dtype must be"),
    ],
)
def test_invalid_arguments(arguments, message):
    with pytest.raises(pnp.InputError, match=message):
        pnp.Space(**arguments)
