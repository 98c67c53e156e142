import os
from pathlib import Path

import numpy as np
import pytest

import pnp
from pnp.io.files import open_atomic, remove_temporary_files


def test_concurrently_created_file_is_not_replaced(tmp_path):
    with pytest.raises(pnp.InputError, match="concurrently"), open_atomic(tmp_path / "a", overwrite=False) as file:
        file.write(b"first writer")
        (tmp_path / "a").write_bytes(b"second writer")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"second writer"]


def test_commit_hook_runs_between_write_and_rename(tmp_path):
    calls = []

    def record_call(path, temporary_path):
        calls.append((path.exists(), temporary_path.read_bytes()))

    with open_atomic(tmp_path / "a", before_commit=record_call) as file:
        file.write(b"content")
    assert calls == [(False, b"content")]


def test_only_named_temporary_files_are_removed(tmp_path):
    for name in (".1-2-a.png.partial", ".1-2-b-a.png.partial"):
        (tmp_path / name).touch()
    remove_temporary_files(tmp_path, ["a.png"])
    assert os.listdir(tmp_path) == [".1-2-b-a.png.partial"]


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs permission bits")
@pytest.mark.parametrize(
    "command",
    [
        "restore input=in.npy output=locked/a.png",
        "compare out=locked/run",
        "tune methods=[l2] task=denoise data=photos out=locked",
    ],
)
def test_read_only_output_is_rejected_before_solving(cli, photo, monkeypatch, command):
    np.save("in.npy", photo)
    Path("locked").mkdir(0o555)
    monkeypatch.setattr("pnp.solving.execution.solve", None)
    assert "read-only" in cli.refused(*command.split())
