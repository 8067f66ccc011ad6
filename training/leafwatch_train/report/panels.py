"""The frame that plots of several panels are drawn in."""

from math import ceil

from matplotlib.axes import Axes
from matplotlib.figure import Figure


def panels(count: int, across: int = 3, size: tuple[float, float] = (3.2, 2.9)) -> tuple[Figure, list[Axes]]:
    across = min(count, across)
    down = ceil(count / across)
    figure = Figure(figsize=(size[0] * across, size[1] * down), layout="constrained")
    return figure, [figure.add_subplot(down, across, index + 1) for index in range(count)]
