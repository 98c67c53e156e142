import numpy as np
import pytest

import pnp
from pnp.config.method_schema import TASK_KINDS
from pnp.config.methods import load_method
from pnp.config.registry import METHODS

MASK = pnp.Mask(np.tri(8))


def test_invalid_pairing_names_compatible_solvers():
    with pytest.raises(pnp.InputError, match="fit: admm, hqs, pgd$"):
        pnp.restore(np.tri(8), MASK, prior="cnn", solver="irls")


def test_least_squares_requires_quadratic_penalty():
    with pytest.raises(pnp.InputError, match="quadratic"):
        pnp.restore(np.tri(8), MASK, prior="tv", solver="lstsq")


def test_fbp_requires_ct():
    with pytest.raises(pnp.InputError, match="needs task=ct.*guess"):
        pnp.restore(np.tri(8), MASK, "fbp")


def test_fbp_names_no_prior():
    op = pnp.Radon((8, 8), [0, 45, 90])
    result = pnp.restore(op(np.tri(8, dtype=np.float32)), op, "fbp", sigma=0)
    assert (result.prior, result.weights, result.solver) == ("", "", "initial_estimate")


@pytest.mark.parametrize("method", METHODS.list_names())
def test_builtin_methods_have_equal_tuning_budget(method):
    tuned = load_method(method).file.tuned
    assert (tuned.budget, set(tuned.psnr)) == (10, {*TASK_KINDS, "mri", "ct"})
