"""Today's severity, predicted from the node's own last weeks."""

from collections.abc import Iterable, Sequence
from datetime import datetime, time, timedelta, tzinfo

from leafwatch.agronomy.prediction_settings import Scouting, SeveritySettings
from leafwatch.base.errors import ModelError
from leafwatch.base.quantities import Units
from leafwatch.base.reason import Reason
from leafwatch.inference.prediction import weeks
from leafwatch.inference.prediction.manifest import Input
from leafwatch.inference.prediction.predictor import Predictor
from leafwatch.inference.prediction.survey import require_values
from leafwatch.records.alert import Alert, Risk, record_id
from leafwatch.records.hour import Hour


def severity_risk(
    settings: SeveritySettings,
    node_id: str,
    zone: tzinfo,
    now: datetime,
    hours: Iterable[Hour],
    scoutings: Iterable[Scouting],
    units: Units = "metric",
) -> tuple[Risk, list[Alert]]:
    """An alert's id repeats through the calendar week, so that each level is announced once a week."""
    predictor = Predictor.load(settings.model, "severity", settings, units)
    inputs, scope = predictor.manifest.inputs, predictor.manifest.scope
    if scope is None:
        raise ModelError(f"{settings.model}: the manifest has no season; export it again")
    _require_measurable(settings.model, inputs)
    require_values(settings, [each for each in inputs if each.role == "site"])

    today = now.astimezone(zone).date()
    weather = weeks.daily_weather(hours, zone)
    scouted = weeks.mean_by_day(
        (each.time.astimezone(zone).date(), each.severity)
        for each in scoutings
        if each.name.casefold() == settings.name.casefold() and each.time <= now
    )
    measured: dict[str, float | None] = {}
    for each in inputs:
        if each.role == "week":
            measured[each.name] = weeks.week_of_year(today)
        elif each.role == "weather" and each.quantity:
            measured[each.name] = weeks.weather_before(weather, each.quantity, today, each.weeks_before)
        elif each.role == "scouting":
            # A model looks back from yesterday, but today's record is the freshest of all.
            is_fresh = each.weeks_before == 1 and today in scouted
            day = today if is_fresh else weeks.record_day(scouted, today, each.weeks_before)
            measured[each.name] = scouted[day] if day else None
            if day:
                predictor.date_scouting(each.name, (today - day).days)
    prediction = predictor.predict({**settings.values, **measured})

    level, risk = prediction.level, prediction.risk(now)
    if level not in ("moderate", "high"):
        return risk, []
    monday = datetime.combine(today - timedelta(days=today.weekday()), time(), zone)
    alert = Alert(
        id=record_id(node_id, settings.name, monday, "forecast", level),
        time=now,
        node=node_id,
        kind="forecast",
        subject=settings.name,
        level=level,
        reasons=[Reason("severity-risk", name=settings.name, level=level), *prediction.reasons],
        evidence={"model": predictor.manifest.name, **prediction.to_json(), "inputs": dict(measured)},
        valid_until=now + timedelta(weeks=1),
    )
    return risk, [alert]


def _require_measurable(model: str, inputs: Sequence[Input]) -> None:
    columns = {each.column for each in inputs if each.role == "weather" and each.quantity not in weeks.WEEKLY}
    if columns:
        raise ModelError(
            f"{model}: a node cannot measure {', '.join(sorted(columns))}; train the model without that, "
            "or say which weekly quantity it is with --input COLUMN=QUANTITY"
        )
