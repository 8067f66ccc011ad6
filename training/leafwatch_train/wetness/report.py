"""The page and the figures beside a wetness model."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from leafwatch.agronomy.wetness import RULE_RH_PCT, threshold_estimator
from leafwatch.inference.wetness.inputs import INPUTS
from leafwatch_train.report import Report, Training
from leafwatch_train.report.effects import add_effects, effects
from leafwatch_train.wetness import findings, networks
from leafwatch_train.wetness.compare import (
    cross_validate,
)
from leafwatch_train.wetness.data import Examples, Season
from leafwatch_train.wetness.job import Comparison, Options, score_on
from leafwatch_train.wetness.methods import CALIBRATED_RULE, RULE, methods
from leafwatch_train.wetness.scores import Scores, daily_hours

_HEADINGS = {
    "mae_h": "MAE (h/day)",
    "rmse_h": "RMSE (h/day)",
    "bias_h": "Bias (h/day)",
    "nash_sutcliffe": "Nash-Sutcliffe",
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "ppv": "PPV",
    "npv": "NPV",
    "auc": "AUC",
}


def write_report(
    out: Path,
    comparison: Comparison,
    options: Options,
    seasons: Sequence[Season],
    tests: Sequence[Season],
    file_scores: Mapping[str, Any],
) -> Training:
    examples, method = comparison.examples, options.method or comparison.winner
    every = methods(options.place, options.seed)
    ranking = networks.rank_inputs(examples, options.seed)
    by_inputs = _accuracy_by_inputs(examples, list(ranking)[: networks.RANKED_INPUTS], options.seed)
    report = Report(f"Leaf wetness model {out.stem}", findings.warnings_about(comparison, options, seasons))
    report.answer += findings.answer(comparison, options, file_scores.get("test", {}))
    report.answer += findings.what_decides(by_inputs, comparison.scores[method]["accuracy"])
    report.methods(findings.methods_paragraph(comparison, options))

    report.heading("Every estimator")
    report.text(
        f"{len(examples):,} hours from {', '.join(season.name for season in seasons)}; the simplest "
        "comes first."
    )
    report.table(_score_rows(comparison.scores), "Scores on days left out of fitting.")
    report.plot(
        _scatter_plots(comparison), "Wet hours a day, on days left out of fitting. The line is agreement."
    )
    fitted = {name: {"inputs": each.inputs, **each.settings} for name, each in comparison.fitted.items()}
    with report.folded("What each estimator is"):
        rows = [
            {"Estimator": name, "What it is": every[name].about, "Fitted": _told(comparison, name)}
            for name in every
        ]
        report.table(rows, "The estimators and their fitted thresholds or inputs.")

    report.heading("Which inputs tell")
    _add_effects(report, comparison, method)
    report.plot(_ranking_plot(ranking), "Each input's share of a Gini tree's gain.")
    report.table(
        [{"Inputs": names, "Accuracy": accuracy} for names, accuracy in by_inputs.items()],
        "The paper's network on few inputs. They were ranked on all the hours, so these scores can "
        "be a little "
        "higher than that of network-calibrated above, which ranks them inside each fold.",
    )

    tested = {}
    for season in tests:
        site_rule = threshold_estimator(comparison.fitted[CALIBRATED_RULE].settings["rh_pct"])
        tested[season.name] = {
            RULE: score_on(season, threshold_estimator(RULE_RH_PCT[options.place])),
            CALIBRATED_RULE: score_on(season, site_rule),
            out.name: file_scores["test"][season.name],
        }
        report.heading(f"Test on {season.name}")
        report.text("The written file, run by the node's own code. These hours took no part in any choice.")
        report.table(_score_rows(tested[season.name]), f"Scores on {season.name}.")
    figures = {
        "method": method,
        "hours": len(examples),
        "cross_validation": comparison.scores,
        "fitted": fitted,
        "input_ranking": ranking,
        "accuracy_by_inputs": by_inputs,
        "test": tested,
    }
    return report.write(out, figures)


def _add_effects(report: Report, comparison: Comparison, method: str) -> None:
    fitted = comparison.fitted[method]

    def called_wet_pct(inputs: Mapping[str, Any]) -> Any:
        hours = np.zeros(len(inputs[fitted.inputs[0]]), np.int64)
        return 100.0 * (fitted.margins(Examples(dict(inputs), hours > 0, hours)) >= 0)

    labels = {name: f"{name} ({INPUTS[name].unit})".removesuffix(" ()") for name in fitted.inputs}
    add_effects(
        report,
        effects(called_wet_pct, comparison.examples.inputs, labels),
        "Hours called wet (%)",
        f"of {method}",
    )


def _told(comparison: Comparison, name: str) -> str:
    fitted = comparison.fitted[name]
    return ", ".join([f"{key} {value:g}" for key, value in fitted.settings.items()] or fitted.inputs)


def _score_rows(scores: Mapping[str, Scores]) -> list[dict[str, object]]:
    return [{"Estimator": name, **{_HEADINGS[key]: row[key] for key in row}} for name, row in scores.items()]


def _accuracy_by_inputs(examples: Examples, best: list[str], seed: int) -> dict[str, float]:
    accuracies = {}
    with threadpool_limits(1):
        for names in [*([name] for name in best), best[:2], best]:
            margins = cross_validate(examples, partial(networks.paper_network, names=names, seed=seed))
            accuracies[", ".join(names)] = float(np.mean((margins >= 0) == examples.wet))
    return accuracies


def _scatter_plots(comparison: Comparison) -> Figure:
    examples = comparison.examples
    figure = Figure(figsize=(9, 9), layout="constrained")
    grid = figure.subplots(-(-len(comparison.margins) // 3), 3, sharex=True, sharey=True, squeeze=False)
    measured_h = daily_hours(examples.wet, examples.day)
    for axes, (name, margins) in zip(grid.flat, comparison.margins.items(), strict=False):
        axes.plot([0, 24], [0, 24], color="0.6", linewidth=1)
        axes.scatter(measured_h, daily_hours(margins >= 0, examples.day), s=16, alpha=0.3, linewidths=0)
        axes.set(
            title=f"{name}: {comparison.scores[name]['mae_h']:.2f} h",
            xticks=range(0, 25, 6),
            yticks=range(0, 25, 6),
        )
    figure.supxlabel("Measured wet hours")
    figure.supylabel("Estimated wet hours")
    return figure


def _ranking_plot(ranking: Mapping[str, float]) -> Figure:
    figure = Figure(figsize=(7, 3))
    axes = figure.subplots()
    axes.barh(list(ranking), list(ranking.values()))
    axes.invert_yaxis()
    return figure
