"""Sets the limits of an `ok` on validation photos. A false "healthy" is worst, so healthy is held tighter."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from leafwatch.vision.decode import Pixels
from leafwatch.vision.manifest import Trust
from leafwatch.vision.quality import is_grey, sharpness
from leafwatch_train.leaf.lesson import Floats, Lesson
from leafwatch_train.leaf.methods import Recipe
from leafwatch_train.leaf.splits import Indices

# For a disease, then for healthy.
_LEAST_CONFIDENCE = (0.7, 0.8)
_WRONG_AMONG_OK = (0.03, 0.02)
_DISTANCE_DEVIATIONS = (2.6, 2.2)
_MOST_CONFIDENCE = 0.95
_OTHER_ODDS = (-3.0, -1.0)  # the range of their limit: "none of these" at 5 % to 27 %


def set_limits(lesson: Lesson, scores: Floats, novelty: Floats, targets: Indices, recipe: Recipe) -> Trust:
    """`lesson` holds the training photos; the arrays are of validation pictures."""
    temperature = fit_temperature(scores, targets)
    beliefs = softmax(scores / temperature, axis=1)
    answers, confidence = beliefs.argmax(axis=1), beliefs.max(axis=1)
    says_healthy = answers == lesson.classes.index(lesson.healthy)
    is_wrong = answers != targets
    bars = [
        _confidence_bar(confidence[chosen], is_wrong[chosen], least, tolerated)
        for chosen, least, tolerated in zip(
            (~says_healthy, says_healthy), _LEAST_CONFIDENCE, _WRONG_AMONG_OK, strict=True
        )
    ]
    distance, *other_odds = novelty.T
    odds_limit = [float(np.clip(np.quantile(odds, 0.985), *_OTHER_ODDS)) for odds in other_odds]
    limits = [[float(distance.mean() + each * distance.std()), *odds_limit] for each in _DISTANCE_DEVIATIONS]
    pictures, floors = lesson.pictures(), dict(recipe.min_confidence)
    on_sheets = [sample.is_plain for sample in lesson.samples if sample.label == lesson.healthy]
    return Trust(
        temperature=temperature,
        min_confidence={
            label: max(bars[label == lesson.healthy], floors.get(label, floors.get("", 0)))
            for label in lesson.classes
        },
        max_novelty={label: limits[label == lesson.healthy] for label in lesson.classes},
        min_sharpness=_least_sharpness(pictures),
        needs_colour=bool(np.mean([is_grey(picture) for picture in pictures]) < 0.1),
        healthy_needs_sheet=recipe.field or sum(on_sheets) > len(on_sheets) / 3,
    )


def fit_temperature(scores: Floats, targets: Indices) -> float:
    """With Platt's softened targets, so that a few photos, all right, do not make the model certain."""
    doubt = 1 / (len(targets) + 2)
    wanted = np.eye(scores.shape[1])[targets] * (1 - doubt) + doubt / scores.shape[1]
    best = minimize_scalar(
        lambda power: -(wanted * log_softmax(scores / np.exp(power), axis=1)).sum(),
        bounds=(-1.2, 3),
        method="bounded",
    )
    return float(np.exp(best.x))


def _confidence_bar(confidence: Floats, is_wrong: Floats, least: float, tolerated: float) -> float:
    for bar in np.arange(least, _MOST_CONFIDENCE, 0.01).round(2).tolist():
        passed = is_wrong[confidence >= bar]
        if passed.sum() <= tolerated * len(passed):
            return float(bar)
    return _MOST_CONFIDENCE


def _least_sharpness(pictures: Sequence[Pixels]) -> float:
    return 0.7 * float(np.quantile([sharpness(picture) for picture in pictures], 0.01))
