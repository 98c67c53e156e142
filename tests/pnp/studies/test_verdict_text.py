"""The detail table's text agrees with the statistics."""

import re

import numpy as np
import pytest

from pnp.report.comparison import Comparison
from pnp.report.comparison_tables import build_detail_tables
from pnp.studies.store import Run


def build_table(directory, rows):
    return build_detail_tables(Comparison([Run(directory, {"rows": rows, "published": [], "views": []})]))[0]


@pytest.mark.slow
def test_printed_intervals_imply_printed_verdict(rng, tmp_path, build_rows):
    verdicts = set()
    for scale in np.geomspace(1e-4, 1, 30):  # the smallest gaps would round to 0.00
        image_effects = 30 + rng.standard_normal(4)
        scores = image_effects + scale * (np.array([[0], [-2], [-2.5]]) + rng.standard_normal((3, 4)) / 1.5)
        table = build_table(tmp_path, build_rows(**dict(zip("abc", scores, strict=True))))
        gaps = [row[3] for row in table.rows]
        upper_bounds = [re.fullmatch(r"\S+ to (\S+)", gap) for gap in gaps]
        is_significant = all(float(bound[1]) < 0 for bound in upper_bounds if bound)
        assert is_significant == ("winner" in gaps) == (not table.notes[0].startswith("No method"))
        verdicts.add(is_significant)
    assert verdicts == {True, False}


def test_tied_methods_are_all_named_best(tmp_path, build_rows):
    table = build_table(tmp_path, build_rows(a=[30], b=[20], c=[30]))
    assert [row[3] for row in table.rows] == ["best", "-10.00", "best"]
    assert table.notes[0].startswith("a and c have the best PSNR")
