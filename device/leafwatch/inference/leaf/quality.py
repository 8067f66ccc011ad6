"""Photos that are too poor to judge."""

import cv2
import numpy as np

from leafwatch.inference.leaf.damage import find_damage
from leafwatch.inference.leaf.decode import Pixels

_DARK_MEAN, _DARK_SPREAD = 22, 16
_BLOWN_MEAN = 240
_BLANK_SPREAD = 2.5
_STILL_ROW = 0.35
_GREY_SPREAD = 1.0


def exposure_problem(small: Pixels) -> str | None:
    """Why nothing can be seen in this thumbnail of a photo, if so."""
    means, spreads = (values.ravel().tolist() for values in cv2.meanStdDev(small))
    if max(means) < _DARK_MEAN and max(spreads) < _DARK_SPREAD:
        return "the photo is too dark"
    if max(spreads) < _BLANK_SPREAD:
        return "the photo is blown out" if min(means) > _BLOWN_MEAN else "the photo is blank"
    if _repeats_rows(small) and (damage := find_damage(small)):
        return f"the photo {damage}: part of it was lost on its way from the camera"
    return None


def _repeats_rows(small: Pixels) -> bool:
    """A quick sign of damage, which spares most photos the search for it."""
    rows = small.reshape(len(small), -1)
    changes = cv2.reduce(cv2.absdiff(rows[1:], rows[:-1]), 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S)
    return bool(np.count_nonzero(changes < _STILL_ROW * rows.shape[1]) >= 5)


def picture_problem(picture: Pixels, min_sharpness: float) -> str | None:
    """Why lesions could hide in the picture that the model gets, if so."""
    green, mean, detail = _green_detail(picture)
    # The mean rules both out for most pictures, which spares the counting.
    if mean < 43 and np.mean(green < 36) > 0.97:
        return "the photo is too dark"
    if mean > 209 and np.mean(green > 246) > 0.85:
        return "the photo is blown out"
    if detail < min_sharpness:
        return "the photo is blurred, or the leaf is too small in it"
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
