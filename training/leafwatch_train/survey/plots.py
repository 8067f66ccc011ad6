"""The survey report's plots."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from leafwatch.inference.prediction.tensors import Columns, Floats, is_known
from leafwatch_train.report.panels import panels
from leafwatch_train.survey.permutation import PermutationTest
from leafwatch_train.survey.screening import Screened
from leafwatch_train.survey.validation import Validation, pooled

_WIDE = (5.0, 3.2)


def histogram(observed: Floats, target: str, thresholds: Sequence[float]) -> Figure:
    figure, [axes] = panels(1, size=_WIDE)
    axes.hist(observed, bins=20)
    for threshold in thresholds:
        axes.axvline(threshold, color="black", linestyle="--")
    axes.set(xlabel=target, ylabel="sites")
    return figure


def heat_map(numbers: Columns) -> Figure:
    side = min(3 + 0.18 * len(numbers), 14)
    figure, [axes] = panels(1, size=(side + 1, side))
    correlations = pd.DataFrame(dict(numbers)).corr("spearman")
    figure.colorbar(axes.imshow(correlations, cmap="RdBu_r", vmin=-1, vmax=1))
    axes.set_xticks(range(len(numbers)), list(numbers), rotation=90, fontsize=8)
    axes.set_yticks(range(len(numbers)), list(numbers), fontsize=8)
    return figure


def by_class(shown: Sequence[Screened], columns: Columns, y: Floats) -> Figure:
    figure, all_axes = panels(len(shown), across=4, size=(2.5, 2.4))
    for axes, each in zip(all_axes, shown, strict=True):
        values = columns[each.name]
        if values.dtype == object:
            names, no, yes = ([row[key] for row in each.detail] for key in ("category", "no", "yes"))
            axes.barh(names, no, label="no")
            axes.barh(names, yes, left=no, label="yes")
            axes.tick_params(labelsize=min(7, 110 / len(names)))
            axes.legend(fontsize=7)
        else:
            axes.boxplot([values[is_known(values) & (y == answer)] for answer in (0, 1)])
            axes.set_xticks([1, 2], ["no", "yes"])
        axes.set_title(each.name, fontsize=10)
    return figure


def elimination(validation: Validation, loss_name: str) -> Figure:
    figure, [axes] = panels(1, size=_WIDE)
    curve = validation.choice.loss_by_size
    axes.plot(list(curve), list(curve.values()), marker="o")
    axes.axvline(len(validation.choice.inputs), color="black", linestyle="--")
    axes.set(xlabel="inputs kept", ylabel=loss_name)
    return figure


def roc(validation: Validation) -> Figure:
    figure, (nested, held) = panels(2, size=(4.4, 4.2))
    y, test = validation.sites.y, validation.hold_out.test
    for method, probabilities in validation.hold_out.probabilities.items():
        repeats = pooled(validation.repeats, method)
        width = 2.5 if method == validation.plan.method else 1
        nested.plot(*roc_curve(np.tile(y, len(repeats)), repeats.ravel())[:2], label=method, linewidth=width)
        if np.ptp(y[test]) > 0:
            held.plot(*roc_curve(y[test], probabilities[test])[:2], linewidth=width)
    for axes, title in ((nested, "Nested validation"), (held, "Hold-out")):
        axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
        axes.set(title=title, xlabel="1 − specificity", ylabel="sensitivity")
    nested.legend(fontsize=8)
    return figure


def permutations(test: PermutationTest) -> Figure:
    figure, [axes] = panels(1, size=_WIDE)
    axes.hist(test.shuffled_aucs, bins=20, label="shuffled labels")
    axes.axvline(test.true_auc, color="black", label="true labels")
    axes.set(xlabel="best AUC of three untuned learners", ylabel="shuffles")
    axes.legend()
    return figure
