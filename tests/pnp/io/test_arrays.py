import numpy as np
import pytest
from scipy.io import savemat

from pnp.io.images import read_image

MATLAB_CLASS_OFFSET = 144
MX_DOUBLE_CLASS = 6


@pytest.fixture
def uint8_mat_file(tmp_path):
    savemat(tmp_path / "a.mat", {"x": np.arange(16, dtype=np.uint8).reshape(4, 4)})
    return tmp_path / "a.mat"


def test_matlab_uint8_is_normalized(uint8_mat_file):
    assert read_image(uint8_mat_file).pixels.max() == pytest.approx(15 / 255)


def test_matlab_double_stored_as_uint8_is_not_normalized(uint8_mat_file):
    content = bytearray(uint8_mat_file.read_bytes())
    content[MATLAB_CLASS_OFFSET] = MX_DOUBLE_CLASS
    uint8_mat_file.write_bytes(content)
    assert read_image(uint8_mat_file).pixels.max() == 15
