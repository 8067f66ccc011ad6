"""Fits a head to the node's large network, so that it can look again for any model."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from leafwatch.inference.manifest import PackedTensor
from leafwatch.vision.manifest import Head, SecondLook
from leafwatch.vision.second_look import LargeNetwork
from leafwatch_train.leaf.dataset import Dataset, Floats
from leafwatch_train.leaf.progress import progress
from leafwatch_train.leaf.splits import Indices

_MOST_PHOTOS = 1500
_DOUBT_BELOW = 0.9
_SHARES = (0.5, 0.25, 0.75, 0.0)  # the first of equals is taken


def fit_head(large: LargeNetwork, embeddings: Floats, targets: Indices, classes: Sequence[str]) -> Head:
    """A logistic regression."""
    centre, spread = embeddings.mean(axis=0), embeddings.std(axis=0) + 1e-3
    fit = LogisticRegression(C=0.1, class_weight="balanced", max_iter=300)
    fit.fit((embeddings - centre) / spread, targets)
    weights = fit.coef_ / spread
    rows = np.column_stack([weights, fit.intercept_ - weights @ centre])
    if len(rows) == 1:  # for two classes, it gives only the second's odds
        rows = np.vstack([-rows / 2, rows / 2])
    return Head(
        network=large.name(), classes=list(classes), weights=PackedTensor.pack(rows.astype(np.float32))
    )


def fit_second_look(training: Dataset, validation: Dataset, logits: Floats) -> SecondLook | None:
    """`logits` are the small network's on `validation`, calibrated. None if it does better alone."""
    large = LargeNetwork()
    step = 1 + len(training.samples) // _MOST_PHOTOS
    firsts = np.unique(training.targets(), return_index=True)[1]
    training = training.part(np.union1d(np.arange(0, len(training.samples), step), firsts))
    known, unseen = (
        np.stack([large.embedding(picture) for picture in progress(each.pictures(), "Looking again")])
        for each in (training, validation)
    )
    head = fit_head(large, known, training.targets(), training.classes)
    second, targets = head.logits(unseen), validation.targets()
    is_doubted = log_softmax(logits, axis=1).max(axis=1, keepdims=True) < np.log(_DOUBT_BELOW)

    def right(share: float) -> int:
        return int(np.sum((logits + is_doubted * share * (second - logits)).argmax(axis=1) == targets))

    share = max(_SHARES, key=right)
    return SecondLook(least=0, most=_DOUBT_BELOW, share=share, head=head) if share else None
