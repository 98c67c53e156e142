import pytest
import torch

from priors.numerics.tiles import generate_tiles


@pytest.mark.parametrize("shape", [(23,), (23, 9), (9, 23, 17)])
def test_tiles_partition_image(shape):
    x = torch.arange(torch.Size(shape).numel()).view(shape)
    result = torch.zeros_like(x)
    for tile in generate_tiles(shape, size=8, halo=3, multiple=2):
        result[tile.inner] += x[tile.outer][tile.crop]
    assert torch.equal(result, x)
