import pytest
import torch
from sample_operators import COMPLEX_IMAGE, SHAPE, Modulation, UserFourier
from support import draw_uniform

import pnp
from pnp.operators.validation import validate_operator


class Shift(pnp.Operator):
    def forward(self, x):
        return x.roll(1, -1)


class ScaledAdjoint(Shift):
    def adjoint(self, y):
        return 64 * y.roll(-1, -1)


class UnflippedAdjoint(Shift):
    adjoint = Shift.forward


class Nonlinear(pnp.Operator):
    def forward(self, x):
        return x.abs()


class NumPyForward(pnp.Operator):
    def forward(self, x):
        return torch.from_numpy(x.numpy() / 2)


@pytest.mark.parametrize("job", ["restore", "rank", pytest.param("compare", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("operator_class", "message"),
    [
        (ScaledAdjoint, "adjoint of ScaledAdjoint is 64 times"),
        (UnflippedAdjoint, "adjoint of UnflippedAdjoint is off by"),
        (Nonlinear, "must be linear"),
        (NumPyForward, "needs an adjoint"),
    ],
)
def test_job_rejects_wrong_adjoint(job, operator_class, message):
    with pytest.raises(pnp.InputError, match=message):
        getattr(pnp, job)(draw_uniform(*SHAPE), operator_class(SHAPE), "tv")


def test_missing_conjugate_is_rejected():
    class Unconjugated(Modulation):
        adjoint = Modulation.forward

    with pytest.raises(pnp.InputError, match="adjoint of Unconjugated"):
        validate_operator(Unconjugated(COMPLEX_IMAGE, torch.tensor(1j)))


def test_subclass_of_builtin_is_validated():
    class Doubling(pnp.Identity):
        __module__ = pnp.Identity.__module__

        def forward(self, x):
            return 2 * x

    with pytest.raises(pnp.InputError, match="adjoint of Doubling is 0.5 times"):
        validate_operator(Doubling(SHAPE))


def test_class_may_skip_validation():
    class Declared(ScaledAdjoint):
        skips_validation = True

    assert isinstance(validate_operator(Declared(SHAPE)), Declared)


def test_factor_of_product_is_validated():
    with pytest.raises(pnp.InputError, match="64 times"):
        validate_operator(pnp.Identity(SHAPE) @ ScaledAdjoint(SHAPE))


def test_magnitudes_are_rejected_as_complex_measurements():
    op = UserFourier(SHAPE)
    with pytest.raises(pnp.InputError, match="with their phase"):
        pnp.restore(abs(op(draw_uniform(*SHAPE))), op)
