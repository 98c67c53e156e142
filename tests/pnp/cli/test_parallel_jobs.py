"""`restore` and `tune` give the results of one process when they run in workers or as a sweep."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from support import add_noise

PLUGIN = """
import pnp

@pnp.register_prior("half")
class Half(pnp.Prior):
    def denoise(self, x, sigma):
        return (x + x.mean()) / 2
"""
RESTORE_JOB = ("restore", "input=in", "task.sigma=0.05")


@pytest.fixture(autouse=True)
def input_directory(cli, photo):
    Path("in").mkdir()
    for index in range(5):
        np.save(f"in/{index}.npy", add_noise(photo[index : index + 20, :24], 0.05))


def read_outputs(directory):
    return {path.name: np.load(path).tolist() for path in sorted(Path(directory).glob("*.npy"))}


@pytest.mark.slow
def test_workers_load_plugin_and_report_failure_in_order(cli):
    Path("plugin.py").write_text(PLUGIN)
    Path("in/2.npy").write_text("corrupt")
    command = (*RESTORE_JOB, "plugins=plugin.py", "prior=half")
    cli(*command, "output=serial", status=1)
    output = cli(*command, "output=parallel", "workers=2", status=1)
    assert read_outputs("parallel") == read_outputs("serial") and len(read_outputs("serial")) == 4
    assert output.index("1.npy") < output.index("2.npy failed") < output.index("3.npy")


@pytest.mark.parametrize(
    ("arguments", "message"), [("input=in/0.npy workers=2", "one file"), ("input=in workers=0", "positive integer")]
)
def test_invalid_worker_count_is_rejected(cli, arguments, message):
    assert message in cli.refused("restore", *arguments.split())


@pytest.mark.slow
def test_sharded_sweep_resumes(cli):
    cli(*RESTORE_JOB, "method=l2", "output=expected")
    Path("shards").mkdir()
    Path("shards/1.npy").write_text("an existing file")
    sweep = (*RESTORE_JOB, "-m", "method=l2", "share=1/2,2/2", "output=shards")
    assert "job 1" in cli(*sweep, status=2)
    Path("shards/1.npy").unlink()
    assert "0.npy" not in cli(*sweep)
    assert read_outputs("shards") == read_outputs("expected") and not list(Path().glob(".pnp-*"))


@pytest.mark.slow
def test_sweep_writes_numbered_directories(cli):
    cli(*RESTORE_JOB, "method=l2", "output=expected")
    cli(*RESTORE_JOB, "-m", "method=wavelet,l2", "output=sweep")
    assert read_outputs("sweep/1") == read_outputs("expected") != read_outputs("sweep/0")


@pytest.mark.slow
def test_tuning_sweep_shares_output_directory(cli):
    command = ("tune", "task=denoise", "data=in", "data.crop=null", "budget=2", "search=[strength]")
    cli(*command, "-m", "methods=l2,wavelet", "out=sweep")
    cli(*command, "methods=[l2,wavelet]", "out=single")
    for name in ("l2.yaml", "wavelet.yaml"):
        assert yaml.safe_load(Path("sweep", name).read_text()) == yaml.safe_load(Path("single", name).read_text())
