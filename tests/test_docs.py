"""The examples of the manual run as written, and their restorations are better than their inputs.

Comparisons and tuning are reduced to keep the test short, and `console` blocks are not run.
"""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import scipy.ndimage
import tifffile
from PIL import Image
from scipy.io import savemat
from skimage.transform import downscale_local_mean
from support import add_noise, compute_psnr

import pnp
from pnp.io.images import read_image
from priors.cnn.prior import CNNPrior

ROOT = Path(__file__).parent.parent
README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/*.md"))]
CODE_BLOCK = re.compile(r"^```(python|sh|yaml)\n(.*?)^```", re.MULTILINE | re.DOTALL)
EXAMPLE_PAGES = [page for page in PAGES if CODE_BLOCK.search(page.read_text())]
SMALL_JOB_SETTINGS = {
    "compare": ("data.crop=24", "data.limit=2", "figure.formats=[]"),
    "tune": ("data.crop=24", "budget=3"),
}
MIN_PSNR = 24
MIN_PSNR_GAIN = 1
"""In dB. A denoiser that returns its input gains 0."""


@pytest.fixture
def ground_truths(cli, photo, rng):
    """Write the files that the examples read, and return the ground truth of each measurement file."""
    x, mask, phi = photo[:32, :32], rng.random((32, 32)) < 0.5, rng.integers(2, size=(400, 1024))
    kernel, frames = np.array([[1, 0, 0], [0, 1, 0.5], [0, 0, 0.5]]), np.stack([x, x.T])
    Path("my_images").mkdir()
    Path("my_shots").mkdir()
    for name, image in {
        "my_images/a": x,
        "my_images/b": photo[-32:, -32:],
        "my_shots/a_noisy": add_noise(x, 0.05),
        "noisy": add_noise(x, 0.05),
        "shaky": scipy.ndimage.convolve(x, kernel / 3),
        "kernel": kernel,
        "holes": x * mask,
        "mask": mask,
    }.items():
        Image.fromarray(np.round(255 * image.clip(0, 1)).astype(np.uint8)).save(f"{name}.png")
    np.save("frames.npy", add_noise(frames, 0.05))
    tifffile.imwrite("cells.tif", np.load("frames.npy"), imagej=True)
    savemat("y.mat", {"y": phi @ x.ravel("F")})
    savemat("phi.mat", {"phi": phi})
    return dict.fromkeys(("noisy.png", "shaky.png", "holes.png", "y.mat"), x) | {
        "frames.npy": frames,
        "cells.tif": frames,
    }


@pytest.fixture
def run_examples(cli, ground_truths, monkeypatch, request):
    """A function that runs and verifies the code blocks of a page, and returns their Python namespace."""

    def run_page(page):
        namespace = {}
        for language, code in CODE_BLOCK.findall(page.read_text()):
            if filename := re.match(r"# (\w+\.\w+)\n", code):
                Path(filename[1]).write_text(code)
            elif language == "python":
                if "fetch" in code:
                    request.getfixturevalue("data")
                run_python_block(code, namespace, monkeypatch)
            else:
                for _, job, *arguments in map(shlex.split, code.splitlines()):
                    cli(job, *arguments, *SMALL_JOB_SETTINGS.get(job, ()))
                    if job == "restore":
                        verify_restored_file(dict(argument.split("=", 1) for argument in arguments), ground_truths)
        return namespace

    return run_page


def assert_psnr_gain(restored, degraded, truth, source):
    gain = compute_complex_psnr(restored, truth) - compute_complex_psnr(degraded, truth)
    assert gain > MIN_PSNR_GAIN, f"{source}: the restoration gains only {gain:.2f} dB"


def compute_complex_psnr(estimate, truth):
    return compute_psnr(np.abs(estimate - truth), 0)


def read_pixels(path):
    read_file = {".npy": np.load, ".tif": tifffile.imread}.get(Path(path).suffix)
    return read_file(path) if read_file else read_image(path).pixels


def verify_restored_file(settings, ground_truths):
    """Compare the output of `pnp restore` with its input, if `ground_truths` has the ground truth of that input."""
    truth = ground_truths.get(settings["input"])
    if truth is None or settings.get("task") == "superres":  # no ground truth exists at the higher resolution
        return
    restored = read_pixels(settings["output"])
    assert compute_psnr(restored, truth) > MIN_PSNR
    if settings.get("task") != "spc":  # single-pixel measurements are not an image
        assert_psnr_gain(restored, read_pixels(settings["input"]), truth, settings["output"])


def run_python_block(code, namespace, monkeypatch):
    """Execute `code`. If it defines a ground truth `x`, compare each of its restorations with the input."""
    calls, restore = [], pnp.restore

    def record_restore(y, op, *arguments, **options):
        calls.append((y, op, restore(y, op, *arguments, **options)))
        return calls[-1][-1]

    with monkeypatch.context() as patch:
        patch.setattr(pnp, "restore", record_restore)
        exec(code, namespace)
    if re.search(r"^x = ", code, re.MULTILINE):
        for y, op, result in calls:
            degraded = y if np.shape(y) == result.image.shape else op.adjoint(y)
            assert_psnr_gain(result.image, degraded, namespace["x"], type(op).__name__)


@pytest.mark.slow
@pytest.mark.parametrize("page", EXAMPLE_PAGES, ids=lambda page: page.stem)
def test_examples_improve_their_inputs(page, run_examples):
    namespace = run_examples(page)
    if page.stem == "single-pixel":
        truth = downscale_local_mean(namespace["scene"][:, 16:112], 3)  # the region that the mirrors cover
        assert np.corrcoef(tifffile.imread("scene.tif").ravel(), truth.ravel())[0, 1] > 0.95


@pytest.mark.slow
@pytest.mark.parametrize("page_name", ["measurements", "noise", "pictures"])
def test_examples_fail_with_identity_denoiser(page_name, run_examples, monkeypatch):
    for method_name in ("denoise", "denoise_unevenly"):
        monkeypatch.setattr(CNNPrior, method_name, lambda self, x, sigma: x)
    with pytest.raises(AssertionError, match="the restoration gains only"):
        run_examples(ROOT / "docs" / f"{page_name}.md")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_resolve(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_readme_links_to_every_page():
    assert [page.name for page in PAGES if page != README and f"(docs/{page.name})" not in README.read_text()] == []
