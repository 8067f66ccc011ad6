"""Finds cameras, and has each take a photo for the default model, which reads whole frames of any crop."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from leafwatch.base.reason import Reason
from leafwatch.cli._setup.dialogue import Dialogue, Flags
from leafwatch.config.root import Config
from leafwatch.node.doctor import examine
from leafwatch.sources.found import FoundDevice

WEBCAMS = Path("/dev/v4l/by-id")


def find_cameras(dialogue: Dialogue, flags: Flags) -> Iterator[FoundDevice]:
    def try_camera(source: str) -> FoundDevice | None:
        """Raises ValueError if it does not work."""
        if not source:
            return None
        table = {"name": "camera", **_table(source)}
        with TemporaryDirectory() as folder:
            config = Config.model_validate({"node": {"id": "trial", "data_dir": folder}, "cameras": [table]})
            check = next(each for each in examine(config) if each.part.startswith("camera/"))
        if check.status == "fault":
            raise ValueError(check.message)
        return FoundDevice(table, notes=(Reason("quoted", text=check.message),))

    question = "A network camera's URL, or a folder that photos arrive in (Enter for none)"
    if flags.cameras:
        yield from filter(
            None, (dialogue.ask("--camera", each, question, try_camera) for each in flags.cameras)
        )
    elif dialogue.is_interactive:
        for source in _attached():
            try:
                yield from filter(None, [try_camera(source)])
            except ValueError as error:
                click.echo(f"The camera {source} is left out: {error}")
        while camera := dialogue.ask("--camera", None, question, try_camera):
            yield camera


def _attached() -> Iterator[str]:
    if shutil.which("rpicam-still") or shutil.which("libcamera-still"):
        yield "rpicam"
    if shutil.which("nvargus-daemon"):
        yield "jetson"
    yield from map(str, sorted(WEBCAMS.glob("*-video-index0")))


def _table(source: str) -> dict[str, Any]:
    if source.lower() in ("rpicam", "jetson"):
        return {"type": source.lower()}
    if "://" in source:
        return {"type": "rtsp" if source.lower().startswith("rtsp") else "http", "url": source}
    if source.startswith("/dev/"):
        return {"type": "usb", "device": source}
    if not Path(source).expanduser().is_dir():
        raise ValueError("that is no folder; start a camera's address with http:// or rtsp://")
    return {"type": "folder", "path": str(Path(source).expanduser().absolute())}
