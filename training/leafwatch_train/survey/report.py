"""The survey's report, and the same figures as JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from leafwatch.inference.prediction.tensors import Columns
from leafwatch_train.report import Report
from leafwatch_train.survey import plots
from leafwatch_train.survey.scores import Scores
from leafwatch_train.survey.screening import Screened, screen
from leafwatch_train.survey.sites import Outcome, Survey
from leafwatch_train.survey.validation import SIGNIFICANCE, Validation

_LOSS_NAMES = {"brier": "Brier score (lower is better)", "accuracy": "error rate"}
_MOST_PLOTTED = 12


def verdict(outcome: Outcome, validation: Validation) -> str:
    scores = validation.nested_scores[validation.plan.method]
    p = "" if validation.p_value is None else f", permutation p {validation.p_value:.3g}"
    figures = f"nested AUC {_with_interval(scores, 'auc')}{p}"
    if validation.beats_baseline:
        return f"{outcome.title}: {figures}. The model beats its baseline, chance."
    return (
        f"{outcome.title}: the model does not beat its baseline, chance ({figures}). "
        "A node raises no alerts from it."
    )


def describe(survey: Survey, validations: Sequence[Validation]) -> tuple[Report, dict[str, Any]]:
    report = Report(f"Survey model for {survey.target}")
    results = list(zip(survey.outcomes, validations, strict=True))
    for outcome, validation in results:
        if validation.beats_baseline:
            report.text(verdict(outcome, validation))
        else:
            report.warnings.append(verdict(outcome, validation))
    report.warnings += notes(survey)

    columns = validations[0].sites.columns
    report.heading("The survey")
    report.text(f"{len(survey.observed)} sites and {len(columns)} possible inputs.")
    if thresholds := [each.above for each in survey.outcomes if each.above is not None]:
        report.plot(
            plots.histogram(survey.observed, survey.target, thresholds), "The target and its thresholds."
        )
    if len(numbers := {name: values for name, values in columns.items() if values.dtype != object}) > 1:
        report.plot(plots.heat_map(numbers), "Rank correlations between the numeric inputs.")
    outcomes = [_describe_outcome(report, outcome, validation) for outcome, validation in results]
    return report, {"rows": len(survey.observed), "left_out": survey.left_out, "outcomes": outcomes}


def notes(survey: Survey) -> list[str]:
    said = [f'Left out "{name}": it {reason}.' for name, reason in survey.left_out.items()]
    if survey.rows_without_target:
        said.append(f'Left out {survey.rows_without_target} rows that have no "{survey.target}".')
    return said


def summary(outcome: Outcome, validation: Validation) -> dict[str, Any]:
    method = validation.plan.method
    return {
        "title": outcome.title,
        "above": outcome.above,
        "positives": int(outcome.y.sum()),
        "beats_baseline": validation.beats_baseline,
        "model": " + ".join(
            f"({validation.choice.tuned[name]})" for name in validation.choice.members(method)
        ),
        "inputs": validation.choice.inputs,
        "nested": validation.nested_scores[method],
        "hold_out": validation.hold_out_scores[method],
        "permutation_p": validation.p_value,
    }


def _describe_outcome(report: Report, outcome: Outcome, validation: Validation) -> dict[str, Any]:
    plan, choice, figures = validation.plan, validation.choice, summary(outcome, validation)
    loss_name = _LOSS_NAMES[plan.tune_by]
    whole = "" if validation.sites.groups is None else ", each group kept whole"
    report.heading(f"{outcome.title}: is it any good?")
    report.text(
        f"True of {figures['positives']} of {len(outcome.y)} sites, so always giving the commoner answer has "
        f"accuracy {max(outcome.y.mean(), 1 - outcome.y.mean()):.2f} and AUC 0.5. "
        f"The file holds {figures['model']}, fitted to every site. "
        f"Nested validation, {len(validation.repeats)} × {len(validation.repeats[0])} folds{whole}, "
        'selects inputs and tunes inside each fold. There too, "best" picks one learner and "blend" '
        "picks three to average. Brackets hold 95 % intervals."
    )
    report.table(_score_rows(validation.nested_scores))
    report.text(f"One hold-out of {validation.hold_out.test.sum()} sites{whole}. Trust the table above more.")
    report.table(
        [row | _confusion(validation, row["method"]) for row in _score_rows(validation.hold_out_scores)]
    )
    report.plot(plots.roc(validation), "ROC curves.")
    if validation.p_value is not None:
        caption = (
            f"The whole search on {plan.permutations} shuffles of the labels: p = {validation.p_value:.3g}."
        )
        report.plot(plots.permutations(validation, loss_name), caption)

    report.heading(f"{outcome.title}: inputs and settings")
    rates = {name: validation.selection_rate(name) for name in validation.sites.columns}
    report.table(
        [{"selected input": name, "share of folds that select it": rates[name]} for name in choice.inputs]
    )
    report.plot(plots.elimination(validation, loss_name), "Recursive elimination by random forest.")
    report.table(
        [{"tuned": str(each), loss_name: choice.losses[name]} for name, each in choice.tuned.items()]
    )

    report.heading(f"{outcome.title}: screening")
    screened = screen(validation.sites.columns, outcome.y)
    _describe_screening(report, screened, validation.sites.columns, outcome, choice.inputs)
    return figures | {
        "nested_by_method": validation.nested_scores,
        "hold_out_by_method": validation.hold_out_scores,
        "selection_rates": rates,
        "screening": [asdict(each) | {"adjusted_p": adjusted} for each, adjusted in screened],
    }


def _describe_screening(
    report: Report,
    screened: Sequence[tuple[Screened, float]],
    columns: Columns,
    outcome: Outcome,
    selected: Sequence[str],
) -> None:
    report.text("Each input alone, with median (quartiles) by class. These tests take no account of groups.")
    report.table(
        [
            {"input": each.name, "test": each.test, "statistic": each.statistic, "p": f"{each.p:.2g}"}
            | {"p adjusted for many tests": f"{adjusted:.2g}"}
            | {
                row["class"]: "{2:.4g} ({1:.4g} to {3:.4g})".format(*row["quartiles"])
                for row in each.detail
                if "class" in row
            }
            for each, adjusted in screened
        ]
    )
    shown = [each for each, _ in screened if each.p <= SIGNIFICANCE or each.name in selected][:_MOST_PLOTTED]
    if shown:
        report.plot(plots.by_class(shown, columns, outcome.y), "The inputs that differ or were selected.")
    counts = [{"input": each.name} | row for each in shown for row in each.detail if "category" in row]
    if counts:
        report.text("An adjusted residual above 2 marks a category with more disease than expected.")
        report.table(counts)


def _score_rows(by_method: Mapping[str, Scores]) -> list[dict[str, Any]]:
    names = {"AUC": "auc", "accuracy": "accuracy", "sensitivity": "sensitivity", "specificity": "specificity"}
    return [
        {"method": method}
        | {title: _with_interval(scores, name) for title, name in names.items()}
        | {"Brier": scores["brier"]}
        for method, scores in by_method.items()
    ]


def _confusion(validation: Validation, method: str) -> dict[str, str]:
    test = validation.hold_out.test
    said, truth = validation.hold_out.probabilities[method][test] >= 0.5, validation.sites.y[test] == 1
    cells = (said & truth, said & ~truth, ~said & truth, ~said & ~truth)
    return {"TP/FP/FN/TN": "/".join(str(cell.sum()) for cell in cells)}


def _with_interval(scores: Scores, name: str) -> str | None:
    if scores[name] is None:
        return None
    low, high = scores[f"{name}_interval"]
    return f"{scores[name]:.3f} ({low:.2f} to {high:.2f})"
