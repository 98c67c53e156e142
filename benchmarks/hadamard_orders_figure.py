"""`python -m benchmarks.hadamard_orders_figure` draws docs/orders.png: the first patterns of each order."""

from itertools import islice

from matplotlib.figure import Figure

from benchmarks.worker import REPOSITORY_ROOT
from pnp.operators.patterns import Hadamard
from pnp.report.figures import save_figure
from pnp.tasks.sequences import PatternSequence

PATTERN_COUNT = 16


def main() -> None:
    figure = Figure((10, 2.8), layout="constrained")
    for order, row in zip(Hadamard.ORDERS, figure.subplots(len(Hadamard.ORDERS), PATTERN_COUNT), strict=True):
        frames = PatternSequence("hadamard", (8, 8), 1, order=order, pairs="halves").generate_frames()
        for axes, frame in zip(row, islice(frames, PATTERN_COUNT), strict=True):
            axes.imshow(frame, cmap="gray", vmin=0, vmax=255)
            axes.set(xticks=[], yticks=[])
        row[0].set_ylabel(order, rotation=0, ha="right", va="center")
    save_figure(figure, REPOSITORY_ROOT / "docs" / "orders.png", dpi=100)


if __name__ == "__main__":
    main()
