"""Sets the limits of an `ok` on validation photos. A false "healthy" is worst, so healthy is held tighter."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from leafwatch.vision.decode import Pixels
from leafwatch.vision.manifest import Trust
from leafwatch.vision.quality import is_grey, sharpness
from leafwatch_train.leaf.dataset import Dataset, Floats
from leafwatch_train.leaf.methods import Recipe
from leafwatch_train.leaf.splits import Indices

# For a disease, then for healthy.
_LEAST_CONFIDENCE = (0.7, 0.8)
_LEAST_CONFIDENCE_OF_FEW = (0.9, 0.97)  # few validation photos may all be right by luck
_WRONG_AMONG_OK = (0.03, 0.02)
_DISTANCE_DEVIATIONS = (2.6, 2.2)
_FEW_PHOTOS, _ENOUGH_PHOTOS = 30, 150
_MOST_CONFIDENCE = 0.95
_OTHER_ODDS = (-3.0, -1.0)  # the range of their limit: "none of these" at 5 % to 27 %
_GLANCE_CONFIDENCE = 0.95
_TURNED_AWAY = 0.06


@dataclass(frozen=True)
class Validation:
    """Validation pictures, and what the model made of them."""

    pictures: Sequence[Pixels]
    scores: Floats
    novelty: Floats
    targets: Indices

    def is_wrong(self) -> NDArray[np.bool_]:
        return np.asarray(self.scores.argmax(axis=1) != self.targets)

    def calibrated(self) -> tuple[float, Floats]:
        """The temperature, and each picture's confidence."""
        temperature = fit_temperature(self.scores, self.targets)
        return temperature, softmax(self.scores / temperature, axis=1).max(axis=1)


def set_limits(dataset: Dataset, validation: Validation, recipe: Recipe, unvaried: int) -> Trust:
    """`dataset` holds the training photos. After the first `unvaried` pictures come varied copies."""
    temperature, confidence = validation.calibrated()
    is_wrong = validation.is_wrong()
    says_healthy = validation.scores.argmax(axis=1) == dataset.classes.index(dataset.healthy)
    lowest_bars = [
        round(float(np.interp(unvaried, (_FEW_PHOTOS, _ENOUGH_PHOTOS), ends)), 2)
        for ends in zip(_LEAST_CONFIDENCE_OF_FEW, _LEAST_CONFIDENCE, strict=True)
    ]
    bars = [
        _confidence_bar(confidence[chosen], is_wrong[chosen], least, tolerated)
        for chosen, least, tolerated in zip(
            (~says_healthy, says_healthy), lowest_bars, _WRONG_AMONG_OK, strict=True
        )
    ]
    distance, *other_odds = validation.novelty.T
    if not dataset.others:  # the distance alone must then refuse other crops, so it has no room to spare
        distance = distance[:unvaried]
    odds_limit = [float(np.clip(np.quantile(odds, 0.985), *_OTHER_ODDS)) for odds in other_odds]
    limits = [[float(distance.mean() + each * distance.std()), *odds_limit] for each in _DISTANCE_DEVIATIONS]
    pictures, floors = dataset.pictures(), dict(recipe.min_confidence)
    on_sheets = [sample.is_plain for sample in dataset.samples if sample.label == dataset.healthy]
    diseased_on_sheets = [sample.is_plain for sample in dataset.samples if sample.label != dataset.healthy]
    return Trust(
        temperature=temperature,
        min_confidence={
            label: max(bars[label == dataset.healthy], floors.get(label, floors.get("", 0)))
            for label in dataset.classes
        },
        max_novelty={label: limits[label == dataset.healthy] for label in dataset.classes},
        min_sharpness=_least_sharpness(pictures),
        needs_colour=bool(np.mean([is_grey(picture) for picture in pictures]) < 0.1),
        healthy_needs_sheet=recipe.field or sum(on_sheets) > len(on_sheets) / 4,
        names_need_sheet=recipe.field or sum(diseased_on_sheets) > 0.75 * len(diseased_on_sheets),
    )


def tighten(trust: Trust, glances: Validation, full_size_is_wrong: NDArray[np.bool_]) -> Trust:
    """A glance's limits, which pass no mistake that the full size would not make.

    To fail one costs only time, so each also turns some good photos away.
    """
    temperature, confidence = glances.calibrated()
    lost = confidence[glances.is_wrong() & ~full_size_is_wrong] + 1e-4
    bar = max(_GLANCE_CONFIDENCE, float(np.quantile(confidence, _TURNED_AWAY)), float(lost.max(initial=0)))
    familiar = np.quantile(glances.novelty, 1 - _TURNED_AWAY / 2, axis=0)
    sharp = np.quantile([sharpness(picture) for picture in glances.pictures], _TURNED_AWAY / 5)
    stricter = {
        "temperature": temperature,
        "min_confidence": {label: max(least, bar) for label, least in trust.min_confidence.items()},
        "max_novelty": {
            label: np.minimum(most, familiar).tolist() for label, most in trust.max_novelty.items()
        },
        "min_sharpness": float(sharp),
    }
    return trust.model_copy(update=stricter)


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
    return max(least, _MOST_CONFIDENCE)


def _least_sharpness(pictures: Sequence[Pixels]) -> float:
    return 0.7 * float(np.quantile([sharpness(picture) for picture in pictures], 0.01))
