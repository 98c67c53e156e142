import pandas as pd
import pytest
from expected_psnr import TABLE, TASKS, measure_psnr

from pnp.config import registry

EXPECTED = pd.read_csv(TABLE, index_col="method")
# Another processor's rounding moves the paper's chaotic ascent by up to 0.25 dB, and the choice of atoms by 0.06 dB.
TOLERANCES = {"ride_paper": 0.5, "ksvd_multiscale": 0.15}
# The two slowest methods run on the tasks of their papers, and cnn_plain where it differs from cnn.
TASKS_BY_METHOD = {
    "ride_paper": ("spc", "inpaint"),
    "damp": ("spc", "spc_noisy"),
    "cnn_plain": ("inpaint", "deblur", "superres"),
}
CASES = [(method, task) for method in registry.METHODS.list_names() for task in TASKS_BY_METHOD.get(method, TASKS)]


@pytest.mark.slow
@pytest.mark.parametrize(("method", "task"), CASES)
def test_psnr_matches_recorded_value(method, task):
    if method == "damp":
        pytest.importorskip("bm3d")
    assert measure_psnr(method, task) == pytest.approx(EXPECTED.loc[method, task], abs=TOLERANCES.get(method, 0.1))


def test_table_covers_every_task():
    assert {task["name"] for task in TASKS.values()} == set(registry.TASKS.builtin_names)
