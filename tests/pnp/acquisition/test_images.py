import numpy as np
import pytest
from PIL import Image
from support import add_noise

from pnp.io.images import read_image

pytestmark = pytest.mark.slow

FAST = ("method=l2", "task.sigma=0.05")


def save_png(path, image):
    Image.fromarray(np.round(image.clip(0, 1) * 255).astype(np.uint8)).save(path)


@pytest.fixture
def is_known(cli, photo, rng):
    """A random mask, saved as `255.png`. `in.png` is the masked photo."""
    mask = rng.random(photo.shape) < 0.5
    save_png("in.png", photo * mask)
    save_png("255.png", mask * 1.0)
    return mask


def run_inpainting(cli, mask_name):
    printed = cli("restore", "input=in.png", "task=inpaint", f"task.mask={mask_name}", f"output={mask_name}.npy", *FAST)
    return printed, np.load(f"{mask_name}.npy")


def test_mask_type_does_not_change_result(cli, is_known):
    Image.fromarray(is_known.astype(np.uint8)).save("1.png")
    Image.fromarray(is_known).save("bit.png")
    np.save("bool.npy", is_known)
    for name in ("255.png", "1.png", "bit.png", "bool.npy"):
        printed, image = run_inpainting(cli, name)
        assert f"{is_known.mean():.1%} of pixels known" in printed
        np.testing.assert_array_equal(image, np.load("255.png.npy"))


def test_inverted_mask_is_detected(cli, is_known):
    save_png("inverted.png", 1.0 - is_known)
    printed, image = run_inpainting(cli, "inverted.png")
    assert "black in the mask" in printed
    np.testing.assert_array_equal(image, run_inpainting(cli, "255.png")[1])


def test_kernel_sum_and_format_do_not_change_result(cli, photo):
    kernel = np.array([[0, 51, 0, 0], [0, 102, 255, 0], [17, 0, 34, 0]])
    save_png("in.png", photo)
    save_png("k.png", kernel / 255)
    np.savetxt("k.txt", kernel / kernel.sum())
    for name in ("k.png", "k.txt"):
        cli("restore", "input=in.png", "task=deblur", f"task.kernel={name}", f"output={name}.npy", *FAST)
    np.testing.assert_allclose(np.load("k.png.npy"), np.load("k.txt.npy"), atol=1e-5)


def test_super_resolution_enlarges_output(cli, photo):
    save_png("in.png", add_noise(photo, 0.05))
    cli("restore", "input=in.png", "task=superres", "task.factor=3", "output=large.png", *FAST)
    assert read_image("large.png").pixels.shape == (135, 153)


def test_demosaicing_writes_rgb_result_and_error_map(cli, photo):
    save_png("in.png", add_noise(photo, 0.05))
    cli("restore", "input=in.png", "task=demosaic", "output=rgb.png", "uncertainty=2", *FAST)
    assert read_image("rgb.png").pixels.shape == read_image("rgb.png.error.tif").pixels.shape == (45, 51, 3)
