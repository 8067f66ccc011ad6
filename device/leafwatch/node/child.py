"""The child process's side of `inference`. It imports only what is asked of it."""

import logging
from collections.abc import Sequence
from datetime import datetime, tzinfo
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from leafwatch.agronomy.prediction_settings import Scouting, SeveritySettings, SurveySettings
from leafwatch.base.errors import ModelError
from leafwatch.base.model_paths import version_of
from leafwatch.base.quantities import Units
from leafwatch.base.settings import Cultivation
from leafwatch.records.alert import Alert, Risk
from leafwatch.records.scan import WHOLE_PHOTO
from leafwatch.records.verdict import Verdict
from leafwatch.vision.memory import Memory, Report

if TYPE_CHECKING:
    from leafwatch.agronomy.wetness import Estimator
    from leafwatch.records.hour import Hour
    from leafwatch.records.scan import Box, ScanSettings
    from leafwatch.vision.classifier import LeafClassifier

THUMBNAIL_PX = 480

log = logging.getLogger(__name__)

_in_service: dict[str, tuple[object, "LeafClassifier"]] = {}


class Judged(NamedTuple):
    verdict: Verdict
    model: str
    taken_at: datetime | None
    thumbnail: bytes | None
    reports: Sequence[Report] = ()
    memory: Memory | None = None
    is_frozen: bool = False


class Turn(NamedTuple):
    """A photo's place among its camera's. A folder's photo goes by its own time, if it has one."""

    memory: Memory
    time: datetime
    has_clock: bool
    is_live: bool


def load(model: str, threads: int, providers: Sequence[str]) -> None:
    _classifier(model, threads, providers)


def judge(
    model: str,
    threads: int,
    providers: Sequence[str],
    photo: bytes | Path,
    scan: "ScanSettings",
    zone: tzinfo,
    with_thumbnail: bool,
    turn: Turn | None = None,
) -> Judged:
    from leafwatch.vision.decode import Decoder, UnreadableError, read_photo, shrunk_jpeg, taken_at
    from leafwatch.vision.watch import Seen, watch

    classifier = _classifier(model, threads, providers)
    try:
        decoder = Decoder(read_photo(photo) if isinstance(photo, Path) else photo)
    except UnreadableError as error:
        return Judged(Verdict(status="unreadable", cause=error.reason), classifier.manifest.name, None, None)
    if turn is None:
        seen = Seen(classifier.judge(decoder, scan), [])
    else:
        own_time = None if turn.is_live else taken_at(decoder, zone)
        time, has_clock = own_time or turn.time, turn.has_clock or own_time is not None
        seen = watch(turn.memory, classifier, decoder, scan, time, has_clock=has_clock, is_fixed=turn.is_live)
    thumbnail = None
    if seen.reports or (with_thumbnail and seen.verdict.status != "unreadable"):
        boxes = [each.box for each in seen.reports if each.box != WHOLE_PHOTO]
        thumbnail = shrunk_jpeg(decoder, THUMBNAIL_PX, boxes)
    name, memory = classifier.manifest.name, turn.memory if turn else None
    return Judged(
        seen.verdict, name, taken_at(decoder, zone), thumbnail, seen.reports, memory, seen.is_frozen
    )


def shrink(photo: Path, longest_side: int) -> bytes:
    from leafwatch.vision.decode import read_photo, shrunk_jpeg

    return shrunk_jpeg(read_photo(photo), longest_side)


def crop_leaf(photo: Path, box: "Box", leaf_px: int) -> tuple[bytes, "Box"]:
    from leafwatch.vision import crop

    return crop.crop_leaf(photo, box, leaf_px)


def estimate_wetness(model: str, setting: Cultivation, hours: Sequence["Hour"]) -> list[bool | None]:
    return _estimator(model, setting, version_of(model))(hours)


def describe(model: str) -> dict[str, Any]:
    from leafwatch.node.model_tasks import check_model

    return check_model(model).model_dump(mode="json", exclude={"self_test"})


def predict_risk(
    settings: SeveritySettings | SurveySettings,
    node_id: str,
    zone: tzinfo,
    now: datetime,
    hours: Sequence["Hour"],
    scoutings: Sequence[Scouting],
    units: Units,
) -> tuple[Risk, list[Alert]]:
    from leafwatch.inference.prediction.severity import severity_risk
    from leafwatch.inference.prediction.survey import survey_risk

    if isinstance(settings, SurveySettings):
        return survey_risk(settings, node_id, zone, now)
    return severity_risk(settings, node_id, zone, now, hours, scoutings, units)


@lru_cache(maxsize=8)
def _estimator(model: str, setting: Cultivation, _version: object) -> "Estimator":
    """Kept until its file changes."""
    from leafwatch.inference.wetness.model import load_estimator

    return load_estimator(model, setting)


def _classifier(model: str, threads: int, providers: Sequence[str]) -> "LeafClassifier":
    """A file that has changed is taken up; if it is bad, the old model stays in service."""
    from leafwatch.vision.classifier import LeafClassifier

    version = version_of(model)
    loaded_version, classifier = _in_service.get(model, (None, None))
    if classifier is None or version != loaded_version:
        try:
            classifier = LeafClassifier(model, threads, providers)
        except ModelError as error:
            if classifier is None:
                raise
            log.error("The old model stays in service: %s", error)
        _in_service[model] = version, classifier
    return classifier
