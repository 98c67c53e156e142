import pytest
from support import compute_psnr

import pnp


@pytest.mark.slow
def test_each_rate_matches_a_shorter_acquisition(camera):
    x = camera[60:316:4, 150:406:4]
    op = pnp.SinglePixel(x.shape, 0.4, patterns="scrambled_hadamard")
    rows = pnp.rank(op(x), op, ["l2", "tv"], rates=[0.4, 0.1, 0.2], sigma=0, scale=1)
    expected_order = [(rate, method) for rate in (0.1, 0.2, 0.4) for method in ("tv", "l2")]
    assert [(row.rate, row.method) for row in rows] == expected_order
    for row in rows:
        truncated_op = pnp.SinglePixel(x.shape, row.rate, patterns="scrambled_hadamard")
        expected = compute_psnr(pnp.restore(truncated_op(x), truncated_op, row.method, sigma=0, scale=1).image, x)
        assert compute_psnr(row.image, x) == pytest.approx(expected, abs=0.1)
        assert row.psnr == pytest.approx(expected, abs=1 if row.rate == 0.4 else 0.4)
