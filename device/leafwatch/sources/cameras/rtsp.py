"""One frame of an RTSP stream: the first key frame that arrives whole.

Any other frame is drawn from earlier ones, and carries their damage. OpenCV reports damaged frames as
good, so what FFmpeg prints is the only sure sign of them.
"""

import ctypes
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from urllib.parse import quote

import cv2

from leafwatch.base.errors import DeviceError
from leafwatch.base.reason import Reason
from leafwatch.sources.cameras.address import Address
from leafwatch.sources.cameras.program import likely_cause
from leafwatch.sources.cameras.settings import RtspCamera
from leafwatch.vision.damage import find_damage

_LONGEST_SILENCE_S = 10
_PAUSE_BEFORE_RETRY_S = 0.5
# The H.265 decoder paints over a gap in silence. FFmpeg notices one only with a reordering queue,
# and then says so as a warning.
_FFMPEG_ENVIRONMENT = {
    "OPENCV_FFMPEG_CAPTURE_OPTIONS": "rtsp_transport;tcp|allowed_media_types;video|reorder_queue_size;2",
    "OPENCV_FFMPEG_LOGLEVEL": "24",
}
_LOST_PACKETS = re.compile(rb"missed \d+ packets|bad cseq")
_DECODER_DAMAGE = re.compile(
    rb"error while decoding|corrupt|overread|error count|error dc|cu_qp_delta|error parsing nal",
    re.IGNORECASE,
)


class _PacketsLostError(Exception):
    """FFmpeg reads ahead, so which frame they belonged to is not known."""


def capture(settings: RtspCamera) -> bytes:
    # Giving up before the deadline spares the process, and the models that it has loaded.
    end = time.monotonic() + settings.deadline_s * 2 / 3
    silence_ms = round(1000 * min(_LONGEST_SILENCE_S, settings.deadline_s / 3))
    options = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 2 * silence_ms, cv2.CAP_PROP_READ_TIMEOUT_MSEC, silence_ms]
    options += [cv2.CAP_PROP_N_THREADS, 1]  # each thread would hold frames of its own
    os.environ.update(_FFMPEG_ENVIRONMENT)
    while True:
        with _captured_stderr() as stderr:
            stream = cv2.VideoCapture(_url_with_login(settings.address), cv2.CAP_FFMPEG, options)
            try:
                return _whole_key_frame(stream, stderr, end, settings.address)
            except _PacketsLostError:
                if time.monotonic() + _PAUSE_BEFORE_RETRY_S > end:
                    raise DeviceError(Reason("picture-damaged")) from None
            finally:
                stream.release()
        time.sleep(_PAUSE_BEFORE_RETRY_S)


def _whole_key_frame(
    stream: cv2.VideoCapture, stderr: Callable[[], bytes], end: float, address: Address
) -> bytes:
    on_opening = stderr()
    if not stream.isOpened():
        raise address.error("stream-closed", cause=likely_cause(on_opening) or Reason("check-url"))
    is_damaged = False
    while stream.grab():
        on_reading = stderr()
        if _LOST_PACKETS.search(on_opening + on_reading):
            raise _PacketsLostError
        if stream.get(cv2.CAP_PROP_FRAME_TYPE) == ord("I"):
            is_read, frame = stream.retrieve()
            is_damaged = not is_read or bool(_DECODER_DAMAGE.search(on_reading) or find_damage(frame))
            if not is_damaged:
                return cv2.imencode(".jpg", frame)[1].tobytes()
        if time.monotonic() > end:
            break
    if _LOST_PACKETS.search(on_opening + stderr()):
        raise _PacketsLostError
    raise address.error("picture-damaged" if is_damaged else "stream-without-key-frame")


def _url_with_login(address: Address) -> str:
    login = f"{quote(address.username, safe='')}:{quote(address.password, safe='')}@"
    return f"rtsp://{login if address.username else ''}{address.authority}{address.target}"


@contextmanager
def _captured_stderr() -> Iterator[Callable[[], bytes]]:
    """Takes what FFmpeg prints, which has the URL in it. Yields a function that returns what is new."""
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    os.set_blocking(writing, False)
    originals = {stream: os.dup(stream) for stream in (1, 2)}
    c_library = ctypes.CDLL(None)
    with os.fdopen(reading, "rb", 0) as heard, os.fdopen(writing, "wb", 0):

        def read_new() -> bytes:
            c_library.fflush(None)
            return heard.read() or b""

        try:
            for stream in originals:
                os.dup2(writing, stream)
            yield read_new
        finally:
            read_new()
            for stream, original in originals.items():
                os.dup2(original, stream)
                os.close(original)
