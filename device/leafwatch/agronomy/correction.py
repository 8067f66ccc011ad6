"""Corrects a weather forecast by how its earlier runs differed from what the station then measured."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from leafwatch.agronomy.wetness import RULE_RH_PCT
from leafwatch.base.times import DAY
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import Hour

LEARNT_FROM = 30 * DAY
# As many hours without error are averaged in, so that a few days of record correct only part of the way.
PRIOR_HOURS = 6
LEAST_COMPARED_HOURS = 5 * 24
LEAST_RAIN_MM = 0.2  # one tip of a common gauge
RH_LIMITS_PCT = (75, 98)


class Correction:
    """Offsets of temperature and humidity by time of day, and the humidity at which these leaves are wet."""

    def __init__(self, recorded: Iterable[Hour], forecasts: Sequence[Forecast]) -> None:
        """`forecasts` are oldest first. Each recorded hour is set against the last run that foretold it."""
        foretold = {
            utc_hour(hour.start): hour for run in forecasts for hour in run.hours if hour.start >= run.issued
        }
        pairs = [(foretold[start], hour) for hour in recorded if (start := utc_hour(hour.start)) in foretold]
        self._temp_offsets_c = _offsets(pairs, "air_temp_c")
        self._rh_offsets_pct = _offsets(pairs, "rh_pct")
        self._wet_from_pct = self._matching_threshold(pairs)

    def apply(self, hour: Hour, start: datetime) -> Hour:
        """The hour as the station is likely to record it, with its wetness judged."""
        temp_c, rh_pct, rain_mm = hour.air_temp_c, self._rh_pct(hour), _rain_mm(hour)
        if temp_c is not None:
            temp_c += self._temp_offsets_c[hour.start.hour]
        # Either rain or humid air wets a leaf, so only a forecast of both can call it dry.
        is_wet = bool(rain_mm) or (rh_pct or 0) >= self._wet_from_pct
        wet = None if temp_c is None or (not is_wet and None in (rain_mm, rh_pct)) else is_wet
        return Hour(
            start,
            air_temp_c=temp_c,
            rh_pct=rh_pct,
            rain_mm=rain_mm,
            wind_ms=hour.wind_ms,
            estimated_wet=wet,
            wet=wet,
            wetness_source="unknown" if wet is None else "estimated",
        )

    def _rh_pct(self, hour: Hour) -> float | None:
        return None if hour.rh_pct is None else min(hour.rh_pct + self._rh_offsets_pct[hour.start.hour], 100)

    def _matching_threshold(self, pairs: list[tuple[Hour, Hour]]) -> float:
        """The humidity at which the past runs would have given as many wet hours as the block had."""
        judged = [
            (ahead, seen) for ahead, seen in pairs if None not in (seen.wet, ahead.rh_pct, ahead.rain_mm)
        ]
        if len(judged) < LEAST_COMPARED_HOURS:
            return RULE_RH_PCT["field"]
        rainless = sorted(self._rh_pct(ahead) or 0 for ahead, _ in judged if not _rain_mm(ahead))
        dry_hours = sum(not seen.wet for _, seen in judged)
        lowest, highest = RH_LIMITS_PCT
        return min(max(rainless[dry_hours], lowest), highest) if dry_hours < len(rainless) else highest


def utc_hour(start: datetime) -> datetime:
    """Forecasts keep UTC's hours, while a block's begin at half past in a zone such as India's."""
    return start.replace(minute=0) if start.minute else start


def _rain_mm(hour: Hour) -> float | None:
    """Weather models drizzle on far more hours than gauges do."""
    return 0 if hour.rain_mm is not None and hour.rain_mm < LEAST_RAIN_MM else hour.rain_mm


def _offsets(pairs: list[tuple[Hour, Hour]], quantity: str) -> list[float]:
    """For each hour of the day in UTC, the mean error in it and the two beside it."""
    sums, counts = [0.0] * 24, [0] * 24
    for ahead, seen in pairs:
        foretold, measured = getattr(ahead, quantity), getattr(seen, quantity)
        if foretold is not None and measured is not None:
            sums[ahead.start.hour] += measured - foretold
            counts[ahead.start.hour] += 1
    around = [(at - 1, at, (at + 1) % 24) for at in range(24)]
    return [sum(sums[at] for at in near) / (PRIOR_HOURS + sum(counts[at] for at in near)) for near in around]
