from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile


@pytest.mark.parametrize("shape", [(17, 19), (17, 19, 3), (17, 19, 4), (17, 19, 2)])
@pytest.mark.parametrize("name", ["a.png", "raw.tif", "lzw.tif"])
def test_16_bit_and_alpha_round_trip(cli, rng, shape, name):
    pixels = rng.integers(65536, size=shape, dtype=np.uint16)
    if name == "a.png":
        Path(name).write_bytes(imagecodecs.png_encode(pixels))
    else:
        tifffile.imwrite(
            name,
            pixels,
            photometric="rgb" if shape[2:] > (2,) else "minisblack",
            extrasamples=["unassalpha"] if shape[2:] in ((2,), (4,)) else None,
            compression="lzw" if "lzw" in name else None,
        )
    cli("restore", f"input={name}", f"output=out_{name}", "task.sigma=0", "method=l2")
    np.testing.assert_array_equal(imagecodecs.imread(f"out_{name}"), pixels)


def test_float_stack_is_rejected_as_png(cli, frames):
    tifffile.imwrite("in.tif", frames)
    assert "use .tif or .npy" in cli.refused("restore", "input=in.tif", "output=out.png", "method=l2")
