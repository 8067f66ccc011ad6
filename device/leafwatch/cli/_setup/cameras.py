"""Finds cameras, and has each take a photo for the default model, which reads whole frames of any crop."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from leafwatch.base.reason import Reason
from leafwatch.cli._setup.dialogue import Dialogue, Flags, problem_in
from leafwatch.config.root import Config
from leafwatch.node.doctor import examine
from leafwatch.sources.cameras.attached import attached_cameras
from leafwatch.sources.found import FoundDevice


def find_cameras(dialogue: Dialogue, flags: Flags) -> Iterator[FoundDevice]:
    """One that was named by a flag is kept though it gives no photo now, since it may be switched off."""
    for source in flags.cameras:
        try:
            camera, problem = _tried(_table(source))
        except ValueError as error:
            dialogue.fail(f"--camera: {problem_in(error)}; that camera is left out")
            continue
        if problem:
            dialogue.fail(f"--camera: {problem}")
        yield camera
    if flags.cameras or not dialogue.is_interactive:
        return
    for table in attached_cameras():
        try:
            yield _working(table)
        except ValueError as error:
            click.echo(f"The {table['type']} camera is left out: {error}")
    question = "A network camera's URL, or a folder that photos arrive in (Enter for none)"
    while typed := dialogue.ask(
        "--camera", None, question, lambda text: _working(_table(text)) if text else None
    ):
        yield typed


def _working(table: dict[str, Any]) -> FoundDevice:
    camera, problem = _tried(table)
    if problem:
        raise ValueError(problem)
    return camera


def _tried(table: dict[str, Any]) -> tuple[FoundDevice, str | None]:
    """With why it gave no photo. Raises ValueError for a table that no camera can have."""
    table = {"name": "camera", **table}
    with TemporaryDirectory() as folder:
        config = Config.model_validate({"node": {"id": "trial", "data_dir": folder}, "cameras": [table]})
        check = next(each for each in examine(config) if each.part.startswith("camera/"))
    camera = FoundDevice(table, notes=(Reason("quoted", text=check.message),))
    return camera, str(check.message) if check.status == "fault" else None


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
