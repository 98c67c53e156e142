"""The arguments and the output of `pnp.check`."""

import numpy as np
import pytest

import pnp


def test_report_is_printed(capsys):
    report = pnp.check(pnp.Identity((4, 4)))
    assert capsys.readouterr().out == f"{report}\n"


def test_quiet_prints_nothing(capsys):
    pnp.check(pnp.Identity((4, 4)), quiet=True)
    assert not capsys.readouterr().out


@pytest.mark.parametrize("value", [np.eye(3), 3, dict, "no_such_name"])
def test_non_component_is_rejected(value):
    with pytest.raises(pnp.InputError):
        pnp.check(value)


def test_volume_shape_is_rejected_for_task():
    with pytest.raises(pnp.InputError, match="applies only to an operator"):
        pnp.check("deblur", shape=pnp.Space((4, 8, 8)))
