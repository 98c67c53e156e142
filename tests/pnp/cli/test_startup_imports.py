import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow


def test_help_does_not_import_torch():
    code = "import sys; from pnp.cli.main import run_command; run_command(['compare', '--help'])"
    code += "; assert 'torch' not in sys.modules"
    process = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True)
    assert "default_methods" in process.stdout


def test_import_error_names_shadowing_module(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONSAFEPATH", raising=False)  # a sweep in an earlier test sets it
    (tmp_path / "solvers.py").write_text("")
    process = subprocess.run([sys.executable, "-c", "import pnp"], cwd=tmp_path, capture_output=True, text=True)
    assert str(tmp_path / "solvers.py") in process.stderr
