"""One photo of a round: its verdict, and when and where it was taken."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image

from leafwatch.records.scan import ScanSettings
from leafwatch.records.verdict import Verdict
from leafwatch.vision.classifier import LeafClassifier
from leafwatch.vision.decode import Decoder, UnreadableError, camera_time, read_photo
from leafwatch.vision.memory import Memory, Report
from leafwatch.vision.preprocess import Patch
from leafwatch.vision.watch import watch

Files = tuple[Path, Path | None]
"""A photo, and where to draw what the model saw."""


class Position(NamedTuple):
    latitude: float
    longitude: float


@dataclass(frozen=True)
class JudgedPhoto:
    path: Path
    verdict: Verdict
    taken: datetime | None = None
    """By the camera's clock, with its zone if it names one."""
    position: Position | None = None
    reports: Sequence[Report] = ()
    """For a fixed camera's frame: the alerts and questions that the node would have raised."""

    def tags(self) -> dict[str, str | float | None]:
        latitude, longitude = self.position or (None, None)
        taken = self.taken.isoformat() if self.taken else None
        return {"taken": taken, "latitude": latitude, "longitude": longitude}


def judge_photo(
    classifier: LeafClassifier, files: Files, scan: ScanSettings, memory: Memory | None = None
) -> JudgedPhoto:
    """With a `memory`, the photo is that fixed camera's next frame."""
    path, drawing = files
    try:
        decoder = Decoder(read_photo(path))
    except UnreadableError as error:
        return JudgedPhoto(path, Verdict(status="unreadable", cause=error.reason).worded(str))
    taken = camera_time(decoder.image)
    reports: list[Report] = []
    patches: list[Patch] = []
    if memory is None:
        verdict, patches = classifier.examine(decoder, scan)
    else:
        taken = _frame_time(path)
        verdict, reports, _ = watch(memory, classifier, decoder, scan, taken, is_fixed=True)
    if drawing and verdict.status != "unreadable":
        from leafwatch.vision.annotate import annotate

        drawing.parent.mkdir(parents=True, exist_ok=True)
        drawing.write_bytes(annotate(decoder, verdict, patches, classifier.manifest))
    return JudgedPhoto(path, verdict.worded(str), taken, _position(decoder.image), reports)


def judge_frames(
    classifier: LeafClassifier, frames: Sequence[Files], scan: ScanSettings
) -> Iterator[JudgedPhoto]:
    """One fixed camera's frames, in the order of their own times."""
    memory = Memory()
    for files in sorted(frames, key=lambda files: _frame_time(files[0])):
        yield judge_photo(classifier, files, scan, memory)


def _frame_time(path: Path) -> datetime:
    """From its EXIF, in this computer's zone unless it names one; or else when the file was last changed."""
    try:
        return (camera_time(Decoder(read_photo(path)).image) or _changed_at(path)).astimezone()
    except (UnreadableError, OverflowError, ValueError):
        return _changed_at(path)


def _changed_at(path: Path) -> datetime:
    return datetime.fromtimestamp(
        (path.stat() if path.exists() else path.lstat()).st_mtime, timezone.utc
    ).astimezone()


def _position(image: Image.Image) -> Position | None:
    tag = ExifTags.GPS
    try:
        gps = image.getexif().get_ifd(ExifTags.IFD.GPSInfo)
        latitude = _degrees(gps[tag.GPSLatitude]) * {"N": 1, "S": -1}[gps[tag.GPSLatitudeRef][0].upper()]
        longitude = _degrees(gps[tag.GPSLongitude]) * {"E": 1, "W": -1}[gps[tag.GPSLongitudeRef][0].upper()]
    except Exception:  # absent, blank or damaged: cameras write anything here
        return None
    # A camera without a fix writes zeros, or marks the position as void.
    has_fix = (latitude, longitude) != (0, 0) and gps.get(tag.GPSStatus) != "V"
    return (
        Position(latitude, longitude) if has_fix and abs(latitude) <= 90 and abs(longitude) <= 180 else None
    )


def _degrees(parts: Sequence[float]) -> float:
    """From degrees, minutes and seconds."""
    return round(sum(float(part) / 60.0**place for place, part in enumerate(parts)), 6)
