import pytest

import pnp
from priors.base import accepts_sigma_map


class Plain(pnp.Prior):
    def denoise(self, x, sigma):
        return x


class WithSigmaMap(Plain):
    def denoise_unevenly(self, x, levels):
        return x


def test_sigma_map_support_defaults_to_method_presence():
    assert accepts_sigma_map(WithSigmaMap(), 3)
    assert not accepts_sigma_map(Plain(), 3)


def test_spec_restricts_sigma_map_channels():
    prior = WithSigmaMap()
    prior.spec = pnp.PriorSpec(sigma_map_channels=(1,))
    assert [accepts_sigma_map(prior, channels) for channels in (1, 3)] == [True, False]


@pytest.mark.parametrize(
    ("field", "value"),
    [("channels", 1), ("channels", ()), ("spatial_dims", (0,)), ("size_multiple", 0), ("value_range", (1, 1))],
)
def test_invalid_spec_names_field(field, value):
    with pytest.raises(pnp.InputError, match=field):
        pnp.PriorSpec(**{field: value})
