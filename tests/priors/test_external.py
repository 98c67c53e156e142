import pytest

import pnp
from priors.external import bm3d_prior


def test_missing_bm3d_names_install_command(monkeypatch):
    monkeypatch.setattr("priors.external.find_spec", lambda name: None)
    with pytest.raises(pnp.InputError, match="pip install bm3d"):
        bm3d_prior()
