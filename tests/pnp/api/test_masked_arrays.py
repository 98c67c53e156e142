import numpy as np
import pytest

import pnp


def mask_values(values, marker):
    """Return `values` as a masked array that hides `marker`, and as floats with NaN."""
    is_masked = np.random.default_rng(0).random(values.shape) < 0.2
    masked = np.ma.array(np.where(is_masked, marker, values).astype(values.dtype), mask=is_masked)
    return masked, np.where(is_masked, np.nan, values)


@pytest.mark.parametrize("dtype", [np.float64, np.uint8, np.int32])
def test_masked_pixels_are_missing(photo, dtype):
    masked, with_nan = mask_values((200 * photo).astype(dtype), 100)
    result, expected = (pnp.restore(y, pnp.Identity(photo.shape), "l2", sigma=5) for y in (masked, with_nan))
    assert result.untrusted.missing == masked.mask.sum()
    assert (masked.data[masked.mask] == 100).all()
    np.testing.assert_allclose(result.image, expected.image, atol=1e-3)


def test_masked_kspace_is_ranked_like_nan(photo):
    op = pnp.Fourier(np.ones((16, 16)))
    rows = [pnp.rank(y, op, ["l2"], sigma=0.01)[0] for y in mask_values(op(photo[:16, :16]), 1j)]
    assert rows[0].error == pytest.approx(rows[1].error)


def test_list_of_masked_frames_is_a_stack(photo):
    masked, with_nan = mask_values(np.stack([photo, photo]), 0.5)
    images = [pnp.restore(y, pnp.Identity(photo.shape), "l2", sigma=0.02).image for y in (list(masked), with_nan)]
    np.testing.assert_array_equal(*images)


def test_masked_values_are_refused_wherever_nan_is(photo):
    with pytest.raises(pnp.InputError, match="masked"):
        pnp.prior("l2").denoise(mask_values(photo, 0.5)[0], 0.1)
    with pytest.raises(pnp.InputError, match="masked"):
        pnp.restore(np.ma.masked_all((8, 8)), pnp.Identity((8, 8)))
