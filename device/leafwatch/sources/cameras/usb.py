"""A V4L2 camera. It is opened anew for each photo, so that no frame waits in a queue between them."""

import os
import time
from collections import deque

import cv2

from leafwatch.base.errors import DeviceError
from leafwatch.base.reason import Reason
from leafwatch.sources.cameras.settings import UsbCamera
from leafwatch.vision.damage import find_damage

# More than the four that drivers queue.
_STEADY_FRAMES = 8
_STEADY_LEVELS = 2
_MOST_FAILED_READS = 3


def capture(settings: UsbCamera) -> bytes:
    os.environ["OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT"] = "3"
    camera = cv2.VideoCapture(str(settings.device), cv2.CAP_V4L2)
    try:
        if not camera.isOpened():
            raise DeviceError(Reason("webcam-closed", device=str(settings.device)))
        # Most webcams reach their full size over USB 2 only when they compress.
        camera.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        camera.set(cv2.CAP_PROP_FRAME_WIDTH, settings.width)
        camera.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.height)
        return _settled_photo(camera, settings)
    finally:
        camera.release()


def _settled_photo(camera: cv2.VideoCapture, settings: UsbCamera) -> bytes:
    """Reads until the brightness holds still. Light that never does gets half of the deadline."""
    start = time.monotonic()
    brightness: deque[float] = deque(maxlen=_STEADY_FRAMES)
    failed_reads = 0
    while failed_reads < _MOST_FAILED_READS:
        is_read, frame = camera.read()
        failed_reads = 0 if is_read else failed_reads + 1
        if not is_read:
            continue
        brightness.append(float(frame[::16, ::16].mean()))
        waited_s = time.monotonic() - start
        if len(brightness) < _STEADY_FRAMES or waited_s < settings.settle_s:
            continue
        is_late = waited_s > min(3 * settings.settle_s, settings.deadline_s / 2)
        is_still_black = brightness[-1] < 4 * _STEADY_LEVELS
        if is_late or (max(brightness) - min(brightness) <= _STEADY_LEVELS and not is_still_black):
            if not find_damage(frame):
                return cv2.imencode(".jpg", frame)[1].tobytes()
            if is_late:
                raise DeviceError(Reason("picture-damaged"))
    raise DeviceError(Reason("webcam-stopped" if brightness else "webcam-blank", device=str(settings.device)))
