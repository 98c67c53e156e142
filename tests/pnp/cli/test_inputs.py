import numpy as np
import pytest
import tifffile
from support import add_noise, compute_psnr


@pytest.mark.slow
def test_scale_accepts_stored_and_normalized_units(cli, photo):
    tifffile.imwrite("in.tif", (4095 * add_noise(photo, 0.05).clip(0, 1)).astype(np.uint16))
    cli("restore", "input=in.tif", "scale=4095", "output=stored.npy")
    cli("restore", "input=in.tif", "scale=4095/65535", "output=normalized.npy")
    np.testing.assert_allclose(np.load("stored.npy"), np.load("normalized.npy"), atol=1e-6)
    assert compute_psnr(np.load("stored.npy") * 65535 / 4095, photo) > 29


def test_integer_scale_is_rejected_for_normalized_floats(cli, photo):
    np.save("in.npy", photo * 4095 / 65535)
    assert "in their units" in cli.refused("restore", "input=in.npy", "scale=4095")
