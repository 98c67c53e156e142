import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image
from support import add_noise, compute_psnr

NOISELESS = ("method=l2", "task.sigma=0")


@pytest.mark.slow
def test_result_is_invariant_to_input_units(cli, photo):
    pixels = np.round(add_noise(photo, 0.05).clip(0, 1) * 255).astype(np.uint8)
    Image.fromarray(pixels).save("gray.png")
    Image.fromarray(np.dstack([pixels] * 3)).save("rgb.png")
    Image.fromarray(pixels.astype(np.uint16) * 16).save("12bit.png")
    tifffile.imwrite("float.tif", pixels.astype(np.float32))
    np.save("int64.npy", pixels.astype(np.int64) * 1000)
    np.save("uint16.npy", pixels.astype(np.uint16) * 4)
    scales = {
        "gray.png": 1,
        "rgb.png": 1,
        "12bit.png": 4080 / 65535,
        "float.tif": 255,
        "int64.npy": 255e3,
        "uint16.npy": 1020,
    }
    results = []
    for name, scale in scales.items():
        assert "(estimated)" in cli("restore", f"input={name}", f"output={name}.npy")
        results.append(np.load(f"{name}.npy") / scale)
    assert compute_psnr(results[0], photo) > compute_psnr(pixels / 255, photo) + 3
    np.testing.assert_allclose(results, [results[0]] * 6, atol=1e-3)


def test_signed_values_default_to_float_tiff(cli, photo):
    np.savetxt("in.csv", 60 * photo - 40, delimiter=",")
    cli("restore", "input=in.csv", *NOISELESS)
    np.testing.assert_allclose(tifffile.imread("in_restored.tif"), 60 * photo - 40, atol=1e-4)


def test_signed_values_are_rescaled_for_png(cli, photo):
    np.savetxt("in.csv", 60 * photo - 40, delimiter=",")
    assert "black represents -3" in cli("restore", "input=in.csv", "output=out.png", *NOISELESS)
    assert np.corrcoef(imagecodecs.imread("out.png").ravel(), photo.ravel())[0, 1] > 0.9999
