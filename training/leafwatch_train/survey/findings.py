"""A survey's results and methods, in words."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from leafwatch.inference.prediction.wording import plain_words, with_unit
from leafwatch_train.learning.learners import BEST, BLEND, candidates, methods
from leafwatch_train.learning.search import Fold, out_of_fold
from leafwatch_train.report import PValue, effects
from leafwatch_train.survey.scores import auc, error_rate
from leafwatch_train.survey.selection import BLENDED, INNER_FOLDS
from leafwatch_train.survey.sites import Outcome, Survey
from leafwatch_train.survey.validation import Validation

_NEARLY_ALL = 0.85  # of the model's AUC above 0.5
_NOTABLE_AUC = 0.02


@dataclass(frozen=True)
class LeadingInput:
    """The input that most folds rank first. The scores are of a logistic regression on each fold's first."""

    name: str
    share_of_folds: float
    auc: float
    accuracy: float


def leading_input(validation: Validation) -> LeadingInput:
    sites, firsts, repeats = validation.sites, Counter[str](), []
    logistic = [each for each in candidates("survey", "logistic-regression") if each.settings["c"] == 1]
    for repeat in validation.repeats:
        names = [fold.choice.inputs[0] for fold in repeat]
        folds = [
            Fold.encode({name: sites.columns[name]}, sites.y, ~fold.test, fold.test)
            for name, fold in zip(names, repeat, strict=True)
        ]
        repeats.append(out_of_fold(logistic, folds, validation.plan.seed)[0])
        firsts.update(names)
    [(name, count)] = firsts.most_common(1)
    alone = np.array(repeats)
    return LeadingInput(
        name, count / firsts.total(), auc(sites.y, alone) or 0.5, 1 - error_rate(sites.y, alone)
    )


def subject(survey: Survey, outcome: Outcome) -> str:
    """Such as "Incidence above 30 %"."""
    if outcome.above is None:
        return plain_words(outcome.title)
    return f"{plain_words(survey.target)} above {with_unit(f'{outcome.above:g}', survey.unit)}"


def verdict(title: str, validation: Validation) -> str:
    scores = validation.nested_scores[validation.plan.method]
    p = "" if validation.p_value is None else f"; permutation {PValue(validation.p_value).in_words}"
    figures = (
        "nested AUC {:.2f}, 95 % interval {:.2f} to {:.2f}".format(scores["auc"], *scores["auc_interval"]) + p
    )
    if not validation.beats_baseline:
        return (
            f"{title}: these inputs do not tell which sites have it. The model does not beat its baseline, "
            f"guessing ({figures}), and a node raises no alerts from it."
        )
    unseen = "sites" if validation.sites.groups is None else "groups of sites"
    return (
        f"{title}: the model beats its baseline, guessing. Among {unseen} that it had not seen, it found "
        f"{100 * scores['sensitivity']:.0f} % of the diseased and cleared "
        f"{100 * scores['specificity']:.0f} % "
        f"of the others ({figures})."
    )


def what_decides(validation: Validation, leading: LeadingInput) -> str:
    whole = validation.nested_scores[validation.plan.method]
    if leading.share_of_folds >= 0.8 and leading.auc - 0.5 >= _NEARLY_ALL * (whole["auc"] - 0.5):
        return (
            f"One input decides nearly everything: {plain_words(leading.name)}. Alone it gets "
            f"{100 * leading.accuracy:.0f} % of the sites right (AUC {leading.auc:.2f}), and the whole model "
            f"{100 * whole['accuracy']:.0f} % (AUC {whole['auc']:.2f})."
        )
    return f"Its inputs, the most telling first: {', '.join(map(plain_words, validation.choice.inputs))}."


def two_scores(validation: Validation) -> list[str]:
    """Where another figure of the report could be quoted in place of the model's own."""
    method, nested, said = validation.plan.method, validation.nested_scores, []
    own, held = nested[method]["auc"], validation.hold_out_scores[method]["auc"]
    if held is not None and abs(held - own) >= _NOTABLE_AUC:
        said.append(
            f"The model has two scores: an AUC of {own:.2f} over all sites in nested validation, and "
            f"{held:.2f} on "
            f"one hold-out of {validation.hold_out.test.sum()}. Report the first; the second depends "
            "on the draw."
        )
    best = max(methods("survey"), key=lambda name: nested[name]["auc"])
    if nested[best]["auc"] - own >= _NOTABLE_AUC:
        said.append(
            f"{best} alone scores {nested[best]['auc']:.2f}, but picking it after seeing that flatters it."
        )
    return said


def methods_paragraph(survey: Survey, validation: Validation) -> str:
    plan, is_grouped = validation.plan, validation.sites.groups is not None
    kept = {BLEND: f"the best {BLENDED} were averaged", BEST: "the best was kept"}.get(
        plan.method, f"{plan.method} was kept"
    )
    shuffled = (
        f"Whether the inputs tell anything about the labels was tested with {plan.permutations} permutations "
        f"of the labels{', in which those of a group moved together' * is_grouped} (Ojala and Garriga 2010). "
        f"The statistic was the best AUC in {INNER_FOLDS} folds of three untuned learners: a logistic "
        "regression, a random forest, and a second forest on the inputs that the first ranked highest, as "
        "many as the square root of their number. Ranking and fitting were repeated in every fold of every "
        "permutation. "
    )
    return (
        f"Following Kottaridi et al. 2023, {len(survey.observed)} sites with {len(survey.columns)} "
        "candidate inputs were "
        f"classified by {'; and by '.join(subject(survey, each).lower() for each in survey.outcomes)}. "
        "Missing numbers were replaced by the median, numbers were standardized, and categories "
        "were one-hot coded. "
        "Inputs were selected by recursive elimination with a random forest. The learners "
        f"({', '.join(methods('survey'))}) "
        f"were tuned by {'Brier score' if plan.tune_by == 'brier' else 'accuracy'} in {INNER_FOLDS} "
        f"inner folds, and {kept}. "
        "Performance was estimated by nested cross-validation (Varma and Simon 2006), in "
        f"{len(validation.repeats)} × "
        f"{len(validation.repeats[0])} stratified folds{' that kept each group whole' * is_grouped}, "
        "with coding, "
        "selection and tuning repeated inside every fold. A probability of 0.5 or more counted as "
        "diseased. The 95 % "
        f"intervals are bootstrap intervals over {'groups' if is_grouped else 'sites'} for the AUC, "
        "and Wilson "
        f"intervals for proportions. {shuffled if plan.permutations else ''}Single inputs were screened by "
        f"Mann-Whitney and chi-square tests, with the Benjamini-Hochberg adjustment. {effects.METHOD}"
    )
