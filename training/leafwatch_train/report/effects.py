"""Effect plots: the model's mean answer when one input is set to each value in every row."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from leafwatch.inference.prediction.tensors import Columns, is_known
from leafwatch_train.report.page import Report
from leafwatch_train.report.panels import panels

METHOD = (
    "The effect of each input is shown as its partial dependence (Friedman 2001), between its 2.5th "
    "and 97.5th "
    "percentiles; it describes the fitted model, and does not establish a cause."
)

_STEPS = 21
_MOST_ROWS = 500
_MOST_CATEGORIES = 15


@dataclass(frozen=True)
class Effect:
    label: str
    observed: NDArray[Any]
    values: NDArray[Any]
    answers: NDArray[np.float64]

    @property
    def size(self) -> float:
        return float(np.ptp(self.answers))


def effects(
    predict: Callable[[Columns], NDArray[Any]], columns: Columns, labels: Mapping[str, str]
) -> list[Effect]:
    """Of each input in `labels`, the largest first."""
    count = len(next(iter(columns.values())))
    rows = np.sort(np.random.default_rng(0).permutation(count)[:_MOST_ROWS])
    found = []
    for name, label in labels.items():
        observed = columns[name][is_known(columns[name])]
        values = _values_to_try(observed)
        varied = {each: np.tile(column[rows], len(values)) for each, column in columns.items()}
        varied[name] = np.repeat(values, len(rows))
        found.append(Effect(label, observed, values, predict(varied).reshape(len(values), -1).mean(axis=1)))
    return sorted(found, key=lambda effect: -effect.size)


def add_effects(report: Report, found: list[Effect], answer: str, subject: str) -> None:
    """`answer` names what the model gives, and `subject` says which model this is."""
    caption = f"Effect of each input {subject}, with the others as they were observed. Ticks mark the data."
    report.plot(_plot(found, answer), caption)
    with report.folded("The points of these curves"):
        points = (
            (each.label, *point)
            for each in found
            for point in zip(each.values.tolist(), each.answers.tolist(), strict=True)
        )
        report.table(
            [dict(zip(("input", "value", answer), point, strict=True)) for point in points],
            f"Effects {subject}.",
        )


def _values_to_try(observed: NDArray[Any]) -> NDArray[Any]:
    kinds, counts = np.unique(observed, return_counts=True)
    if observed.dtype == object:
        return kinds[np.sort(np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES])]
    if len(kinds) <= _STEPS:
        return kinds
    low, high = np.quantile(observed, [0.025, 0.975])
    # Rain is nil in nearly every hour, and then only its whole range shows anything.
    return np.linspace(low, high if high > low else kinds[-1], _STEPS).astype(observed.dtype)


def _plot(found: list[Effect], answer: str) -> Figure:
    figure, all_axes = panels(len(found), size=(3.2, 2.7))
    top = 1.05 * max(each.answers.max() for each in found) or 1
    for axes, each in zip(all_axes, found, strict=True):
        if each.values.dtype == object:
            axes.bar(range(len(each.values)), each.answers)
            axes.set_xticks(
                range(len(each.values)), each.values.tolist(), rotation=40, ha="right", fontsize=8
            )
        else:
            axes.plot(each.values, each.answers)
            ticks = np.quantile(each.observed, np.linspace(0.025, 0.975, 39), method="nearest")
            axes.plot(ticks, np.zeros(len(ticks)), "|", color="grey", clip_on=False)
        axes.set(xlabel=fill(each.label, 34), ylim=(0, top))
    figure.supylabel(answer, fontsize=10)
    return figure
