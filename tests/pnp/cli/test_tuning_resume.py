import os
from pathlib import Path

import pytest


@pytest.mark.slow
def test_killed_tuning_resumes(cli, run_until_killed):
    command = ("tune", "plugins=killing.py", "methods=[l2,killing]", "task=denoise", "data=photos", "data.crop=20")
    run_until_killed(command, call_number=2)
    cli(*command)
    cli(*command, "out=uninterrupted")
    assert sorted(os.listdir("tuned")) == ["killing.yaml", "l2.yaml"]
    for name in os.listdir("uninterrupted"):
        assert Path("tuned", name).read_text() == Path("uninterrupted", name).read_text()
