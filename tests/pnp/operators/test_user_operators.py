"""Operators that users write, through the public jobs."""

import numpy as np
import pytest
import yaml
from sample_operators import (
    SHAPE,
    FlatSampling,
    InPlaceFloat32,
    TwoCoilFourier,
    UnnormalizedFourier,
    UserFourier,
    UserFourierWithAdjoint,
)
from support import add_noise, compute_psnr

import pnp

pytestmark = pytest.mark.slow

PLUGIN = """
import pnp

class Rows(pnp.Operator):
    kind = "{kind}"

    def forward(self, x):
        return x[..., ::2, :]

pnp.register_task("rows", sigma=0.05)(lambda shape, seed: Rows(shape))
"""
PLUGIN_SETTINGS = ("plugins=rows.py", "task=rows", "data=photos", "data.crop=24")


@pytest.fixture(scope="module")
def image(camera):
    return camera[100:196:2, 190:286:2].astype(float)


@pytest.fixture(scope="module")
def color_image(color_photo):
    return np.pad(color_photo, ((0, 15), (0, 9), (0, 0)), "reflect")


@pytest.fixture(scope="module")
def noisy_spectrum(image):
    y = UserFourier(SHAPE)(image)
    return add_noise(y.real, 0.02) + 1j * add_noise(y.imag, 0.02, seed=1)


@pytest.fixture(scope="module")
def fourier_result(noisy_spectrum):
    return pnp.restore(noisy_spectrum, UserFourier(SHAPE), "tv")


@pytest.mark.parametrize("method", ["tv", "cnn"])
@pytest.mark.parametrize("operator_class", [UserFourier, TwoCoilFourier, FlatSampling, InPlaceFloat32])
def test_forward_only_operator_restores(image, operator_class, method):
    op = operator_class(SHAPE)
    y = op(image)
    psnr = compute_psnr(pnp.restore(y, op, method, sigma=0).image, image)
    assert psnr > max(compute_psnr(op.adjoint(y), image) + 3, 23)


def test_sigma_of_complex_measurements(fourier_result):
    assert fourier_result.sigma == pytest.approx(0.02, rel=0.15)


def test_explicit_adjoint_gives_same_result(noisy_spectrum, fourier_result):
    result = pnp.restore(noisy_spectrum, UserFourierWithAdjoint(SHAPE), "tv")
    np.testing.assert_array_less(np.mean((result.image - fourier_result.image) ** 2), 1e-6)


def test_result_is_invariant_to_gain(noisy_spectrum, fourier_result):
    result = pnp.restore(48 * noisy_spectrum, UnnormalizedFourier(SHAPE), "tv")
    assert compute_psnr(result.image, fourier_result.image) > 60


def test_rank_with_complex_color_measurements(color_image):
    op = UserFourier(SHAPE)
    assert [row.method for row in pnp.rank(op(color_image), op, ["l2", "tv"], sigma=0)] == ["tv", "l2"]


def test_error_map_with_complex_color_measurements(color_image):
    op = UserFourier(SHAPE)
    assert pnp.restore(op(color_image), op, "tv", sigma=0, scale=1, uncertainty=2).error.shape == color_image.shape


def test_compare_with_complex_color_measurements(color_image):
    op = UserFourier(SHAPE)
    expected = compute_psnr(pnp.restore(op(color_image), op, "tv", sigma=0, scale=1).image.clip(0, 1), color_image)
    assert pnp.compare(color_image, op, ["tv"])["psnr"].item() == pytest.approx(expected, abs=0.01)


def test_new_kind_uses_structured_settings(cli, tmp_path):
    settings = {}
    for kind in ("structured", "denoise", "interlaced"):
        (tmp_path / "rows.py").write_text(PLUGIN.format(kind=kind))
        cli("compare", *PLUGIN_SETTINGS, "methods=[tv]", f"out={kind}")
        settings[kind] = yaml.safe_load((tmp_path / kind / "config.yaml").read_text())["methods"]["tv"][kind]
    assert settings["interlaced"] == settings["structured"] != settings["denoise"]


def test_new_kind_is_tuned_separately(cli, tmp_path):
    (tmp_path / "rows.py").write_text(PLUGIN.format(kind="interlaced"))
    cli("tune", *PLUGIN_SETTINGS, "methods=[tv]", "budget=4", "search=[solver.balance,prior.gain]")
    tasks = yaml.safe_load((tmp_path / "tuned/tv.yaml").read_text())["tasks"]
    assert "gain" in tasks["interlaced"]["prior"] and "prior" not in tasks["structured"]
    cli("compare", *PLUGIN_SETTINGS, "methods=[tuned/tv.yaml]")
