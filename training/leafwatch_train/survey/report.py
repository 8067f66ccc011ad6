"""The survey's report, and the same figures as JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from leafwatch.inference.prediction.tensors import Columns
from leafwatch.inference.prediction.wording import label_of
from leafwatch_train.learning.search import Trained
from leafwatch_train.report import Estimate, PValue, Report
from leafwatch_train.report.effects import add_effects, effects
from leafwatch_train.survey import findings, plots
from leafwatch_train.survey.scores import Scores
from leafwatch_train.survey.screening import Screened, screen
from leafwatch_train.survey.sites import Outcome, Survey
from leafwatch_train.survey.validation import SIGNIFICANCE, Validation

_LOSS_NAMES = {"brier": "Brier score (lower is better)", "accuracy": "error rate"}
_MOST_PLOTTED = 12


def describe(
    survey: Survey, validations: Sequence[Validation], models: Sequence[Trained]
) -> tuple[Report, dict[str, Any]]:
    report, outcomes = Report(f"Survey model for {survey.target}"), []
    labels = {each.name: f"{label_of(each)} ({each.unit})".removesuffix(" ()") for each in survey.inputs}
    for outcome, validation, model in zip(survey.outcomes, validations, models, strict=True):
        title, leading = findings.subject(survey, outcome), findings.leading_input(validation)
        report.answer.append(findings.verdict(title, validation))
        if validation.beats_baseline:
            report.answer += [findings.what_decides(validation, leading), *findings.two_scores(validation)]
        else:
            report.warnings.append(report.answer[-1])
        figures = summary(outcome, validation) | {"leading_input": asdict(leading)}
        _describe_scores(report, title, figures, validation)
        report.heading(f"{title}: what matters")
        chosen = {name: labels[name] for name in validation.choice.inputs}
        found = effects(model.predict, validation.sites.columns, chosen)
        add_effects(report, found, "Probability", f"on {title.lower()}")
        outcomes.append(figures | _describe_inputs(report, outcome, validation))
    report.warnings += notes(survey)
    report.methods(findings.methods_paragraph(survey, validations[0]))

    columns = validations[0].sites.columns
    report.heading("The survey")
    report.text(f"{len(survey.observed)} sites and {len(columns)} possible inputs.")
    if thresholds := [each.above for each in survey.outcomes if each.above is not None]:
        report.plot(
            plots.histogram(survey.observed, survey.target, thresholds), "The target and its thresholds."
        )
    if len(numbers := {name: values for name, values in columns.items() if values.dtype != object}) > 1:
        report.plot(plots.heat_map(numbers), "Rank correlations between the numeric inputs.")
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


def _describe_scores(report: Report, title: str, figures: Mapping[str, Any], validation: Validation) -> None:
    plan, y = validation.plan, validation.sites.y
    report.heading(f"{title}: is the model any good?")
    report.text(
        f"This is true of {figures['positives']} of {len(y)} sites, so always giving the commoner answer has "
        f"accuracy {max(y.mean(), 1 - y.mean()):.2f} and AUC 0.5. The file holds {figures['model']}, "
        "fitted to every site."
    )
    nested = _score_rows(validation.nested_scores)
    report.table(
        [row for row in nested if row["method"] == plan.method],
        "The model in nested validation, with 95 % intervals.",
    )
    report.plot(plots.roc(validation), "ROC curves.")
    with report.folded("Every learner, the hold-out and the permutation test"):
        report.table(
            nested,
            'Every learner in nested validation. In each fold "best" picks one, and "blend" three '
            "to average.",
        )
        report.table(
            [row | _confusion(validation, row["method"]) for row in _score_rows(validation.hold_out_scores)],
            f"One hold-out of {validation.hold_out.test.sum()} sites. Trust nested validation more.",
        )
        if test := validation.permutation:
            caption = (
                f"Three untuned learners on the true labels, and on {plan.permutations} shuffles of them: "
                f"{PValue(test.p_value).in_words}. This tests the inputs; the model's own AUC is above."
            )
            report.plot(plots.permutations(test), caption)


def _describe_inputs(report: Report, outcome: Outcome, validation: Validation) -> dict[str, Any]:
    choice, loss_name = validation.choice, _LOSS_NAMES[validation.plan.tune_by]
    rates = {name: validation.selection_rate(name) for name in validation.sites.columns}
    report.table(
        [{"selected input": name, "share of folds that select it": rates[name]} for name in choice.inputs],
        "The selected inputs, the most telling first.",
    )
    with report.folded("Selection and tuning"):
        report.plot(plots.elimination(validation, loss_name), "Recursive elimination by random forest.")
        tuned = [{"tuned": str(each), loss_name: choice.losses[name]} for name, each in choice.tuned.items()]
        report.table(tuned, "Each learner's best settings.")
    screened = screen(validation.sites.columns, outcome.y)
    with report.folded("Each input alone"):
        _describe_screening(report, screened, validation.sites.columns, outcome, choice.inputs)
    return {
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
    report.table(
        [
            {"input": each.name, "test": each.test, "statistic": each.statistic, "p": PValue(each.p)}
            | {"p adjusted for many tests": PValue(adjusted)}
            | {row["class"]: _quartiles(*row["quartiles"]) for row in each.detail if "class" in row}
            for each, adjusted in screened
        ],
        "Screening, with the median (quartiles) by class. These tests take no account of groups.",
    )
    shown = [each for each, _ in screened if each.p <= SIGNIFICANCE or each.name in selected][:_MOST_PLOTTED]
    if shown:
        report.plot(plots.by_class(shown, columns, outcome.y), "The inputs that differ or were selected.")
    counts = [{"input": each.name} | row for each in shown for row in each.detail if "category" in row]
    if counts:
        report.table(
            counts, "Sites by category. An adjusted residual above 2 marks more disease than expected."
        )


def _quartiles(_least: float, lower: float, median: float, upper: float, _most: float) -> Estimate:
    return Estimate(median, lower, upper, ".4g")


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


def _with_interval(scores: Scores, name: str) -> Estimate | None:
    return None if scores[name] is None else Estimate(scores[name], *scores[f"{name}_interval"])
