"""Validation on blocks of whole days, and the choice of the simplest estimator that wins."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from leafwatch.base.errors import InputError
from leafwatch_train.wetness.data import Examples
from leafwatch_train.wetness.methods import CALIBRATED_RULE, RULE, Fitted
from leafwatch_train.wetness.rules import Margins
from leafwatch_train.wetness.scores import daily_hours

FOLDS = 5
LEAST_DAYS = 14
LEAST_HOURS_OF_EACH_KIND = 10

# Sensors drift between seasons, and what was fitted suffers more from it than the published rule does.
GAIN_OVER_RULE = 0.15
LEAST_GAIN_H = 0.1
# Where leaves are seldom wet, "always dry" has a small error and misses every infection.
FEW_WET_HOURS = 100
LEAST_SENSITIVITY = 0.5


def time_blocks(examples: Examples) -> NDArray[np.intp]:
    """Each hour's fold. Neighbouring hours are nearly copies, so a random split would flatter a learner."""
    days, index = np.unique(examples.day, return_inverse=True)
    return index * FOLDS // len(days)


def require_enough(examples: Examples, place: str) -> None:
    days, wet = len(daily_hours(examples.wet, examples.day)), int(examples.wet.sum())
    if days < LEAST_DAYS or min(wet, len(examples) - wet) < LEAST_HOURS_OF_EACH_KIND:
        raise InputError(
            f"{place}: training needs {LEAST_DAYS} whole days of wetness, temperature and humidity, "
            f"with {LEAST_HOURS_OF_EACH_KIND} wet hours and as many dry; there are {days} days, "
            f"with {wet} wet and {len(examples) - wet} dry hours. Add a longer record"
        )
    folds = time_blocks(examples)
    if min(len(set(folds[examples.wet])), len(set(folds[~examples.wet]))) < 2:
        raise InputError(
            f"{place}: all the wet or all the dry hours fall in one fifth of the record, "
            "so no estimator can be checked on others. Add a longer record"
        )


def cross_validate(examples: Examples, fit: Callable[[Examples], Fitted]) -> Margins:
    """Each hour's margin, from an estimator that never saw its block."""
    folds = time_blocks(examples)
    margins = np.empty(len(examples))
    for fold in range(FOLDS):
        margins[folds == fold] = fit(examples.where(folds != fold)).margins(examples.where(folds == fold))
    return margins


def choose(examples: Examples, margins: Mapping[str, Margins]) -> str:
    """`margins` is simplest first. To displace a simpler estimator, one must beat it by more than chance."""
    measured_h = daily_hours(examples.wet, examples.day)
    errors = {
        name: np.abs(daily_hours(each >= 0, examples.day) - measured_h) for name, each in margins.items()
    }
    chosen = RULE
    found = {name: np.sum(each[examples.wet] >= 0) for name, each in margins.items()}
    wet_hours = examples.wet.sum()
    for name, error in errors.items():
        misses_much = found[name] < min(LEAST_SENSITIVITY * wet_hours, found[RULE])
        if name != CALIBRATED_RULE and (wet_hours < FEW_WET_HOURS or misses_much):
            continue
        gains = [block.mean() for block in np.array_split(errors[chosen] - error, FOLDS)]
        standard_error = float(np.std(gains, ddof=1)) / FOLDS**0.5
        beats_rule = error.mean() < (1 - GAIN_OVER_RULE) * errors[RULE].mean()
        if beats_rule and np.mean(gains) > max(standard_error, LEAST_GAIN_H):
            chosen = name
    return chosen
