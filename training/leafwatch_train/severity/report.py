"""The severity report, and the same figures as JSON."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from leafwatch.inference.prediction.tensors import Columns, Floats, as_model_sees
from leafwatch.inference.prediction.weeks import describe_weeks
from leafwatch.inference.prediction.wording import label_of
from leafwatch_train.learning.learners import BEST, methods
from leafwatch_train.learning.search import take
from leafwatch_train.report import PValue, Report
from leafwatch_train.report.effects import add_effects, effects
from leafwatch_train.severity import findings, plots
from leafwatch_train.severity.designs import SeverityModel
from leafwatch_train.severity.scores import Scores, coverage, score_folds
from leafwatch_train.severity.validation import Validation, Verdict

_TITLES = {"rows": "weeks", "r": "r", "r2": "r²", "mae": "MAE", "pct_mae": "%MAE"}


def headline(validation: Validation, across: str = "year") -> Scores:
    y, (predictions, low, high) = validation.records.y, validation.as_shipped(across)
    figures = score_folds(y, predictions, validation.labels[across])
    for label, fold in figures["folds"].items():
        rows = validation.labels[across] == label
        fold["coverage"] = coverage(y[rows], low[rows], high[rows])
    figures["pooled"]["coverage"] = coverage(y, low, high)
    return figures


def describe(validation: Validation, models: Mapping[str, SeverityModel]) -> tuple[Report, dict[str, Any]]:
    records, verdicts, preferred = validation.records, validation.verdicts, findings.preferred(validation)
    report = Report(f"Severity forecast for {records.target}")
    report.warnings += [
        findings.verdict(each) for each in verdicts if not each.head.beats_baseline
    ] + records.notes
    report.heading("Is it any good?")
    report.table(
        [
            {"forecast": each.head.title}
            | _cells(each.figures)
            | {
                "baseline": each.figures["baseline"],
                "its MAE": each.figures["baseline_mae"],
                "p": PValue(each.figures["p"]),
                "model": each.figures["model"],
            }
            for each in verdicts
        ],
        "Each forecast in years left out. The file answers with the first that has its inputs, "
        "preferring one "
        "that beats its baseline (p ≤ 0.05). MAE is the mean absolute error, and %MAE its share of "
        "the mean observed.",
    )
    figures = {"rows": len(records.y), "heads": {each.head.name: each.figures for each in verdicts}}
    by_label = {across: _leaving_out(report, validation, across) for across in validation.labels}
    figures |= {f"cross_{across}": each for across, each in by_label.items()}
    report.heading("Which inputs matter?")
    _effects(report, validation, preferred, models[preferred.head.name])
    if others := [each for each in verdicts if each is not preferred]:
        with report.folded("Effects in the other forecasts"):
            for each in others:
                _effects(report, validation, each, models[each.head.name])
    figures["drop_one"] = rankings = _ranking(report, validation)
    _data(report, validation)

    report.answer += [
        findings.overall(validation, by_label["year"]["model"]["pooled"]),
        *map(findings.verdict, verdicts),
    ]
    if preferred.head.beats_baseline:
        labels = {each.name: label_of(each) for each in records.inputs}
        report.answer += findings.what_decides(rankings[preferred.tuned.design.title], labels)
    report.answer += [sentence for each in verdicts for sentence in findings.two_scores(validation, each)]
    report.methods(findings.methods_paragraph(validation))
    return report, figures


def _effects(report: Report, validation: Validation, verdict: Verdict, model: SeverityModel) -> None:
    records = validation.records

    def predict(columns: Columns) -> Floats:
        return model.predict(as_model_sees(records.inputs, columns, records.scope.season))

    units = {each.name: records.unit if each.role == "scouting" else each.unit for each in records.inputs}
    used = (each for each in records.inputs if each.name in verdict.head.inputs)
    labels = {each.name: f"{label_of(each)} ({units[each.name]})".removesuffix(" ()") for each in used}
    found = effects(predict, take(records.columns, validation.rows(verdict.tuned.design)), labels)
    add_effects(
        report,
        found,
        f"Forecast severity ({records.unit})".removesuffix(" ()"),
        f"on the forecast {verdict.head.title}",
    )


def _leaving_out(report: Report, validation: Validation, across: str) -> dict[str, Any]:
    y, labels, learners = validation.records.y, validation.labels[across], methods("severity")
    published = validation.contests[-1].designs[0]
    baselines = validation.baselines(across, validation.contests[0].scouted)
    figures: dict[str, Any] = {
        "model": headline(validation, across),
        "baselines": {name: score_folds(y, each, labels) for name, each in baselines.items()},
        "designs": {
            design.title: {
                method: score_folds(y, validation.predictions([design], method, across), labels)
                for method in (*learners, BEST)
            }
            for design in validation.designs
        },
    }
    report.heading(f"Leaving out one {across} at a time")
    entries = [("the model as a whole", validation.plan.method, figures["model"])]
    entries += [(f"baseline: {name}", "", each) for name, each in figures["baselines"].items()]
    report.table(
        _pooled_rows(entries),
        f"The model and its baselines by {across}, pooled over all weeks; mean r is over folds.",
    )
    shipped = validation.as_shipped(across)
    shown = {method: validation.predictions([published], method, across) for method in learners}
    shown |= {name: baselines[name] for name in ["calendar"] if name in baselines} | {"the model": shipped[0]}
    report.plot(
        plots.observed_against_predicted(y, shown),
        "The learners on last week's weather alone, and the model.",
    )
    entries = [
        (title, *each) for title, by_method in figures["designs"].items() for each in by_method.items()
    ]
    with report.folded(f"All {len(entries)} pairs of learner and inputs"):
        report.table(
            _pooled_rows(entries),
            f'Every learner on every set of inputs, by {across}. "best" picks the learner inside each fold. '
            "The best row here is flattered by being picked from so many.",
        )
    folds = {method: _with_totals(figures["designs"][published.title][method]) for method in learners}
    with report.folded(f"Each {across}"):
        report.table(
            [{across: label} | _cells(fold) for label, fold in _with_totals(figures["model"]).items()],
            f"The model, by the {across} that was left out.",
        )
        report.table(
            [
                {across: label}
                | {
                    f"{method} {_TITLES[key]}": folds[method][label][key]
                    for method in folds
                    for key in ("r", "r2", "pct_mae")
                }
                for label in folds[learners[0]]
            ],
            f"The learners on last week's weather alone, by the {across} that was left out.",
        )
    if across == "year":
        records = validation.records
        names = np.char.strip(np.char.add(np.char.add(records.years, " "), records.locations))
        order = validation.seen.get("week", np.arange(len(y), dtype=float))
        caption = "Observed (dots), and the forecast with its 90 % interval, by week of the season."
        report.plot(plots.seasons(y, shipped, names, order), caption)
    return figures


def _pooled_rows(entries: list[tuple[str, str, Scores]]) -> list[dict[str, Any]]:
    return [
        {"inputs": title, "method": method} | _cells(each["pooled"]) | {"mean r": each["mean"]["r"]}
        for title, method, each in entries
    ]


def _ranking(report: Report, validation: Validation) -> dict[str, list[Scores]]:
    published = validation.winner(validation.contests[-1].designs[:1], validation.plan.method)
    chosen = {each.design.title: each for each in (published, findings.preferred(validation).tuned) if each}
    rankings = {title: validation.drop_one(tuned) for title, tuned in chosen.items()}
    for title, ranking in rankings.items():
        report.table(
            [{"without": row["without"]} | _cells(row) for row in ranking],
            f"Dropping one input at a time from {chosen[title].candidate}, on {title}. The most "
            "needed comes first. "
            "Years are left out in the five blocks of tuning, so compare these scores only with each other.",
        )
    return rankings


def _data(report: Report, validation: Validation) -> None:
    records, scope = validation.records, validation.records.scope
    timing = scope.layout.date or scope.layout.week
    season = f'Going by "{timing}", it forecasts in weeks {describe_weeks(scope.season)} of the year. '
    report.heading("The data")
    report.text(
        f"{len(records.y)} scored weeks in {len(set(records.years))} years. {season if timing else ''}"
        f"Forecasts stay between 0 and {scope.ceiling:g}; "
        f"a node calls {scope.high_from:.3g} high risk."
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
        ],
        "How each column was read.",
    )


def _with_totals(figures: Scores) -> dict[str, Scores]:
    return {**figures["folds"], "mean": figures["mean"], "pooled": figures["pooled"]}


def _cells(figures: Mapping[str, Any]) -> dict[str, Any]:
    titles = _TITLES | {"coverage": "in the 90 % interval"}
    return {title: figures[key] for key, title in titles.items() if key in figures}
