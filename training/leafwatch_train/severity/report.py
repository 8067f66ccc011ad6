"""The severity report, and the same figures as JSON."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from leafwatch.inference.prediction.weeks import describe_weeks
from leafwatch_train.learning.learners import BEST, methods
from leafwatch_train.report import Report
from leafwatch_train.severity import plots
from leafwatch_train.severity.scores import Scores, coverage, score_folds
from leafwatch_train.severity.validation import Validation, Verdict

_TITLES = {"rows": "weeks", "r": "r", "r2": "r²", "mae": "MAE", "pct_mae": "%MAE"}


def in_words(verdict: Verdict) -> str:
    figures = verdict.figures
    errors = f"MAE {figures['mae']:.3g} against {figures['baseline_mae']:.3g}"
    subject, baseline = f"The forecast {verdict.head.title}", f'its baseline, "{figures["baseline"]}"'
    if verdict.head.beats_baseline:
        return f"{subject} beats {baseline}: {errors}."
    luck = (
        f", a gain that may be luck (p = {figures['p']:.2f})"
        if figures["mae"] < figures["baseline_mae"]
        else ""
    )
    return f"{subject} does not beat {baseline}: {errors}{luck}. A node raises no alerts from it."


def headline(validation: Validation, across: str = "year") -> Scores:
    y, (forecasts, low, high) = validation.records.y, validation.as_shipped(across)
    figures = score_folds(y, forecasts, validation.labels[across])
    for label, fold in figures["folds"].items():
        rows = validation.labels[across] == label
        fold["coverage"] = coverage(y[rows], low[rows], high[rows])
    figures["pooled"]["coverage"] = coverage(y, low, high)
    return figures


def describe(validation: Validation) -> tuple[Report, dict[str, Any]]:
    records, verdicts = validation.records, validation.verdicts
    report = Report(f"Severity forecast for {records.target}")
    report.warnings += [in_words(each) for each in verdicts if not each.head.beats_baseline] + records.notes
    report.heading("Is it any good?")
    for each in verdicts:
        if each.head.beats_baseline:
            report.text(in_words(each))
    report.text(
        "The file answers with the first of these that has its inputs, preferring one that beats "
        "its baseline. "
        "Each was tested on years that neither its fitting nor its tuning saw. To beat the best baseline, "
        "it must have the smaller error year after year (one-sided paired t-test, p ≤ 0.05)."
    )
    report.table(
        [
            {"forecast": each.head.title, "model": each.figures["model"]}
            | _cells(each.figures)
            | {
                "baseline": each.figures["baseline"],
                "its MAE": each.figures["baseline_mae"],
                "p": each.figures["p"],
            }
            for each in verdicts
        ]
    )
    figures = {"rows": len(records.y), "heads": {each.head.name: each.figures for each in verdicts}}
    figures |= {f"cross_{across}": _leaving_out(report, validation, across) for across in validation.labels}
    figures["drop_one"] = _ranking(report, validation)
    _data(report, validation)
    return report, figures


def _leaving_out(report: Report, validation: Validation, across: str) -> dict[str, Any]:
    y, labels, learners = validation.records.y, validation.labels[across], methods("severity")
    published = validation.contests[-1].designs[0]
    baselines = validation.baselines(across, validation.contests[0].scouted)
    figures: dict[str, Any] = {
        "model": headline(validation, across),
        "baselines": {name: score_folds(y, each, labels) for name, each in baselines.items()},
        "designs": {
            design.title: {
                method: score_folds(y, validation.forecasts([design], method, across), labels)
                for method in (*learners, BEST)
            }
            for design in validation.designs
        },
    }
    report.heading(f"Leaving out one {across} at a time")
    report.text(
        "Figures are pooled over all weeks; mean r is the mean over folds, signs kept. "
        '%MAE is 100 · MAE / mean observed. "best" picks the learner inside each fold.'
    )
    entries = [("the model as a whole", validation.plan.method, figures["model"])]
    entries += [(f"baseline: {name}", "", each) for name, each in figures["baselines"].items()]
    entries += [
        (title, *each) for title, by_method in figures["designs"].items() for each in by_method.items()
    ]
    report.table(
        [
            {"inputs": title, "method": method} | _cells(each["pooled"]) | {"mean r": each["mean"]["r"]}
            for title, method, each in entries
        ]
    )
    shipped = validation.as_shipped(across)
    shown = {method: validation.forecasts([published], method, across) for method in learners}
    shown |= {name: baselines[name] for name in ["calendar"] if name in baselines} | {"the model": shipped[0]}
    report.plot(
        plots.observed_against_predicted(y, shown),
        "The learners on last week's weather alone, and the model.",
    )
    report.text(f"The model, by the {across} that was left out:")
    report.table([{across: label} | _cells(fold) for label, fold in _with_totals(figures["model"]).items()])
    report.text(f"The learners on last week's weather alone, by the {across} that was left out:")
    folds = {method: _with_totals(figures["designs"][published.title][method]) for method in learners}
    report.table(
        [
            {across: label}
            | {
                f"{method} {_TITLES[key]}": folds[method][label][key]
                for method in folds
                for key in ("r", "r2", "pct_mae")
            }
            for label in folds[learners[0]]
        ]
    )
    if across == "year":
        records = validation.records
        names = np.char.strip(np.char.add(np.char.add(records.years, " "), records.locations))
        order = validation.seen.get("week", np.arange(len(y), dtype=float))
        caption = "Observed (dots), and the forecast with its 90 % interval, by week of the season."
        report.plot(plots.seasons(y, shipped, names, order), caption)
    return figures


def _ranking(report: Report, validation: Validation) -> dict[str, list[Scores]]:
    report.heading("Which inputs matter?")
    report.text(
        "Each input is dropped in turn, with years left out in five blocks. The most needed comes first."
    )
    published = validation.winner(validation.contests[-1].designs[:1], validation.plan.method)
    chosen = {each.design.title: each for each in (published, validation.verdicts[0].tuned) if each}
    rankings = {title: validation.drop_one(tuned) for title, tuned in chosen.items()}
    for title, ranking in rankings.items():
        report.text(f"{chosen[title].candidate}, on {title}:")
        report.table([{"without": row["without"]} | _cells(row) for row in ranking])
    return rankings


def _data(report: Report, validation: Validation) -> None:
    records, forecasting = validation.records, validation.records.forecasting
    timing = forecasting.layout.date or forecasting.layout.week
    season = f'Going by "{timing}", it forecasts in weeks {describe_weeks(forecasting.season)} of the year. '
    report.heading("The data")
    report.text(
        f"{len(records.y)} scored weeks in {len(set(records.years))} years. {season if timing else ''}"
        f"Forecasts stay between 0 and {forecasting.ceiling:g}; "
        f"a node calls {forecasting.high_from:.3g} high risk."
    )
    report.table(
        [
            {
                "column": each.column,
                "read as": each.label,
                "unit": each.unit,
                "least": each.low,
                "most": each.high,
            }
            for each in records.inputs
            if each.weeks_before <= 1
        ]
    )


def _with_totals(figures: Scores) -> dict[str, Scores]:
    return {**figures["folds"], "mean": figures["mean"], "pooled": figures["pooled"]}


def _cells(figures: Mapping[str, Any]) -> dict[str, Any]:
    titles = _TITLES | {"coverage": "in the 90 % interval"}
    return {title: figures[key] for key, title in titles.items() if key in figures}
