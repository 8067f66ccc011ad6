"""The cameras that are another program, which runs under a deadline and with no shell."""

import os
import re
import selectors
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from leafwatch.base.errors import DeviceError
from leafwatch.base.reason import Reason
from leafwatch.isolation.process_group import process_group
from leafwatch.sources.cameras.encoded import LARGEST_PHOTO_BYTES, TOO_LARGE
from leafwatch.sources.cameras.settings import CommandCamera, JetsonCamera, RpicamCamera

FILE = "{file}"

_KEPT_STDERR_BYTES = 4096
_POLL_S = 0.05
# Low enough for the full-resolution modes of the common sensors.
_JETSON_FRAMES_A_SECOND = 10
_CAUSES = {
    rb"\b401\b|unauthori[sz]ed|authorization failed": "camera-login-refused",
    rb"\b403\b|forbidden": "camera-access-refused",
    rb"\b404\b": "camera-path-unknown",
    rb"\b461\b": "cause-no-tcp",
    rb"connection refused|no route to host|unreachable|n.t connect|(not|to) resolve": "cause-unreachable",
    rb"no cameras available": "cause-no-camera",
    rb"timed out|timeout": "cause-timeout",
    rb"certificate": "cause-certificate",
    rb"permission denied|read-only file system": "cause-permission",
    rb"resource busy": "cause-busy",
    rb"no such (file|device)": "cause-absent",
    rb"no space left": "cause-disk-full",
}


def likely_cause(stderr: bytes) -> Reason | None:
    """What a program complained of, in our words: its own may hold a password in any spelling."""
    return next((Reason(code) for sign, code in _CAUSES.items() if re.search(sign, stderr, re.I)), None)


def capture_by_command(settings: CommandCamera) -> bytes:
    """The command is never shown, since it may hold a password."""
    arguments = [argument.get_secret_value() for argument in settings.command]
    return run_for_photo(arguments, settings.deadline_s, "`command`", settings.working_dir)


def capture_by_rpicam(settings: RpicamCamera) -> bytes:
    """OpenCV can open a Raspberry Pi's ribbon camera, but not read it."""
    program = shutil.which("rpicam-still") or shutil.which("libcamera-still")
    if program is None:
        raise DeviceError(Reason("rpicam-absent"))
    arguments = [program, "--nopreview", "--camera", str(settings.index)]
    arguments += ["--timeout", str(max(round(settings.settle_s * 1000), 1))]  # 0 would mean for ever
    arguments += ["--width", str(settings.width), "--height", str(settings.height)]
    return run_for_photo(
        [*arguments, "--output", "-", *settings.options], settings.deadline_s, "rpicam-still"
    )


def capture_by_jetson(settings: JetsonCamera) -> bytes:
    """A Jetson's ribbon camera needs NVIDIA's GStreamer source, and OpenCV's wheels have no GStreamer."""
    frames = round(settings.settle_s * _JETSON_FRAMES_A_SECOND) + 1
    size = f"width={settings.width},height={settings.height}"
    # The source chats on standard output, so each frame overwrites a file and the last, settled one stays.
    pipeline = (
        f"gst-launch-1.0 --quiet nvarguscamerasrc sensor-id={settings.index} num-buffers={frames}"
        f" ! video/x-raw(memory:NVMM),{size},framerate={_JETSON_FRAMES_A_SECOND}/1"
        f" ! nvjpegenc quality=95 ! multifilesink location={FILE}"
    )
    return run_for_photo(pipeline.split(), settings.deadline_s, "gst-launch-1.0")


def run_for_photo(
    arguments: Sequence[str], deadline_s: float, title: str, folder: Path | None = None
) -> bytes:
    """The photo is the program's output, or the file that it writes where an argument says {file}."""
    with ExitStack() as stack:
        file, pipe = None, subprocess.PIPE
        try:
            if any(FILE in argument for argument in arguments):
                file = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "photo.jpg"
                arguments = [argument.replace(FILE, str(file)) for argument in arguments]
            process = stack.enter_context(process_group(arguments, stdout=pipe, stderr=pipe, cwd=folder))
        except (OSError, ValueError):
            raise DeviceError(Reason("program-not-started", program=title)) from None
        try:
            photo, stderr = _collect(process, time.monotonic() + deadline_s)
        except subprocess.TimeoutExpired:
            raise DeviceError(Reason("program-overran", program=title, seconds=deadline_s)) from None
        if file:
            photo = (
                stack.enter_context(file.open("rb")).read(LARGEST_PHOTO_BYTES + 1) if file.is_file() else b""
            )
    if len(photo) > LARGEST_PHOTO_BYTES:
        raise DeviceError(TOO_LARGE)
    if process.returncode or not photo:
        cause = likely_cause(stderr) or Reason("cause-unknown")
        code = "program-failed" if process.returncode else "program-without-photo"
        raise DeviceError(Reason(code, program=title, status=process.returncode, cause=cause))
    return photo


def _collect(process: "subprocess.Popen[bytes]", end: float) -> tuple[bytes, bytes]:
    """Unlike `communicate`, this bounds memory, and does not wait for what the program left running."""
    assert process.stdout and process.stderr
    output, stderr = bytearray(), bytearray()
    with process.stdout, process.stderr, selectors.DefaultSelector() as pipes:
        pipes.register(process.stdout, selectors.EVENT_READ, output)
        pipes.register(process.stderr, selectors.EVENT_READ, stderr)
        while pipes.get_map() and len(output) <= LARGEST_PHOTO_BYTES:
            if time.monotonic() > end:
                raise subprocess.TimeoutExpired("", 0)
            has_ended = process.poll() is not None
            ready = pipes.select(0 if has_ended else _POLL_S)
            if has_ended and not ready:
                break
            for pipe, _ in ready:
                chunk = os.read(pipe.fd, 2**16)
                pipe.data.extend(chunk)
                if not chunk:
                    pipes.unregister(pipe.fileobj)
            del stderr[:-_KEPT_STDERR_BYTES]
    if len(output) > LARGEST_PHOTO_BYTES:
        raise DeviceError(TOO_LARGE)
    process.wait(end - time.monotonic())
    return bytes(output), bytes(stderr)
