import numpy as np
import pytest
import torch

from priors.training.cuda import WARMUP_CALL_COUNT, GraphedFunction
from priors.training.randomness import RandomSource

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def test_graphed_function_equals_eager_calls():
    def accumulate_noise(is_graphed):
        source, total = RandomSource("cuda"), torch.zeros(100, device="cuda")

        def add_noise():
            total.add_(source.sample_normal(total.shape))

        function = GraphedFunction(add_noise, source.generator) if is_graphed else add_noise
        for seed in range(WARMUP_CALL_COUNT + 3):
            source.seed_from(np.random.default_rng(seed))
            function()
        return total

    assert torch.equal(accumulate_noise(is_graphed=True), accumulate_noise(is_graphed=False))
