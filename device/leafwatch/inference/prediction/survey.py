"""The site's standing risk, from its lab values and a survey model."""

import zlib
from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo

from leafwatch.agronomy.prediction_settings import SeveritySettings, SurveySettings
from leafwatch.base.errors import InputError
from leafwatch.base.reason import Reason
from leafwatch.inference.prediction.manifest import Input
from leafwatch.inference.prediction.predictor import Predictor
from leafwatch.inference.prediction.tensors import category_key
from leafwatch.records.alert import Alert, Risk, record_id


def survey_risk(
    settings: SurveySettings, node_id: str, zone: tzinfo, now: datetime
) -> tuple[Risk, list[Alert]]:
    """An alert's id repeats through the year, until the site's values change."""
    predictor = Predictor.load(settings.model, "survey", settings)
    [head] = predictor.heads
    require_values(settings, [each for each in predictor.manifest.inputs if each.name in head.inputs])
    prediction = predictor.predict(settings.values)
    level, risk = prediction.level, prediction.risk(now)
    if level not in ("moderate", "high"):
        return risk, []
    new_year = datetime(now.astimezone(zone).year, 1, 1, tzinfo=zone)
    digest = zlib.crc32(repr((settings.above, sorted(settings.values.items()))).encode())
    alert = Alert(
        id=record_id(node_id, settings.name, new_year, "survey", level, f"{digest:08x}"),
        time=now,
        node=node_id,
        kind="forecast",
        subject=settings.name,
        level=level,
        reasons=[Reason("survey-risk", name=settings.name, level=level), *prediction.reasons],
        evidence={"model": predictor.manifest.name, **prediction.to_json(), "inputs": dict(settings.values)},
        valid_until=now + timedelta(days=365),
    )
    return risk, [alert]


def require_values(settings: SeveritySettings | SurveySettings, inputs: Sequence[Input]) -> None:
    """A misspelt key must not pass for a value that was not measured."""
    given = set(map(category_key, settings.values))
    if absent := [f'"{each.name}"' for each in inputs if category_key(each.name) not in given]:
        raise InputError(
            f"{settings.name}: {settings.model} needs {', '.join(absent)}; "
            'add each to `values`, as "" if it was not measured'
        )
