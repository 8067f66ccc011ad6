"""Takes a photo with a live camera of any type. Imports no native library until one is needed."""

import asyncio
import os
from contextlib import closing
from functools import partial

from leafwatch.base.errors import DeviceError, InputError
from leafwatch.base.reason import Reason
from leafwatch.isolation.process import IsolatedProcess
from leafwatch.sources.cameras.address import Address
from leafwatch.sources.cameras.encoded import fingerprint, is_cut_off
from leafwatch.sources.cameras.settings import LiveCamera, RtspCamera, UsbCamera
from leafwatch.sources.download import within_deadline

# Includes starting the child and loading OpenCV from a slow card.
_CHECK_DEADLINE_S = 60


def take_photo(camera: LiveCamera, isolated: IsolatedProcess, previous: str | None = None) -> bytes:
    """A new, undamaged, encoded photo, or DeviceError. `previous` is the `fingerprint` of the last one.

    The child is shared, so a camera gets it only if it may hang, and only once it shows a sign of life.
    """
    _require_presence(camera)
    photo = (
        isolated.call(camera.capture, camera.deadline_s, "the capture")
        if camera.may_hang
        else camera.capture()
    )
    if is_cut_off(photo):
        raise DeviceError(Reason("photo-cut-off"))
    if not isinstance(camera, UsbCamera | RtspCamera):  # they have checked their frames
        isolated.call(partial(refuse_damaged, photo), _CHECK_DEADLINE_S, "checking the photo")
    if fingerprint(photo) == previous:
        raise DeviceError(Reason("camera-frozen"))
    return photo


def refuse_damaged(photo: bytes) -> None:
    from leafwatch.vision.damage import SAMPLED_SIDE, find_damage
    from leafwatch.vision.decode import decode

    try:
        pixels, _ = decode(photo, SAMPLED_SIDE / 2)
    except InputError as error:
        raise DeviceError(Reason("photo-unreadable-from-camera", cause=error.reason)) from None
    if find_damage(pixels):
        raise DeviceError(Reason("picture-damaged"))


def _require_presence(camera: LiveCamera) -> None:
    if isinstance(camera, UsbCamera) and not os.access(camera.device, os.R_OK | os.W_OK):
        exists = os.access(camera.device, os.F_OK)
        raise DeviceError(Reason("webcam-denied" if exists else "webcam-absent", device=str(camera.device)))
    if isinstance(camera, RtspCamera):
        try:
            greeting = within_deadline(camera.deadline_s / 3, _rtsp_greeting(camera.address))
        except OSError as error:
            raise camera.address.failure(error) from None
        if not b"RTSP".startswith(greeting or b"?"):
            raise camera.address.error("camera-not-rtsp")


async def _rtsp_greeting(address: Address) -> bytes:
    answer, request = await asyncio.open_connection(address.host, address.port)
    with closing(request):
        request.write(f"OPTIONS {address}{address.target} RTSP/1.0\r\nCSeq: 1\r\n\r\n".encode())
        return await answer.read(4)
