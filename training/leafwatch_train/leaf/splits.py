"""Splits that keep copies and bursts of one leaf on the same side. A random split would flatter the model."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import StratifiedGroupKFold

from leafwatch_train.leaf.samples import Sample

Indices = NDArray[np.intp]

_SAME_PICTURE = 0.6  # correlation of fine detail
_BURST_S = 4
_LONGEST_RUN = 12


def group_samples(samples: Sequence[Sample]) -> Indices:
    """A number for each sample, shared by copies, by shots seconds apart, and by neighbours in name.

    Names usually count up as the photos were taken, so a run of them holds the bursts that carry no time.
    """
    links = [(one, other) for one, other in find_copies(samples, samples) if one < other]
    by_class = defaultdict(list)
    for index, sample in enumerate(samples):
        by_class[sample.label].append(index)
    for members in by_class.values():
        run = min(_LONGEST_RUN, max(1, len(members) // 20))
        links += [pair for place, pair in enumerate(pairwise(members), 1) if place % run]
        timed = sorted((time, index) for index in members if (time := samples[index].time))
        links += [
            (a, b) for (early, a), (late, b) in pairwise(timed) if (late - early).total_seconds() <= _BURST_S
        ]
    ends = np.array(links, np.intp).reshape(-1, 2).T
    graph = coo_array((np.ones(len(links)), tuple(ends)), shape=(len(samples),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)


def find_copies(these: Sequence[Sample], those: Sequence[Sample]) -> list[tuple[int, int]]:
    """Pairs that are one picture, even if resized, mirrored or upside down."""
    if not these or not those:
        return []
    ours, theirs = (np.stack([_fingerprint(sample) for sample in side]) for side in (these, those))
    pairs: set[tuple[int, int]] = set()
    for axes in ((), (1,), (2,), (1, 2)):
        flipped = np.flip(theirs, axes).reshape(len(those), -1)
        for start in range(0, len(these), 1000):
            alike = ours[start : start + 1000].reshape(-1, flipped.shape[1]) @ flipped.T > _SAME_PICTURE
            pairs.update((start + one, other) for one, other in np.argwhere(alike).tolist())
    return sorted(pairs)


def _fingerprint(sample: Sample) -> NDArray[np.float32]:
    grey = cv2.resize(sample.pixels[..., 1], (32, 32), interpolation=cv2.INTER_AREA).astype(np.float32)
    detail = np.clip(grey - cv2.blur(grey, (3, 3)), -1.5, 1.5)  # or the outline would outweigh all else
    return np.asarray(detail / (np.linalg.norm(detail) + 1e-6), np.float32)


def make_folds(
    labels: Sequence[str], groups: Indices, count: int, seed: int
) -> list[tuple[Indices, Indices]]:
    """Pairs of what to learn from and what to hold out. Every class is among the first."""
    groups = _loosened(labels, groups, count)
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        return list(splitter.split(groups, labels, groups))


def _loosened(labels: Sequence[str], groups: Indices, count: int) -> Indices:
    """A group that holds most of a class could take all of it away from training, so it is cut into runs."""
    groups = groups.copy()
    sizes = Counter(labels)
    for (label, group), size in Counter(zip(labels, groups.tolist(), strict=True)).items():
        if size > sizes[label] / count * 1.5:
            members = np.flatnonzero((groups == group) & (np.array(labels) == label))
            groups[members] = groups.max() + 1 + np.arange(size) * count // size
    return groups
