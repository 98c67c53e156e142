import pytest

import pnp


@pytest.fixture(scope="session")
def ride():
    return pnp.prior("ride")
