import numpy as np
import pytest

import pnp


def compute_mse(estimate, truth):
    return np.mean((estimate - truth) ** 2, dtype=float)


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        ([lambda estimate, truth: estimate - truth], "one number"),
        ([lambda estimate: 0], "TypeError"),
        ({"status": compute_mse}, "cannot be named"),
        ({"solver": compute_mse}, "cannot be named"),
        ([compute_mse, compute_mse], "different names"),
    ],
)
def test_invalid_metric_is_rejected(small_photo, metrics, message):
    with pytest.raises(pnp.InputError, match=message):
        pnp.compare(small_photo, "denoise", ["l2"], metrics=metrics)


def test_failing_metric_affects_only_its_score(photo):
    def mutate_and_divide(estimate, truth):
        truth -= 1
        return 1 / (len(truth) - 9)

    with pytest.warns(UserWarning, match="mutate_and_divide of l2 on 1 failed: .*ZeroDivisionError"):
        rows = pnp.compare([photo, photo[:9]], "denoise", ["l2"], metrics=[mutate_and_divide, compute_mse])
    assert rows["mutate_and_divide"].isna().tolist() == [False, True] and (rows["compute_mse"] < 0.01).all()
