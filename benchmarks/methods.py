"""The CNN methods that the quality benchmarks report for each task."""

PLAIN_METHOD = "cnn_plain"
ITERATE_TRAINED_TASKS = ("deblur", "superres", "inpaint")
"""The tasks for which `cnn` can select the iterate-trained network. On all others it equals `PLAIN_METHOD`."""


def list_cnn_methods(task: str) -> list[str]:
    """Return `cnn`, followed by `PLAIN_METHOD` if the two can differ on `task`."""
    return ["cnn", PLAIN_METHOD] if task in ITERATE_TRAINED_TASKS else ["cnn"]
