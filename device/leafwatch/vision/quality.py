"""Photos that are too poor to judge."""

import cv2
import numpy as np

from leafwatch.vision.damage import find_damage
from leafwatch.vision.decode import Pixels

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
    green = cv2.extractChannel(picture, 1)
    if cv2.countNonZero(cv2.inRange(green, 36, 255)) < 0.03 * green.size:
        return "the photo is too dark"
    if cv2.countNonZero(cv2.inRange(green, 0, 246)) < 0.15 * green.size:
        return "the photo is blown out"
    if sharpness(picture) < min_sharpness:
        return "the photo is blurred, or the leaf is too small in it"
    return None


def sharpness(picture: Pixels) -> float:
    """Fine detail against contrast, so exposure does not count."""
    green = cv2.extractChannel(picture, 1)
    detail = cv2.meanStdDev(cv2.Laplacian(green, cv2.CV_16S))[1].item()
    return float(detail / (cv2.meanStdDev(green)[1].item() + 1))


def is_grey(picture: Pixels) -> bool:
    red, green, blue = cv2.split(picture[::4])
    colour = cv2.norm(red, green, cv2.NORM_L1) + cv2.norm(blue, green, cv2.NORM_L1)
    return colour / green.size < _GREY_SPREAD
