import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

KILLING_PLUGIN = """
import os, signal, pnp

call_count = 0

@pnp.register_prior("killing")
class KillingPrior(pnp.Prior):
    def denoise(self, x, sigma):
        global call_count
        call_count += x.shape[-1] != 16  # not the warm-up
        if str(call_count) == os.environ.get("KILL_AT_CALL"):
            os.kill(os.getpid(), signal.SIGKILL)
        return (x + x.roll(1, -1)) / 2
"""


@pytest.fixture
def run_until_killed(cli):
    """Runs `pnp` in a process, which the prior `killing` in `killing.py` ends with SIGKILL at a given call."""
    if os.name != "posix":
        pytest.skip("needs SIGKILL")
    Path("killing.py").write_text(KILLING_PLUGIN)

    def run_process(arguments, call_number):
        environment = os.environ | {"KILL_AT_CALL": str(call_number)}
        process = subprocess.run([sys.executable, "-m", "pnp", *arguments], env=environment, timeout=300)
        assert process.returncode == -signal.SIGKILL

    return run_process
