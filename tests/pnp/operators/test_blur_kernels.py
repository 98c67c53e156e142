import numpy as np
import pytest

from pnp.operators.blur_kernels import BLUR_KERNELS


@pytest.mark.parametrize("name", BLUR_KERNELS)
def test_kernel_is_nonnegative_and_spread(name, rng):
    kernel = BLUR_KERNELS[name](9, rng)
    assert kernel.shape[1] == 9 and kernel.min() >= 0 and (kernel > 0).sum() > 3


def test_coded_exposure_has_no_spectral_zeros(rng):
    coded, box = (np.abs(np.fft.rfft(BLUR_KERNELS[name](16, rng), 64)).min() for name in ("coded_exposure", "motion"))
    assert coded > 0.5 > box
