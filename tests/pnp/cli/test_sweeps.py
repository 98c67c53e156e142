import os
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.slow


def test_repeated_sweep_runs_only_the_failed_file(cli, photo):
    Path("first").mkdir()
    Path("second").mkdir()
    for name in ("first/a.npy", "second/a.npy"):
        np.save(name, photo[:12, :12])
    Path("second/b.npy").write_text("corrupt")
    sweep = ("restore", "-m", "input=first,second", "method=l2", "task.sigma=0.05")
    cli(*sweep, status=1)
    np.save("second/b.npy", photo[:12, :12])
    assert "a.npy" not in cli(*sweep)
    assert sorted(os.listdir("second_restored")) == ["a.npy", "b.npy"]
    assert not list(Path().glob(".pnp-*"))
