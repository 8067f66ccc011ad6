"""One frame of an RTSP stream: the first key frame that arrives whole.

Any other frame is drawn from earlier ones, and carries their damage.
"""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from urllib.parse import quote

import cv2

from leafwatch.cameras.address import Address
from leafwatch.cameras.complaints import likely_cause
from leafwatch.cameras.frames import damage_error, encode, find_damage
from leafwatch.cameras.settings import RtspCamera
from leafwatch.errors import DeviceError

_LONGEST_SILENCE_S = 10
_DECODER_DAMAGE = re.compile(
    rb"error while decoding|concealing|corrupt|missed \d+ packets|bad cseq|not find ref|overread"
    rb"|error count|error dc|cu_qp_delta|invalid nal|error parsing nal",
    re.IGNORECASE,
)


def capture(settings: RtspCamera) -> bytes:
    # Giving up before the deadline spares the process, and the models that it has loaded.
    end = time.monotonic() + settings.deadline_s * 2 / 3
    silence_ms = round(1000 * min(_LONGEST_SILENCE_S, settings.deadline_s / 3))
    options = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, 2 * silence_ms, cv2.CAP_PROP_READ_TIMEOUT_MSEC, silence_ms]
    options += [cv2.CAP_PROP_N_THREADS, 1]  # each thread would hold frames of its own
    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = "rtsp_transport;tcp|allowed_media_types;video"
    with _overheard() as complaints:
        stream = cv2.VideoCapture(_url_with_login(settings.address), cv2.CAP_FFMPEG, options)
        try:
            cause = likely_cause(complaints())
            if not stream.isOpened():
                raise DeviceError(f"{settings.address}: {cause or 'the stream does not open; check `url`'}")
            return _whole_key_frame(stream, complaints, end, settings.address)
        finally:
            stream.release()


def _whole_key_frame(
    stream: cv2.VideoCapture, complaints: Callable[[], bytes], end: float, address: Address
) -> bytes:
    damage = None
    while time.monotonic() < end and stream.grab():
        is_spoilt = _DECODER_DAMAGE.search(complaints())
        if stream.get(cv2.CAP_PROP_FRAME_TYPE) == ord("I"):
            is_read, frame = stream.retrieve()
            damage = "arrives with parts missing" if is_spoilt or not is_read else find_damage(frame)
            if damage is None:
                return encode(frame)
    if damage:
        raise damage_error(damage)
    raise DeviceError(
        f"{address} sent no key frame in time; shorten the camera's I-frame interval, or raise `deadline_s`"
    )


def _url_with_login(address: Address) -> str:
    login = f"{quote(address.username, safe='')}:{quote(address.password, safe='')}@"
    return f"rtsp://{login if address.username else ''}{address.authority}{address.target}"


@contextmanager
def _overheard() -> Iterator[Callable[[], bytes]]:
    """Takes what FFmpeg prints, which has the URL in it. Yields a function that returns what is new."""
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    os.set_blocking(writing, False)
    originals = {stream: os.dup(stream) for stream in (1, 2)}
    with os.fdopen(reading, "rb", 0) as heard, os.fdopen(writing, "wb", 0):
        try:
            for stream in originals:
                os.dup2(writing, stream)
            yield lambda: heard.read() or b""
        finally:
            for stream, original in originals.items():
                os.dup2(original, stream)
                os.close(original)
