import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image


@pytest.mark.slow
def test_file_name_outside_console_encoding(tmp_path, photo):
    Image.fromarray((255 * photo).astype(np.uint8)).save(tmp_path / "照片.png")
    command = [sys.executable, "-m", "pnp", "restore", "input=照片.png", "method=l2"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, check=True, timeout=300)
    assert (tmp_path / "照片_restored.png").exists()
