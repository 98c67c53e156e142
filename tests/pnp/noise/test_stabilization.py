import torch

from pnp.noise.gaussian import Gaussian
from pnp.noise.stabilization import TabulatedStabilizer, make_knots

Y = torch.linspace(1, 4, 50, dtype=torch.float64)


def build_multiplicative_stabilizer():
    knots = make_knots(Y)
    return TabulatedStabilizer(knots, knots, Gaussian(1.0))


def test_multiplicative_noise_gives_logarithm():
    torch.testing.assert_close(build_multiplicative_stabilizer().forward(Y), Y.log(), atol=1e-4, rtol=0)


def test_round_trip_holds_beyond_knots():
    stabilizer, y = build_multiplicative_stabilizer(), 3 * Y - 5
    torch.testing.assert_close(stabilizer.inverse(stabilizer.forward(y)), y)
