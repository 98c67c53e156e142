import pytest
import scipy.stats
import torch
from noise_support import assert_sample_moments_match

from pnp.noise.poisson import Poisson


def test_sample_moments_match_model(rng):
    assert_sample_moments_match(Poisson(0.05, 0.03, 0.1), rng)


@pytest.mark.parametrize("mean_count", [0.3, 1, 4, 50])
def test_inverse_anscombe_transform_is_unbiased(mean_count):
    counts = torch.arange(200.0).double().view(1, 1, -1)
    y = 2 * counts + 10
    transform = Poisson(2, 0, 10).curve(y)
    stabilized_mean = (transform.forward(y) * torch.from_numpy(scipy.stats.poisson.pmf(counts, mean_count))).sum()
    assert float(transform.inverse(stabilized_mean)) == pytest.approx(2 * mean_count + 10, abs=0.04)
