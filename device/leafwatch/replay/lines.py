"""A replay as lines of text: JSON for programs, sentences for people."""

from collections import Counter, deque
from collections.abc import Iterator

from pydantic_core import to_json

from leafwatch.agronomy.infection.machine import NEEDS_IN_WORDS, counted
from leafwatch.records.alert import Alert
from leafwatch.records.hour import HOUR
from leafwatch.replay.run import Replay


def json_lines(replay: Replay) -> Iterator[str]:
    """Each hour, followed by the alerts that it raised."""
    zone, waiting = replay.zone, deque(replay.alerts)
    for hour in replay.hours:
        yield _json(
            {
                "type": "hour",
                "time": hour.start.astimezone(zone).isoformat(),
                "air_temp_c": hour.air_temp_c,
                "rh_pct": hour.rh_pct,
                "rain_mm": hour.rain_mm,
                "wet": hour.wet,
                "wetness_source": hour.wetness_source,
            }
        )
        while waiting and (waiting[0].time <= hour.start + HOUR or hour is replay.hours[-1]):
            alert = waiting.popleft()
            local = {key: getattr(alert, key).astimezone(zone).isoformat() for key in ("time", "valid_until")}
            yield _json({"type": "alert", **vars(alert), **local})


def _json(fields: dict[str, object]) -> str:
    return to_json(fields).decode()


def text_lines(replay: Replay) -> Iterator[str]:
    for alert in replay.alerts:
        yield f"{local_time(replay, alert)}  {alert.level:<8}  {alert.message}"
    if replay.alerts:
        yield ""
    yield describe_hours(replay)
    for name, high, warnings in count_alerts(replay):
        risk = replay.risks[name]
        yield (
            f"{name}: {counted(high, 'high alert')}, {counted(warnings, 'warning')}. "
            f"At the end, {risk.level}: {risk.reason}"
        )


def local_time(replay: Replay, alert: Alert) -> str:
    return alert.time.astimezone(replay.zone).isoformat(" ", "minutes")[:16]


def describe_hours(replay: Replay) -> str:
    hours = replay.hours
    first, last = (hour.start.astimezone(replay.zone).date() for hour in (hours[0], hours[-1]))
    sources = Counter(hour.wetness_source for hour in hours)
    return (
        f"{counted(len(hours), 'hour')} from {first} to {last} ({replay.zone}, {replay.site.setting}), "
        f"{sum(hour.wet is True for hour in hours)} of them wet. "
        f"Wetness was measured in {sources['measured']}, estimated in {sources['estimated']} "
        f"and unknown in {sources['unknown']}."
    )


def count_alerts(replay: Replay) -> list[tuple[str, int, int]]:
    """Each disease's name, high alerts and warnings."""
    counts = Counter((alert.subject, alert.level == "high") for alert in replay.alerts)
    return [(name, counts[name, True], counts[name, False]) for name in replay.risks]


def blind_spots(replay: Replay) -> Iterator[str]:
    """No alerts from a file that lacks a model's inputs must not pass for a safe season."""
    for need, words in NEEDS_IN_WORDS.items():
        blind = [disease.name for disease in replay.site.diseases if need in disease.needs]
        if blind and all(getattr(hour, need) is None for hour in replay.hours):
            yield f"The file gives no {words}, which {', '.join(blind)} cannot do without; see --column."
