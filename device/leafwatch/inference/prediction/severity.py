"""Today's severity forecast, from the node's own last weeks."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta, tzinfo

from leafwatch.agronomy.prediction_settings import ForecastSettings, Scouting
from leafwatch.base.errors import ModelError
from leafwatch.inference.prediction import weeks
from leafwatch.inference.prediction.manifest import NEAR_ZERO, Input
from leafwatch.inference.prediction.predictor import Predictor
from leafwatch.inference.prediction.survey import require_values
from leafwatch.records.alert import Alert, Level, Risk, record_id
from leafwatch.records.hour import Hour

_LEVELS: list[tuple[float, Level]] = [(1, "high"), (0.5, "moderate"), (NEAR_ZERO, "low"), (0, "none")]


def forecast_risk(
    settings: ForecastSettings,
    node_id: str,
    zone: tzinfo,
    now: datetime,
    hours: Iterable[Hour],
    scoutings: Iterable[Scouting],
) -> tuple[Risk, list[Alert]]:
    """An alert's id repeats through the calendar week, so that each level is announced once a week."""
    predictor = Predictor.load(settings.model, "severity")
    inputs, forecasting = predictor.manifest.inputs, predictor.manifest.forecasting
    if forecasting is None:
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
    if today in scouted:  # a model looks back from yesterday, but this record is the freshest of all
        scouted[today - timedelta(days=1)] = scouted[today]
    measured = {each.name: _measure(each, today, weather, scouted) for each in inputs if each.role != "site"}
    prediction = predictor.predict({**settings.values, **measured})

    reason = prediction.in_words
    if prediction.value is None or not prediction.beats_baseline:
        return Risk(time=now, level="unknown", progress=None, reason=reason), []
    progress = prediction.value / (settings.high_from or forecasting.high_from)
    level = next(level for least, level in _LEVELS if progress >= least)
    risk = Risk(time=now, level=level, progress=min(progress, 1), reason=reason)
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
        message=f"The risk of {settings.name} is {level} this week. {reason}",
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


def _measure(
    wanted: Input, today: date, weather: weeks.DailyWeather, scouted: dict[date, float]
) -> float | None:
    if wanted.role == "week":
        return weeks.week_of_year(today)
    if wanted.quantity is None:
        return weeks.record_before(scouted, today, wanted.weeks_before)
    return weeks.weather_before(weather, wanted.quantity, today, wanted.weeks_before)
