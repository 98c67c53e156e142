"""The PSNR of every method on every task. `python tests/tools/expected_psnr.py` rewrites the table."""

from pathlib import Path

import pandas as pd
import skimage.data

import pnp
from pnp.config.registry import METHODS

TABLE = Path(__file__).parent.parent / "expected" / "psnr.csv"
TASKS = {
    "denoise": {"name": "denoise"},
    "inpaint": {"name": "inpaint"},
    "deblur": {"name": "deblur", "size": 7},
    "superres": {"name": "superres"},
    "demosaic": {"name": "demosaic"},
    "spc": {"name": "spc"},
    "mri": {"name": "mri"},
    "ct": {"name": "ct", "angles": 12, "sigma": 0.3},
    "spc_noisy": {"name": "spc", "sigma": 0.02},
    "spc_hadamard": {"name": "spc", "patterns": "hadamard", "order": "cake"},
}


def measure_psnr(method, task):
    color = skimage.data.astronaut()[40:232:3, 130:322:3]
    if task == "demosaic" or method == "damp":  # the slow ones
        color = color[20:44, 20:44]
    image = color if task == "demosaic" else color[..., 1]
    return pnp.compare(image, TASKS[task], [method])["psnr"].item()


if __name__ == "__main__":
    table = pd.DataFrame(
        {task: {method: measure_psnr(method, task) for method in METHODS.list_names()} for task in TASKS}
    )
    table.to_csv(TABLE, index_label="method", float_format="%.2f")
    print(table.round(2).to_string())
