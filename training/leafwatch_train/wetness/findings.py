"""A wetness model's results and methods, in words."""

from collections.abc import Mapping, Sequence

from leafwatch.agronomy.wetness import WetnessJudge, rule_estimator
from leafwatch_train.report import effects
from leafwatch_train.wetness.compare import (
    FEW_WET_HOURS,
    FOLDS,
    GAIN_OVER_RULE,
    LEAST_GAIN_H,
    LEAST_SENSITIVITY,
)
from leafwatch_train.wetness.data import Season
from leafwatch_train.wetness.job import Comparison, Options
from leafwatch_train.wetness.methods import RULE, methods
from leafwatch_train.wetness.scores import WHOLE_DAY_HOURS, Scores

_NEARLY_AS_ACCURATE = 0.01


def answer(comparison: Comparison, options: Options, tests: Mapping[str, Scores]) -> list[str]:
    method = options.method or comparison.winner
    own, rule, every = (
        comparison.scores[method],
        comparison.scores[RULE],
        methods(options.place, options.seed),
    )
    against = f", where the published rule ({every[RULE].about}) missed them by {rule['mae_h']:.1f}" * (
        method != RULE
    )
    said = [
        f"On days that it had not seen, the model missed a day's wet hours by {own['mae_h']:.1f} on "
        f"average{against}. "
        f"It found {100 * (own['sensitivity'] or 0):.0f} % of the wet hours. It is {method}: "
        f"{every[method].about}."
    ]
    for name, scores in tests.items():
        if scores["mae_h"] is not None:
            said.append(
                f"On {name} it missed them by {scores['mae_h']:.1f}. Of the model's two scores "
                "report this one, "
                "since those hours took no part in choosing it."
            )
    return said


def what_decides(accuracy_by_inputs: Mapping[str, float], accuracy: float | None) -> list[str]:
    name, alone = max(
        ((name, each) for name, each in accuracy_by_inputs.items() if "," not in name),
        key=lambda pair: pair[1],
    )
    if accuracy is None or alone < accuracy - _NEARLY_AS_ACCURATE:
        return []
    return [
        f"One input decides nearly everything: {name} alone gets {100 * alone:.0f} % of the hours right, "
        f"and the model {100 * accuracy:.0f} %."
    ]


def methods_paragraph(comparison: Comparison, options: Options) -> str:
    examples = comparison.examples
    return (
        f"Following Wang et al. 2019, {len(comparison.scores)} estimators of leaf wetness were "
        f"compared on {len(examples):,} "
        f"hours, {100 * examples.wet.mean():.0f} % of them wet. An hour counted as wet if the sensor "
        "was wet for at least "
        "half of it. The estimators were a relative humidity threshold, a dew point depression "
        "threshold and the "
        "classification tree of Gleason et al. 1994, each as published and with thresholds "
        "recalibrated by a Gini tree; two "
        "neural networks on the hour's weather; and networks that also use the preceding hours. "
        f"Each of {FOLDS} consecutive blocks of whole days was estimated from the others. Estimators "
        "were scored by the "
        "mean absolute error (MAE) and the efficiency (Nash and Sutcliffe 1970) of daily wet hours, "
        "on days with at least "
        f"{WHOLE_DAY_HOURS} known hours. From the simplest on, an estimator displaced a simpler one "
        "if its MAE was lower by "
        f"{LEAST_GAIN_H} h and by one standard error, and {100 * GAIN_OVER_RULE:.0f} % below the "
        "published humidity rule's; "
        f"any but a humidity rule also had to find half the wet hours. That chose {comparison.winner}, and "
        f"{options.method or 'it'} was then fitted to all hours. {effects.METHOD}"
    )


def warnings_about(comparison: Comparison, options: Options, seasons: Sequence[Season]) -> list[str]:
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
