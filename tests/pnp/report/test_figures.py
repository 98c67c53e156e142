import pytest
from matplotlib.figure import Figure

import pnp
from pnp.report.figures import save_figure


def test_unsupported_suffix_is_rejected(tmp_path):
    with pytest.raises(pnp.InputError, match=r"\.png, \.pdf, \.svg"):
        save_figure(Figure(), tmp_path / "a.eps")
