"""The page and the figures beside a wetness model."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from leafwatch.agronomy.wetness import WetnessJudge, rule_estimator, threshold_estimator
from leafwatch_train.report import Report
from leafwatch_train.wetness import networks
from leafwatch_train.wetness.compare import (
    FEW_WET_HOURS,
    FOLDS,
    GAIN_OVER_RULE,
    LEAST_GAIN_H,
    LEAST_SENSITIVITY,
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
) -> list[str]:
    """Returns the warnings at its top."""
    examples, method = comparison.examples, options.method or comparison.winner
    every = methods(options.place, options.seed)
    report = Report(f"Leaf wetness model {out.stem}", _warnings(comparison, options, seasons))
    report.text(
        f"The file holds {method} ({every[method].about}), fitted to {len(examples):,} hours, "
        f"{examples.wet.mean():.0%} of them wet, from {', '.join(season.name for season in seasons)}."
    )
    report.heading("Every estimator")
    report.text(
        f"Each of {FOLDS} blocks of whole days is estimated from the others. From the top down, an estimator "
        f"displaces a simpler one if its daily error is lower by {LEAST_GAIN_H} h and by one standard error, "
        f"and {GAIN_OVER_RULE:.0%} below the published rule's. "
        f"Any but an RH rule must also find half the wet hours. That picks {comparison.winner}."
    )
    report.table(_score_rows(comparison.scores))
    report.plot(
        _scatter_plots(comparison), "Wet hours a day, on days left out of fitting. The line is agreement."
    )
    fitted = {name: {"inputs": each.inputs, **each.settings} for name, each in comparison.fitted.items()}
    report.table(
        [
            {"Estimator": name, "What it is": every[name].about, "Fitted": _told(comparison, name)}
            for name in every
        ]
    )

    ranking = networks.rank_inputs(examples, options.seed)
    by_inputs = _accuracy_by_inputs(examples, list(ranking)[: networks.RANKED_INPUTS], options.seed)
    report.heading("Which inputs tell")
    report.plot(_ranking_plot(ranking), "Each input's share of a Gini tree's gain.")
    report.text("The paper's network on the same blocks. These inputs were ranked on all the hours.")
    report.table([{"Inputs": names, "Accuracy": accuracy} for names, accuracy in by_inputs.items()])

    tested = {}
    for season in tests:
        site_rule = threshold_estimator(comparison.fitted[CALIBRATED_RULE].settings["rh_pct"])
        tested[season.name] = {
            RULE: score_on(season, rule_estimator(options.place)),
            CALIBRATED_RULE: score_on(season, site_rule),
            out.name: file_scores["test"][season.name],
        }
        report.heading(f"Test on {season.name}")
        report.text("The written file, run by the node's own code. These hours took no part in any choice.")
        report.table(_score_rows(tested[season.name]))
    figures = {
        "method": method,
        "hours": len(examples),
        "cross_validation": comparison.scores,
        "fitted": fitted,
        "input_ranking": ranking,
        "accuracy_by_inputs": by_inputs,
        "test": tested,
    }
    report.write(out, figures)
    return report.warnings


def _warnings(comparison: Comparison, options: Options, seasons: Sequence[Season]) -> list[str]:
    warnings = []
    method = options.method or comparison.winner
    scores, rule = comparison.scores[method], comparison.scores[RULE]
    if comparison.winner == RULE:
        warnings.append("No estimator clearly beats the published humidity rule on these hours.")
    if (scores["mae_h"] or 0) > (rule["mae_h"] or 0):
        warnings.append(f"{method} does worse here than the published humidity rule; leave --method out.")
    if (scores["sensitivity"] or 0) < LEAST_SENSITIVITY:
        warnings.append(
            f"{method} finds only {scores['sensitivity']:.0%} of the wet hours, and may miss infections."
        )
    if comparison.examples.wet.sum() < FEW_WET_HOURS:
        warnings.append(
            f"Only {comparison.examples.wet.sum()} hours are wet, too few for more than an RH threshold."
        )
    if comparison.stuck_hours:
        warnings.append(f"Left out {comparison.stuck_hours} hours in which the wetness sensor was stuck.")
    for season in seasons:
        judged = WetnessJudge(options.place, rule_estimator(options.place)).judge(season.hours)
        if faults := ", ".join(dict.fromkeys(doubt.fault for _, doubt in judged if doubt)):
            first = next(hour.start for hour, doubt in judged if doubt)
            warnings.append(
                f"In {season.name} a node would have doubted its sensors from {first:%Y-%m-%d} "
                f"({faults}). A model learns such a fault as if it were the weather."
            )
    return warnings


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
