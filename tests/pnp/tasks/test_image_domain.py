"""Kernel and mask files, through `pnp restore`."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, signal
from support import build_task_operator, compute_psnr, draw_uniform

import pnp

pytestmark = pytest.mark.slow

FAST_SETTINGS = ("method=l2", "task.sigma=0.005")
INPAINT_COMMAND = ("restore", "input=in.png", "task=inpaint", *FAST_SETTINGS)
HOLES = {
    "scattered": draw_uniform(45, 51) < 0.7,
    "sparse": draw_uniform(45, 51) < 0.05,
    "block": np.pad(np.ones((9, 12), bool), ((20, 16), (9, 30))),
}


def save_png(path, image):
    Image.fromarray(np.round(image.clip(0, 1) * 255).astype(np.uint8)).save(path)


@pytest.mark.parametrize(("filename", "save_kernel"), [("k.npy", np.save), ("k.png", save_png)])
def test_per_channel_kernels(cli, color_photo, filename, save_kernel):
    kernel = np.dstack([np.eye(5), np.eye(5)[::-1], np.pad(np.ones((1, 5)), ((2, 2), (0, 0)))])
    save_kernel(filename, kernel)
    np.save("in.npy", signal.fftconvolve(color_photo, kernel / 5, "valid", (0, 1)))
    output = cli("restore", "input=in.npy", "task=deblur", f"task.kernel={filename}", "output=x.npy", *FAST_SETTINGS)
    assert "each channel" in output
    for channel, plane in enumerate(np.load("in.npy").transpose(2, 0, 1)):
        expected = pnp.restore(plane, pnp.Blur(plane.shape, kernel[..., channel]), "l2", sigma=0.005).image
        assert compute_psnr(np.load("x.npy")[..., channel], expected) > 40


@pytest.mark.parametrize("holes", HOLES)
@pytest.mark.parametrize("fill", [0, 1, draw_uniform(45, 51, seed=3)], ids=["black", "white", "noise"])
def test_mask_polarity_is_inferred(cli, photo, holes, fill):
    save_png("in.png", np.where(HOLES[holes], fill, photo))
    for name, mask in (("holes", HOLES[holes]), ("known", ~HOLES[holes])):
        save_png(f"{name}.png", 1.0 * mask)
        cli(*INPAINT_COMMAND, f"task.mask={name}.png", f"output={name}.npy")
    np.testing.assert_array_equal(np.load("holes.npy"), np.load("known.npy"))
    assert compute_psnr(np.load("holes.npy"), photo) > 20


def test_ambiguous_mask_polarity_requires_setting(cli, photo):
    save_png("in.png", photo)
    save_png("mask.png", 1.0 * HOLES["block"])
    assert "task.known=black" in cli.refused(*INPAINT_COMMAND, "task.mask=mask.png")
    assert "95.3% of pixels known" in cli(*INPAINT_COMMAND, "task.mask=mask.png", "task.known=black")


@pytest.mark.parametrize("mask_setting", [(), ("task.mask=in.png",), ("task.mask=mask.png",)])
def test_transparent_holes_become_opaque(cli, color_photo, mask_setting):
    keep = draw_uniform(33, 39) < 0.8
    save_png("in.png", np.dstack([color_photo, keep]) * keep[..., None])
    save_png("mask.png", 1.0 * keep)
    cli(*INPAINT_COMMAND, *mask_setting, "output=out.png")
    restored = np.asarray(Image.open("out.png")) / 255
    assert restored[..., 3].min() == 1 and compute_psnr(restored[..., :3], color_photo) > 25


def test_superres_with_kernel_samples_from_top_left(cli, camera):
    x, kernel = camera[100:160, 200:266], np.exp(-(np.hypot(*np.ogrid[-3:4, -3:4]) ** 2) / 3) * np.arange(3, 10)
    np.save("k.npy", kernel)
    np.save("in.npy", ndimage.convolve(x, kernel / kernel.sum(), mode="wrap")[::3, ::3])
    psnr = {}
    for name, settings in (("kernel", ["task.kernel=k.npy"]), ("bicubic", [])):
        cli("restore", "input=in.npy", "task=superres", "task.factor=3", *settings, f"output={name}.npy")
        psnr[name] = compute_psnr(np.load(f"{name}.npy")[6:-6, 6:-6], x[6:-6, 6:-6])
    assert psnr["kernel"] > psnr["bicubic"] + 3


@pytest.mark.parametrize("hole", [1, 10])
def test_holes_have_stated_fraction_and_width(hole):
    is_missing = build_task_operator("inpaint", (200, 200), missing=0.3, hole=hole)(np.ones((200, 200))) == 0
    run_count = np.count_nonzero(np.diff(is_missing, axis=1, prepend=False) & is_missing)
    assert is_missing.mean() == 0.3
    assert 0.7 * hole < is_missing.sum() / run_count < 1.5 * hole
