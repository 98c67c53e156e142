import os

import pytest

from pnp.io.files import open_atomic
from pnp.io.resume_log import ResumeLog


@pytest.fixture
def log(tmp_path):
    return ResumeLog(tmp_path, "job")


@pytest.fixture
def output(tmp_path, log):
    path = tmp_path / "a.png"
    with open_atomic(path, before_commit=log.record_output) as file:
        file.write(b"result")
    return path


def test_steps_persist(tmp_path, log):
    log["TV on a/b"] = {"psnr": 30.5}
    assert ResumeLog(tmp_path, "job")["TV on a/b"] == {"psnr": 30.5}
    assert "TV on a/b" not in ResumeLog(tmp_path, "other")


def test_touched_output_is_recognized(log, output):
    os.utime(output, (1, 1))
    assert log.has_written(output)


def test_modified_output_is_not_recognized(log, output):
    output.write_bytes(b"edited")
    os.utime(output, (1, 1))
    assert not log.has_written(output)


def test_uncommitted_record_does_not_hide_the_previous_one(tmp_path, log, output):
    (tmp_path / "temporary").write_bytes(b"second result")
    log.record_output(output, tmp_path / "temporary", version=2)
    assert "version" not in log.find_output_record(output)
    (tmp_path / "temporary").replace(output)
    assert log.find_output_record(output)["version"] == 2
