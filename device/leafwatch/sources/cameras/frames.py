"""Decoded frames: refuses damaged ones, and encodes the rest."""

import io
from typing import Any

from numpy.typing import NDArray
from PIL import Image

from leafwatch.base.errors import DeviceError, InputError
from leafwatch.base.reason import Reason
from leafwatch.vision.damage import SAMPLED_SIDE, find_damage
from leafwatch.vision.decode import decode

Frame = NDArray[Any]


def refuse_damaged(photo: bytes) -> None:
    try:
        pixels, _ = decode(photo, SAMPLED_SIDE / 2)
    except InputError as error:
        raise DeviceError(Reason("photo-unreadable-from-camera", cause=error.reason)) from None
    if find_damage(pixels):
        raise DeviceError(Reason("picture-damaged"))


def encode(bgr: Frame) -> bytes:
    jpeg = io.BytesIO()
    Image.frombuffer("RGB", bgr.shape[1::-1], bgr, "raw", "BGR", 0, 1).save(jpeg, "JPEG", quality=95)
    return jpeg.getvalue()
