"""Photos that are too poor to judge, and dim ones that can be brightened."""

import cv2
import numpy as np

from leafwatch.base.reason import Reason
from leafwatch.vision.damage import find_damage
from leafwatch.vision.decode import Pixels
from leafwatch.vision.outlines import THUMBNAIL, Floats

_HIGHLIGHTS = 0.01  # the brightest share of a photo
# Levels of the highlights. Well-lit training photos have 140 to 250.
_TOO_DARK, _DIM, _WELL_LIT = 60, 140, 190
_CLIPPED = 250
_MOST_CLIPPED, _MOST_CLIPPED_IN_SCENE = 0.15, 0.5  # of a leaf; sky may show between those on a plant
_MIDDLE = np.array([[0.25, 0.25], [0.75, 0.25], [0.75, 0.75], [0.25, 0.75]], np.float32)
_BLOWN_MEAN = 240
_BLANK_SPREAD = 2.5
_STILL_ROW = 0.35
_GREY_SPREAD = 1.0
_PLAIN_RIM = 0.55
_FAINTEST_CAST, _CAST_OVER_GREEN = 0.04, 4


def exposure_problem(small: Pixels) -> Reason | None:
    """Why nothing can be seen in this thumbnail of a photo, if so."""
    means, spreads = (values.ravel().tolist() for values in cv2.meanStdDev(small))
    if max(means) < _TOO_DARK and _highlights(small) < _TOO_DARK:
        return Reason("photo-dark")
    if max(spreads) < _BLANK_SPREAD:
        return Reason("photo-blown-out" if min(means) > _BLOWN_MEAN else "photo-blank")
    if _repeats_rows(small) and find_damage(small):
        return Reason("photo-part-lost")
    return None


def exposure_gain(small: Pixels) -> float:
    """What brings a dim photo to the brightness that models learn from; 1 for any other."""
    is_dim = np.count_nonzero(small >= _DIM) <= _HIGHLIGHTS * small.size
    return _WELL_LIT / _highlights(small) if is_dim else 1.0


def _highlights(small: Pixels) -> int:
    counts = cv2.calcHist([small.reshape(len(small), -1)], [0], None, [256], [0, 256])
    return int(np.searchsorted(counts.cumsum(), (1 - _HIGHLIGHTS) * small.size))


def clipping_problem(small: Pixels, outline: Floats | None) -> Reason | None:
    """Colour that is clipped cannot be brought back. Without an outline, the leaf is taken to be central."""
    if small.max() < _CLIPPED:
        return None
    points = (_MIDDLE if outline is None else outline) * THUMBNAIL
    leaf = cv2.fillPoly(np.zeros(small.shape[:2], np.uint8), [points.astype(np.int32)], 1)
    clipped = cv2.bitwise_not(cv2.inRange(small, (0, 0, 0), (_CLIPPED,) * 3))
    # Eroded, since a white sheet shows along the outline.
    share = cv2.mean(clipped, cv2.erode(leaf, np.ones((3, 3), np.uint8)))[0] / 255
    most = _MOST_CLIPPED_IN_SCENE if outline is None else _MOST_CLIPPED
    return Reason("leaf-blown-out") if share > most else None


def colour_problem(small: Pixels) -> Reason | None:
    """Grow lights, or a camera with no infrared filter, turn leaves pink or purple, and so hide lesions."""
    red, green, blue = cv2.split(small.astype(np.float32) + 16)
    tint = (red + blue) / (2 * green) - 1
    pink, leafy = np.mean(tint.clip(0, 0.3) * (blue > 0.9 * green)), np.mean((-tint).clip(0, 0.3))
    return Reason("photo-colour-cast") if pink > max(_FAINTEST_CAST, _CAST_OVER_GREEN * leafy) else None


def is_background(small: Pixels) -> bool:
    """Bright, and grey or blue, as sky and paper are. Soil is not: it has the colour of a dead leaf."""
    red, green, blue = cv2.split(small)
    return bool(np.mean((blue > 130) & (blue > 0.88 * np.maximum(red, green))) > 0.98)


def has_plain_rim(small: Pixels) -> bool:
    """Mostly grey or black, as around a picked leaf that leaves too little of its sheet to find."""
    rim = np.concatenate([small[1], small[-2], small[:, 1], small[:, -2]]).astype(np.float32)
    red, green, blue = rim.T
    is_plain = ((green <= 1.03 * np.maximum(red, blue)) & (blue >= 0.8 * red)) | (rim.max(axis=1) < 25)
    return bool(is_plain.mean() > _PLAIN_RIM)


def _repeats_rows(small: Pixels) -> bool:
    """A quick sign of damage, which spares most photos the search for it."""
    rows = small.reshape(len(small), -1)
    changes = cv2.reduce(cv2.absdiff(rows[1:], rows[:-1]), 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S)
    return bool(np.count_nonzero(changes < _STILL_ROW * rows.shape[1]) >= 5)


def picture_problem(picture: Pixels, min_sharpness: float) -> Reason | None:
    """Why lesions could hide in the picture that the model gets, if so."""
    green, mean, detail = _green_detail(picture)
    # The mean rules both out for most pictures, which spares the counting.
    if mean < 43 and np.mean(green < 36) > 0.97:
        return Reason("photo-dark")
    if mean > 209 and np.mean(green > 246) > 0.85:
        return Reason("photo-blown-out")
    if detail < min_sharpness:
        return Reason("photo-blurred")
    return None


def sharpness(picture: Pixels) -> float:
    """Fine detail against contrast, so exposure does not count."""
    return _green_detail(picture)[2]


def _green_detail(picture: Pixels) -> tuple[Pixels, float, float]:
    """The green plane, its mean and its sharpness."""
    green: Pixels = np.asarray(cv2.extractChannel(picture, 1))
    mean, spread = (each.item() for each in cv2.meanStdDev(green))
    detail = cv2.norm(cv2.Laplacian(green, cv2.CV_16S)) / green.size**0.5
    return green, mean, detail / (spread + 1)


def is_grey(picture: Pixels) -> bool:
    red, green, blue = cv2.split(picture[::4])
    colour = cv2.norm(red, green, cv2.NORM_L1) + cv2.norm(blue, green, cv2.NORM_L1)
    return colour / green.size < _GREY_SPREAD
