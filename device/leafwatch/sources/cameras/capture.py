"""Takes a photo with a live camera of any type. Imports no native library until one is needed."""

import os
import time
from functools import partial
from importlib import import_module

from leafwatch.base.errors import DeviceError
from leafwatch.isolation.process import IsolatedProcess
from leafwatch.sources.cameras.connection import connect, explain_failure
from leafwatch.sources.cameras.encoded import fingerprint, is_cut_off
from leafwatch.sources.cameras.settings import LiveCamera, RtspCamera, UsbCamera

# Includes starting the child and loading OpenCV from a slow card.
_CHECK_DEADLINE_S = 60


def take_photo(settings: LiveCamera, isolated: IsolatedProcess, previous: str | None = None) -> bytes:
    """A new, undamaged, encoded photo, or DeviceError. `previous` is the `fingerprint` of the last one.

    The child is shared, so a camera gets it only if it needs OpenCV, and only once it shows a sign of life.
    """
    if isinstance(settings, UsbCamera | RtspCamera):
        _require_presence(settings)
        photo = isolated.call(partial(capture, settings), settings.deadline_s, "the capture")
    else:
        photo = capture(settings)
        if is_cut_off(photo):
            raise DeviceError("the photo arrived cut off; check the camera's cable or signal")
        isolated.call(partial(_refuse_damaged, photo), _CHECK_DEADLINE_S, "checking the photo")
    if fingerprint(photo) == previous:
        raise DeviceError(
            "the camera gave the very same picture again, so it has frozen or sees no light; restart it"
        )
    return photo


def capture(settings: LiveCamera) -> bytes:
    """One photo, taken in this process by the module that has the type's name."""
    photo: bytes = import_module(f"leafwatch.sources.cameras.{settings.type}").capture(settings)
    return photo


def _refuse_damaged(photo: bytes) -> None:
    from leafwatch.sources.cameras.frames import refuse_damaged

    refuse_damaged(photo)


def _require_presence(settings: UsbCamera | RtspCamera) -> None:
    if isinstance(settings, RtspCamera):
        _require_rtsp_answer(settings)
    elif not os.path.exists(settings.device):  # noqa: PTH110 - Path.exists raises on a closed folder
        raise DeviceError(f"{settings.device} does not exist; plug the camera in, or look in /dev/v4l/by-id/")
    elif not os.access(settings.device, os.R_OK | os.W_OK):
        raise DeviceError(f"{settings.device}: permission denied; add the node's user to the group video")


def _require_rtsp_answer(settings: RtspCamera) -> None:
    address = settings.address
    try:
        with connect(address, time.monotonic() + settings.deadline_s / 3) as camera:
            camera.sendall(f"OPTIONS {address}{address.target} RTSP/1.0\r\nCSeq: 1\r\n\r\n".encode())
            with camera.makefile("rb") as answer:
                greeting = answer.read(4)
    except OSError as error:
        raise DeviceError(explain_failure(address, error)) from None
    if greeting != b"RTSP":
        raise DeviceError(f"{address} does not speak RTSP; check the port, which is usually 554")
