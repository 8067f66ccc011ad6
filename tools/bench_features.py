"""Times the 33 features beside mahotas with plain OpenCV, on the same pictures, in CPU time.

python tools/bench_features.py DATA/leaves/apple-lab/test
"""

import statistics
import sys
import time
from pathlib import Path

import cv2
import mahotas
import numpy as np

from leafwatch.base.photo_paths import find_photos
from leafwatch.vision.decode import Pixels, decode
from leafwatch.vision.features import BOX_SIDES, GREY_LEVELS, leaf_features


def plain_features(picture: Pixels) -> list[object]:
    """The same kinds of feature on the same grey levels, with the blob detector's default thresholds."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    colour = [
        measure(picture[..., each]) for each in range(3) for measure in (np.mean, np.std, np.ptp, np.median)
    ]
    texture = mahotas.features.haralick(
        grey // (256 // GREY_LEVELS), return_mean=True, compute_14th_feature=True
    )
    edges = cv2.Canny(grey, 60, 160)
    boxes = [edges.reshape(224 // side, side, -1, side).any(axis=(1, 3)).sum() for side in BOX_SIDES]
    spots = [len(cv2.SimpleBlobDetector.create().detect(each)) for each in (grey, 255 - grey)]
    return [*colour, *texture, *boxes, *spots]


cv2.setNumThreads(1)
times = {leaf_features: [], plain_features: []}
for path in find_photos(Path(sys.argv[1])):
    picture = cv2.resize(decode(path.read_bytes(), 224)[0], (224, 224))
    for features, taken in times.items():
        start = time.process_time()
        features(picture)
        taken.append(1000 * (time.process_time() - start))
for features, taken in times.items():
    print(f"{features.__name__}: {statistics.median(taken):.2f} ms")
