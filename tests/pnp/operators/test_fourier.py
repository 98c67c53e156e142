import numpy as np
import pytest
from sample_operators import COMPLEX_IMAGE, SPACE_OPERATORS, SPACES, draw_array
from support import add_noise, compute_psnr

import pnp
from pnp.tasks import mri


@pytest.fixture(scope="module")
def mask(photo):
    return mri(photo.shape, 0, "variable", 0.4).mask


def restore_from_spectrum(image, mask):
    y = np.fft.fft2(image, norm="ortho")[mask]
    return pnp.restore(add_noise(y, 0.01) + 1j * add_noise(0 * y, 0.01, 1), pnp.Fourier(mask), "tv")


def test_matches_numpy_fft(photo, mask):
    np.testing.assert_allclose(pnp.Fourier(mask)(photo), np.fft.fft2(photo, norm="ortho")[mask], atol=1e-5)


@pytest.mark.parametrize("space", SPACES.values(), ids=SPACES)
def test_any_space_matches_numpy_fft(space):
    op, x = SPACE_OPERATORS["fourier"](space), draw_array(space)
    np.testing.assert_allclose(op(x), np.fft.fftn(x, norm="ortho")[op.mask], atol=1e-12)


@pytest.mark.slow
def test_sigma_is_estimated(photo, mask):
    assert restore_from_spectrum(photo, mask).sigma == pytest.approx(0.01, rel=0.15)


@pytest.mark.slow
def test_global_phase_is_removed(photo, mask):
    real, rotated = (
        compute_psnr(restore_from_spectrum(photo * phase, mask).image, photo) for phase in (1, np.exp(2.5j))
    )
    assert rotated == pytest.approx(real, abs=0.3)


@pytest.mark.slow
def test_varying_phase_is_rejected(photo, mask):
    with pytest.raises(pnp.InputError, match="with a phase.*dtype=complex"):
        restore_from_spectrum(photo * np.exp(1j * np.linspace(-0.5, 0.5, photo.shape[1])), mask)


def test_complex_space_keeps_phase():
    op = pnp.Fourier(np.ones((4, 5)), space=COMPLEX_IMAGE)
    y = op(draw_array(COMPLEX_IMAGE))
    assert op.preprocess_measurements(y) is y
