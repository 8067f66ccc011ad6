"""One photo of a round: its verdict, and when and where it was taken."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image

from leafwatch.records.scan import ScanSettings
from leafwatch.records.verdict import Verdict
from leafwatch.vision.classifier import LeafClassifier
from leafwatch.vision.decode import Decoder, UnreadableError, camera_time, read_photo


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

    def tags(self) -> dict[str, str | float | None]:
        latitude, longitude = self.position or (None, None)
        taken = self.taken.isoformat() if self.taken else None
        return {"taken": taken, "latitude": latitude, "longitude": longitude}


def judge_photo(
    classifier: LeafClassifier, files: tuple[Path, Path | None], scan: ScanSettings
) -> JudgedPhoto:
    """`files` are the photo, and where to draw what the model saw."""
    path, drawing = files
    try:
        decoder = Decoder(read_photo(path))
    except UnreadableError as error:
        return JudgedPhoto(path, Verdict(status="unreadable", cause=error.reason).worded(str))
    verdict, patches = classifier.examine(decoder, scan)
    if drawing and verdict.status != "unreadable":
        from leafwatch.vision.annotate import annotate

        drawing.parent.mkdir(parents=True, exist_ok=True)
        drawing.write_bytes(annotate(decoder, verdict, patches, classifier.manifest))
    return JudgedPhoto(path, verdict.worded(str), camera_time(decoder.image), _position(decoder.image))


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
