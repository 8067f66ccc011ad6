"""A Raspberry Pi's ribbon camera, which OpenCV can open but not read."""

import shutil

from leafwatch.base.errors import DeviceError
from leafwatch.sources.cameras.program import last_error_line, run_for_photo
from leafwatch.sources.cameras.settings import RpicamCamera


def capture(settings: RpicamCamera) -> bytes:
    program = shutil.which("rpicam-still") or shutil.which("libcamera-still")
    if program is None:
        raise DeviceError("rpicam-still is not installed; run: sudo apt install rpicam-apps-lite")
    arguments = [program, "--nopreview", "--camera", str(settings.index)]
    arguments += ["--timeout", str(max(round(settings.settle_s * 1000), 1))]  # 0 would mean for ever
    arguments += ["--width", str(settings.width), "--height", str(settings.height)]
    arguments += ["--output", "-", *settings.options]
    return run_for_photo(arguments, settings.deadline_s, "rpicam-still", last_error_line)
