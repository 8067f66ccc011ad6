"""Runs a program that takes a photo, under a deadline and with no shell."""

import os
import selectors
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from leafwatch.base.errors import DeviceError
from leafwatch.isolation.process_group import describe_end, process_group
from leafwatch.sources.cameras.encoded import LARGEST_PHOTO_BYTES, TOO_LARGE

FILE = "{file}"

_KEPT_STDERR_BYTES = 4096
_POLL_S = 0.05


def run_for_photo(
    arguments: Sequence[str],
    deadline_s: float,
    title: str,
    explain: Callable[[bytes], str],
    working_dir: Path | None = None,
) -> bytes:
    """The photo is the program's output, or the file that it writes where an argument says {file}.

    Messages call the program `title`, and `explain` turns its standard error into their last part.
    """
    with ExitStack() as stack:
        file = None
        try:
            if any(FILE in argument for argument in arguments):
                file = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "photo.jpg"
                arguments = [argument.replace(FILE, str(file)) for argument in arguments]
            process = stack.enter_context(
                process_group(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=working_dir)
            )
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else "an argument is not valid"
            raise DeviceError(f"{title} cannot be started ({reason}); check that it is installed") from None
        try:
            photo, stderr = _collect(process, time.monotonic() + deadline_s)
        except subprocess.TimeoutExpired:
            raise DeviceError(f"{title} did not finish within {deadline_s:g} s, and was ended") from None
        if process.returncode:
            raise DeviceError(f"{title} failed with {describe_end(process.returncode)}: {explain(stderr)}")
        if file:
            photo = _read_start(file) if file.is_file() else b""
    if len(photo) > LARGEST_PHOTO_BYTES:
        raise DeviceError(TOO_LARGE)
    if not photo:
        raise DeviceError(f"{title} wrote no photo to {FILE if file else 'its output'}: {explain(stderr)}")
    return photo


def last_error_line(stderr: bytes) -> str:
    """For a program that was given no password."""
    lines = [line.strip() for line in stderr.decode(errors="replace").splitlines() if line.strip()]
    errors = [line for line in lines if "error" in line.lower()] or lines[-1:]
    return " ".join(errors[-2:])[:300] or "it said nothing"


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


def _read_start(file: Path) -> bytes:
    with file.open("rb") as content:
        return content.read(LARGEST_PHOTO_BYTES + 1)
