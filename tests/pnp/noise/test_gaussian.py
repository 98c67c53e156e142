from noise_support import assert_sample_moments_match

from pnp.noise.gaussian import Gaussian


def test_sample_moments_match_model(rng):
    assert_sample_moments_match(Gaussian((0.1, 0.02, 0.2)), rng)
