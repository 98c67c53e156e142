"""Invalid settings raise an InputError that names the setting."""

import numpy as np
import pytest

import pnp


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"noise": "gausian"}, "did you mean gaussian"),
        ({"noise": {"name": "gaussian", "sigm": 1}}, "did you mean sigma"),
        ({"noise": {"name": "gaussian", "sigma": 0.1}, "sigma": 0.1}, "not both"),
        ({"solver": {"iterations": 2.5}}, "solver.iterations must be an integer or null, not 2.5"),
        ({"solver": {"floor": "low"}}, "solver.floor must be a number or null, not 'low'"),
        ({"solver": {"level": float("nan")}}, "solver.level must be a number, not nan"),
        ({"prior": {"ensemble": "maybe"}}, "prior.ensemble must be true or false"),
        ({"method": {"base": "tv", "strenght": 2}}, "did you mean strength"),
        ({"method": {"base": "tv", "tasks": {"deblur": {"strength": "x"}}}}, "tasks.deblur.strength must be a number"),
        ({"method": {"base": "tv", "tasks": {"deblurr": {}}}}, "did you mean deblur"),
        ({"method": {"base": "tv", "tasks": ["deblur"]}}, "method.tasks must be a mapping"),
        ({"method": {"format": 99, "novel": 1}}, "format version 99"),
    ],
)
def test_invalid_setting_is_rejected(arguments, message):
    with pytest.raises(pnp.InputError, match=message):
        pnp.restore(np.eye(6), pnp.Identity((6, 6)), **arguments)
