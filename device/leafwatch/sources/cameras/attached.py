"""The cameras that may be attached to this board, as tables of the settings."""

import shutil
from collections.abc import Iterator
from pathlib import Path

WEBCAMS = Path("/dev/v4l/by-id")


def attached_cameras() -> Iterator[dict[str, str]]:
    if shutil.which("rpicam-still") or shutil.which("libcamera-still"):
        yield {"type": "rpicam"}
    if shutil.which("nvargus-daemon"):
        yield {"type": "jetson"}
    yield from ({"type": "usb", "device": str(path)} for path in sorted(WEBCAMS.glob("*-video-index0")))
