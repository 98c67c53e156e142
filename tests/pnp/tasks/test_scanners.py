import numpy as np
import pytest
import tifffile
from scipy.io import savemat
from skimage.transform import radon
from support import compute_psnr

import pnp
from pnp.tasks import mri

FAST_SETTINGS = ("method=tv", "task.sigma=0", "output=x.npy")
ANGLES = np.linspace(0, 180, 24, endpoint=False) + 1.5
CT_COMMAND = ("restore", "input=s.tif", "task=ct", "task.angles=angles.txt", "task.centre=28")


@pytest.fixture
def k_space(cli, photo):
    """Write the spectrum of `photo` in every supported layout, and return its samples and their operator."""
    op = mri(photo.shape, 0, "variable", 0.4)
    spectrum = np.fft.fft2(photo, norm="ortho") * op.mask
    np.save("mask.npy", op.mask)
    np.save("list.npy", spectrum[op.mask])
    savemat("list.mat", {"y": spectrum.T[op.mask.T]})
    np.save("full.npy", spectrum)
    np.save("centered.npy", np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(photo), norm="ortho") * op.mask))
    return spectrum[op.mask], op


@pytest.fixture
def ct_image(cli, photo):
    """Write an off-center sinogram and its angles, and return the ground truth."""
    x = photo[:32, :32]
    tifffile.imwrite("s.tif", np.pad(radon(x, ANGLES, circle=False), ((5, 0), (0, 0))).T)
    np.savetxt("angles.txt", ANGLES)
    return x


@pytest.mark.parametrize("family", ["radial", "cartesian", "variable"])
def test_mask_has_rate_and_zero_frequency(family):
    mask = mri((63, 80), 0, family, 0.25).mask
    assert mask[0, 0] and mask.mean() == pytest.approx(0.25, abs=0.015)


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    ["list.npy task.mask=mask.npy", "list.mat task.mask=mask.npy", "full.npy", "centered.npy task.origin=centre"],
)
def test_k_space_layouts_are_equivalent(cli, photo, k_space, settings):
    expected = pnp.restore(*k_space, "tv", sigma=0).image
    cli("restore", "task=mri", *f"input={settings}".split(), *FAST_SETTINGS)
    assert compute_psnr(expected, photo) > 28
    assert np.mean((np.load("x.npy") - expected) ** 2) < 1e-6


@pytest.mark.slow
@pytest.mark.usefixtures("k_space")
def test_centered_k_space_requires_origin(cli):
    assert "task.origin=centre" in cli.refused("restore", "input=centered.npy", "task=mri")


@pytest.mark.slow
@pytest.mark.usefixtures("ct_image")
def test_sinogram_requires_shape(cli):
    assert "task.shape=[51,51]" in cli.refused(*CT_COMMAND)


@pytest.mark.slow
def test_off_center_sinogram(cli, ct_image):
    cli(*CT_COMMAND, "task.shape=[32,32]", *FAST_SETTINGS)
    assert compute_psnr(np.load("x.npy"), ct_image) > 27
