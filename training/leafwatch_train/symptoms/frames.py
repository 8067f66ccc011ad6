"""Synthetic whole frames: twelve real photos, edge to edge."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

COLUMNS, ROWS = 4, 3


def frames(photos: Sequence[Path], diseased: int, count: int, size: tuple[int, int]) -> Iterator[bytes]:
    """JPEGs in which so many of the twelve are diseased. Grain makes them as slow to decode as a camera's."""
    rng = np.random.default_rng(diseased)
    healthy, others = (
        [each for each in photos if (each.parent.name == "healthy") == side] for side in (True, False)
    )
    grain = rng.integers(0, 5, (size[1], size[0], 3), np.uint8)
    for _ in range(count):
        chosen = [
            healthy[each] for each in rng.choice(len(healthy), COLUMNS * ROWS - diseased, replace=False)
        ]
        chosen += [others[each] for each in rng.choice(len(others), diseased, replace=False)]
        cell = (size[0] // COLUMNS, size[1] // ROWS)
        parts = [
            cv2.resize(np.asarray(cv2.imread(str(chosen[each]))), cell, interpolation=cv2.INTER_CUBIC)
            for each in rng.permutation(len(chosen))
        ]
        frame = cv2.vconcat([cv2.hconcat(parts[row * COLUMNS : (row + 1) * COLUMNS]) for row in range(ROWS)])
        yield cv2.imencode(".jpg", cv2.add(frame, grain), [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
