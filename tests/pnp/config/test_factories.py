"""Settings reach their `_target_` unchanged."""

import numpy as np
import pytest

import pnp


@pytest.mark.usefixtures("cli")  # clears the registration
def test_target_receives_settings_unchanged():
    settings = {
        "text": "${a}\\${",
        "pair": (1, 2),
        "array": np.eye(2),
        "nested": {"k": [1, None]},
        "model": pnp.Identity((2, 2)),
    }
    received = {}
    pnp.register_prior("spy")(lambda **keywords: received.update(keywords) or pnp.prior("l2"))
    pnp.prior("spy", number=np.float32(0.5), **settings)
    assert received.pop("array") is settings.pop("array")
    assert received == settings | {"number": 0.5}
