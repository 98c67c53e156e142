import numpy as np
import pytest

import pnp
from pnp.metrics.measures import MAX_PSNR
from pnp.metrics.scoring import ScoringProtocol


def test_alignment_recovers_integer_shift(photo):
    scoring = ScoringProtocol(border=6, align=3)
    aligned = scoring.align_estimate(np.roll(photo, (2, -3), (0, 1)), photo)
    assert scoring.compute_psnr(aligned, photo) == MAX_PSNR == 100


def test_oversized_border_is_rejected():
    with pytest.raises(pnp.InputError, match="border=4 .* from 0 to 3"):
        ScoringProtocol(border=4).compute_psnr(np.zeros((8, 9)), np.zeros((8, 9)))
