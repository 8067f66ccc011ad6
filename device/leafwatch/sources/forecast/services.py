"""What to ask each forecast service, and how to read its answer. Both publish under CC BY 4.0."""

from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from typing import Any, NamedTuple

from leafwatch.base.quantities import QUANTITIES
from leafwatch.base.times import parse_time
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import Hour
from leafwatch.sources.forecast.settings import WeatherForecastSettings

Query = dict[str, str | int | float | None]


class Service(NamedTuple):
    title: str
    host: str
    path: str
    query: Callable[[WeatherForecastSettings, float, float], Query]
    # Reads the answer, given the time that it came. Raises LookupError, TypeError or ValueError.
    read: Callable[[Any, datetime], Forecast]


def _hour(start: datetime, *numbers: Any) -> Hour:
    values: dict[str, Any] = {}
    for name, number in zip(("air_temp_c", "rh_pct", "wind_ms", "rain_mm"), numbers, strict=True):
        if number is not None and QUANTITIES[name].lowest <= number <= QUANTITIES[name].highest:
            values[name] = float(number)
    return Hour(start.astimezone(timezone.utc), **values)


def _read_met_norway(answer: Any, _fetched: datetime) -> Forecast:
    """A step's rain is that of the hour after it. Six-hourly steps cannot tell when a leaf is wet."""
    hours = []
    for step in answer["properties"]["timeseries"]:
        if "next_1_hours" in step["data"]:
            air, ahead = step["data"]["instant"]["details"], step["data"]["next_1_hours"].get("details", {})
            numbers = map(air.get, ("air_temperature", "relative_humidity", "wind_speed"))
            hours.append(_hour(parse_time(step["time"]), *numbers, ahead.get("precipitation_amount")))
    return Forecast(parse_time(answer["properties"]["meta"]["updated_at"]), tuple(hours))


def _read_open_meteo(answer: Any, fetched: datetime) -> Forecast:
    """A step's rain is that of the hour before it. The answer does not say when the model ran."""
    hourly, zone = answer["hourly"], timezone(timedelta(seconds=answer["utc_offset_seconds"]))
    times = [datetime.fromisoformat(each).replace(tzinfo=zone) for each in hourly["time"]]
    winds, rains = (hourly.get(key) or [None] * len(times) for key in ("wind_speed_10m", "precipitation"))
    steps = zip(
        times, hourly["temperature_2m"], hourly["relative_humidity_2m"], winds, rains[1:], strict=False
    )
    return Forecast(fetched, tuple(_hour(*step) for step in steps))


SERVICES = {
    "met-norway": Service(
        "MET Norway",
        "https://api.met.no",
        "/weatherapi/locationforecast/2.0/compact",
        lambda settings, north, east: {"lat": north, "lon": east, "altitude": settings.altitude_m},
        _read_met_norway,
    ),
    "open-meteo": Service(
        "Open-Meteo",
        "https://api.open-meteo.com",
        "/v1/forecast",
        lambda settings, north, east: {
            "latitude": north,
            "longitude": east,
            "elevation": settings.altitude_m,
            "hourly": "temperature_2m,relative_humidity_2m,precipitation,wind_speed_10m",
            "wind_speed_unit": "ms",
            "forecast_days": 4,
            "apikey": settings.api_key.get_secret_value() if settings.api_key else None,
        },
        _read_open_meteo,
    ),
}
OPEN_METEO_PAID_HOST = "https://customer-api.open-meteo.com"
