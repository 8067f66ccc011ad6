"""The child process's side of `inference`. It imports only what is asked of it."""

import logging
from collections.abc import Sequence
from datetime import datetime, tzinfo
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from leafwatch.agronomy.prediction_settings import ForecastSettings, Scouting, SurveySettings
from leafwatch.base.errors import ModelError
from leafwatch.base.model_paths import version_of
from leafwatch.base.quantities import Units
from leafwatch.base.settings import Cultivation
from leafwatch.records.alert import Alert, Risk
from leafwatch.records.verdict import DISEASED, Verdict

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
) -> Judged:
    from leafwatch.vision.decode import Decoder, UnreadableError, read_photo, shrunk_jpeg, taken_at

    classifier = _classifier(model, threads, providers)
    try:
        decoder = Decoder(read_photo(photo) if isinstance(photo, Path) else photo)
    except UnreadableError as error:
        return Judged(Verdict(status="unreadable", cause=error.reason), classifier.manifest.name, None, None)
    verdict = classifier.judge(decoder, scan)
    wants_thumbnail = (
        verdict.symptoms or verdict.label == DISEASED or (with_thumbnail and verdict.status != "unreadable")
    )
    thumbnail = shrunk_jpeg(decoder, THUMBNAIL_PX) if wants_thumbnail else None
    return Judged(verdict, classifier.manifest.name, taken_at(decoder, zone), thumbnail)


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
    settings: ForecastSettings | SurveySettings,
    node_id: str,
    zone: tzinfo,
    now: datetime,
    hours: Sequence["Hour"],
    scoutings: Sequence[Scouting],
    units: Units,
) -> tuple[Risk, list[Alert]]:
    from leafwatch.inference.prediction.severity import forecast_risk
    from leafwatch.inference.prediction.survey import survey_risk

    if isinstance(settings, SurveySettings):
        return survey_risk(settings, node_id, zone, now)
    return forecast_risk(settings, node_id, zone, now, hours, scoutings, units)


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
