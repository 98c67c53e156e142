import numpy as np
import pytest


@pytest.fixture
def small_photo(photo):
    return photo[:20, :24]


@pytest.fixture
def build_rows():
    """Return a function from scores by method to rows: a score or a list of seeds per image, `None` for a failure."""

    def build_method_rows(**scores):
        common = {"data": "d", "task": "t", "setting": "", "protocol": "", "ssim": 1, "seconds": 1}
        return [
            common
            | {"image": str(index), "seed": seed, "case": f"{index} {seed}", "method": method, "psnr": score}
            | {"status": "failed" if score is None else "ok"}
            for method, image_scores in scores.items()
            for index, seed_scores in enumerate(image_scores)
            for seed, score in enumerate(np.atleast_1d(seed_scores))
        ]

    return build_method_rows
