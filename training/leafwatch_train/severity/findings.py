"""A severity model's results and methods, in words."""

from collections.abc import Mapping, Sequence

from leafwatch.inference.prediction.tensors import by_preference
from leafwatch.inference.prediction.wording import with_unit
from leafwatch_train.learning.learners import BEST, methods
from leafwatch_train.report import PValue, effects
from leafwatch_train.severity.nesting import BLOCKS
from leafwatch_train.severity.scores import Scores, score
from leafwatch_train.severity.validation import Validation, Verdict

_BASELINES = {
    "mean": "always saying the mean",
    "median": "always saying the median",
    "calendar": "going by the calendar alone",
    "no change": "expecting no change",
}
_NOTABLE = 0.05  # of the mean absolute error


def preferred(validation: Validation) -> Verdict:
    """The prediction that answers when it has all its inputs."""
    first = by_preference([each.head for each in validation.verdicts])[0]
    return next(each for each in validation.verdicts if each.head == first)


def overall(validation: Validation, pooled: Scores) -> str:
    records = validation.records
    if not any(each.head.beats_baseline for each in validation.verdicts):
        return "These records give no forecast that is clearly better than a simple guess."
    error, mean = (with_unit(f"{each:.1f}", records.unit) for each in (pooled["mae"], records.y.mean()))
    return (
        f"In years that it had not seen, the model missed the severity by {error} on average, where "
        "the mean severity "
        f"was {mean}. Its 90 % interval held the true value in {100 * pooled['coverage']:.0f} % of "
        f"{pooled['rows']} weeks."
    )


def verdict(judged: Verdict) -> str:
    figures = judged.figures
    errors = f"its mean error is {figures['mae']:.1f} against {figures['baseline_mae']:.1f}"
    subject, baseline = (
        f"The forecast {judged.head.title}",
        f"its baseline, {_BASELINES[figures['baseline']]}",
    )
    if judged.head.beats_baseline:
        return f"{subject} beats {baseline}: {errors}."
    luck = f", a gain that may be luck ({PValue(figures['p']).in_words})" * (
        figures["mae"] < figures["baseline_mae"]
    )
    return f"{subject} does not beat {baseline}: {errors}{luck}. A node raises no alerts from it."


def what_decides(ranking: Sequence[Scores], labels: Mapping[str, str]) -> list[str]:
    """`ranking` starts with the score of all inputs together, and goes on with those of dropping one."""
    whole, *dropped = ranking
    rises = sorted(
        ((row["mae"] - whole["mae"], row["without"]) for row in dropped if row["mae"] is not None),
        reverse=True,
    )
    if len(rises) < 2 or rises[0][0] < whole["mae"] / 2 or rises[1][0] > rises[0][0] / 3:
        return []
    return [
        f"One input decides most: {labels[rises[0][1]].lower()}. Without it the mean error grows by "
        f"{rises[0][0]:.1f}, "
        f"and without any other by {max(rises[1][0], 0):.1f} at most."
    ]


def two_scores(validation: Validation, judged: Verdict) -> list[str]:
    """The comparison has a row for the very learner and inputs that the file holds, and it may differ."""
    method, figures = judged.tuned.candidate.method, judged.figures
    fixed = score(validation.records.y, validation.predictions([judged.tuned.design], method, "year"))["mae"]
    nested, baseline = figures["mae"], figures["baseline_mae"]
    straddles = fixed is not None and (fixed < baseline) != (nested < baseline)
    if fixed is None or not (straddles or abs(fixed - nested) > _NOTABLE * nested):
        return []
    return [
        f"The forecast {judged.head.title} has two scores{', either side of its baseline' * straddles}: "
        f"a mean error of {nested:.1f} when learner and inputs are chosen afresh without the tested "
        f"year, and {fixed:.1f} "
        f"for {method} on {judged.tuned.design.title}, which was chosen with all years in view. "
        "Report the first."
    ]


def methods_paragraph(validation: Validation) -> str:
    records, plan = validation.records, validation.plan
    weather = ", ".join(dict.fromkeys(each.column for each in records.inputs if each.role == "weather"))
    chosen = (
        "learner, settings and inputs" if plan.method == BEST else f"settings and inputs of {plan.method}"
    )
    places = ", and likewise one location" * ("location" in validation.labels)
    return (
        f"Following Kaundal et al. 2006, severity ({records.target}) in {len(records.y)} weeks of "
        f"{len(set(records.years))} years was forecast from earlier weekly weather ({weather}). The "
        "candidate sets of "
        f"inputs were: {'; '.join(design.title for design in validation.designs)}. All but the first "
        "of those without "
        "scouting were fitted to the square root of severity. "
        f"The learners were {', '.join(methods('severity'))}: multiple regression, a "
        "back-propagation network of six "
        "tanh units, a generalized regression network, and support vector regression with a Gaussian kernel. "
        f"Validation left out one year at a time{places}. The {chosen} were chosen by mean absolute "
        "error (MAE) on up to "
        f"{BLOCKS - 1} blocks of other years, so that the validation is nested (Varma and Simon "
        "2006). Each forecast was "
        "compared with the best of its baselines (the mean, the median, the week of the year alone, "
        "and no change since "
        "the last scouting, where these apply) by a one-sided paired t-test on the yearly MAE. The "
        "90 % intervals are "
        "conformal intervals (Lei et al. 2018) on the square-root scale, from the errors in years left out. "
        f"Inputs were ranked by dropping one at a time. {effects.METHOD}"
    )
