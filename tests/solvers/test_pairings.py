"""Every prior in every compatible solver, against tests/expected/pairings.csv."""

import pandas as pd
import pytest
from pairings import TABLE, list_cases, measure_pairings

EXPECTED = pd.read_csv(TABLE, index_col=["prior", "task"])
# Rounding on another processor changes the discrete choices of these priors, and the solvers amplify that.
TOLERANCES = {"ride": 0.5, "dictionary": 0.5, "bm3d": 0.5, "gmm": 0.3, "lp": 0.3, "wavelet": 0.3}


@pytest.mark.slow
@pytest.mark.parametrize(("prior", "task"), list_cases())
def test_psnr_matches_recorded_value(prior, task):
    if prior == "bm3d":
        pytest.importorskip("bm3d")
    expected = EXPECTED.loc[prior, task].dropna().to_dict()
    assert measure_pairings(prior, task) == pytest.approx(expected, abs=TOLERANCES.get(prior, 0.15))
