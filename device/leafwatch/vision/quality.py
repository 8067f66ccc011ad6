"""Photos that are too poor to judge."""

import cv2

from leafwatch.vision.decode import Pixels

_DARK_MEAN, _DARK_SPREAD = 22, 16
_BLOWN_MEAN = 240
_BLANK_SPREAD = 2.5
_GREY_SPREAD = 1.0


def exposure_problem(small: Pixels) -> str | None:
    """Why nothing can be seen in this thumbnail of a photo, if so."""
    means, spreads = (values.ravel().tolist() for values in cv2.meanStdDev(small))
    if max(means) < _DARK_MEAN and max(spreads) < _DARK_SPREAD:
        return "the photo is too dark"
    if max(spreads) < _BLANK_SPREAD:
        return "the photo is blown out" if min(means) > _BLOWN_MEAN else "the photo is blank"
    if _is_smeared(small):
        return "the photo is smeared: part of the frame was lost on its way from the camera"
    return None


def _is_smeared(small: Pixels) -> bool:
    """A video decoder that loses part of a frame repeats its last good row down to the bottom."""
    bottom = small[-len(small) // 4 :]
    across = cv2.norm(bottom[-1, 1:], bottom[-1, :-1], cv2.NORM_L1) / bottom[-1].size
    return across > 2 and cv2.norm(bottom[1:], bottom[:-1], cv2.NORM_L1) / bottom.size < 0.08 * across


def picture_problem(picture: Pixels, min_sharpness: float) -> str | None:
    """Why lesions could hide in the picture that the model gets, if so."""
    green = cv2.extractChannel(picture, 1)
    if cv2.countNonZero(cv2.inRange(green, 36, 255)) < 0.03 * green.size:  # type: ignore[call-overload]
        return "the photo is too dark"
    if cv2.countNonZero(cv2.inRange(green, 0, 246)) < 0.15 * green.size:  # type: ignore[call-overload]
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
