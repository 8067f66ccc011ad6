"""The severity report's plots."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from leafwatch.inference.prediction.tensors import Floats
from leafwatch_train.report.panels import panels

_MOST_PANELS = 36


def observed_against_predicted(y: Floats, predictions: Mapping[str, Floats]) -> Figure:
    figure, all_axes = panels(len(predictions))
    for axes, (title, values) in zip(all_axes, predictions.items(), strict=True):
        axes.plot([0, y.max()], [0, y.max()], color="grey", linestyle=":")
        axes.scatter(y, values, s=8, alpha=0.6)
        axes.set(title=title, xlabel="observed", ylabel="predicted")
    return figure


def seasons(y: Floats, shipped: Floats, labels: NDArray[Any], order: Floats) -> Figure:
    """`shipped` holds the prediction, low and high; `order` is each row's place in its season."""
    shown = np.unique(labels)[-_MOST_PANELS:]
    figure, all_axes = panels(len(shown), across=6, size=(2.0, 1.6))
    for axes, label in zip(all_axes, shown, strict=True):
        rows = np.flatnonzero(labels == label)
        rows = rows[np.argsort(order[rows], kind="stable")]
        predicted, low, high = shipped[:, rows]
        axes.fill_between(order[rows], low, high, alpha=0.25)
        axes.plot(order[rows], predicted)
        axes.plot(order[rows], y[rows], "k.", markersize=4)
        axes.set_title(label, fontsize=9)
        axes.locator_params(nbins=3)
        axes.tick_params(labelsize=7)
    return figure
