import numpy as np
import pytest
from noise_support import VOLUME, UserIdentity, simulate_problem

import pnp


@pytest.mark.parametrize(
    ("name", "noise", "remedy"),
    [("identity", "camera", "noise=gaussian"), ("fft", "poisson", "noise=gaussian"), ("fft", "impulse", "huber")],
)
def test_unsupported_noise_names_remedy(name, noise, remedy):
    op, _, y = simulate_problem(name, 0.05)
    with pytest.raises(pnp.InputError, match=f"^noise={noise} .*{remedy}.*$"):
        pnp.restore(y, op, "l2", noise=noise)


def test_poisson_gain_of_volume_is_estimated(rng):
    y = rng.poisson(100 * (1 + VOLUME)) / 100
    noise = pnp.restore(y, UserIdentity(pnp.Space(y.shape)), "l2", noise="poisson").noise
    assert noise.gain == pytest.approx(0.01, rel=0.2)


def test_counts_through_signed_volume_operator_are_gaussian():
    class Difference(pnp.Operator):
        def forward(self, x):
            return x - 0.5 * x.roll(1, -3)

    op = Difference(pnp.Space(VOLUME.shape))
    result = pnp.restore(op(VOLUME), op, "guess", noise={"name": "poisson", "gain": 0.01})
    assert result.noise.name == "gaussian"
    assert result.sigma == pytest.approx(op.gain * np.sqrt(0.01 * VOLUME.mean()), rel=0.01)
