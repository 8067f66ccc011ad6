"""What in the photos themselves would make the scores mislead."""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_predict

from leafwatch_train.leaf.dataset import Dataset
from leafwatch_train.leaf.samples import Sample
from leafwatch_train.leaf.splits import find_copies, make_folds

_LEAK = 0.2  # of the way from chance to perfect


def background_accuracy(dataset: Dataset, seed: int) -> float:
    """Balanced accuracy, out of fold, from nothing but the colour of each photo's corners."""
    colours = np.array([sample.background for sample in dataset.samples])
    features = np.hstack([colours, np.diff(colours)])
    labels = [sample.label for sample in dataset.samples]
    forest = RandomForestClassifier(30, min_samples_leaf=3, class_weight="balanced", random_state=seed)
    guesses = cross_val_predict(forest, features, labels, cv=make_folds(labels, dataset.groups, 3, seed))
    return round(float(balanced_accuracy_score(labels, guesses)), 4)


def background_warnings(accuracy: float, classes: int) -> list[str]:
    baseline = 1 / classes
    if accuracy < baseline + _LEAK * (1 - baseline):
        return []
    return [
        f"The background alone predicts the class {accuracy:.0%} of the time (chance is {baseline:.0%}), "
        "so the scores may flatter the model. Photograph every class on the same backgrounds."
    ]


def copy_warnings(training: Sequence[Sample], test: Sequence[Sample]) -> list[str]:
    warnings = []
    if copied := dict(find_copies(test, training)):
        one, other = next(iter(copied.items()))
        warnings.append(
            f"{len(copied)} test photos are copies of training photos, which flatters the scores; "
            f"one is {test[one].path}, like {training[other].path}."
        )
    pairs = [
        (training[one], training[other]) for one, other in find_copies(training, training) if one < other
    ]
    if clashes := [(one, other) for one, other in pairs if one.label != other.label]:
        warnings.append(
            f"{len(clashes)} pairs of photos look the same but have different classes; "
            f"one is {clashes[0][0].path} and {clashes[0][1].path}."
        )
    return warnings
