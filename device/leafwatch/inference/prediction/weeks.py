"""Weekly weather and scouting as a severity model sees them. Training and the node both use this code.

A prediction for a day rests on the seven whole local days before it, and on the weeks before those.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta, tzinfo
from statistics import fmean

from leafwatch.records.hour import Hour

WEEKS_IN_YEAR = 52
LEAST_HOURS_IN_DAY = 20
LEAST_DAYS_IN_WEEK = 5
LEAST_DAYS_FOR_RAIN = 6  # one shower can be most of a week's rain
RAINY_DAY_MM = 2.5  # as India's weather service counts them, in the country of the rice blast study

# By unit. The wettest week on record had about 5,400 mm.
_POSSIBLE = {
    "°C": (-60, 70),
    "%": (0, 100),
    "mm": (0, 5500),
    "days": (0, 7),
    "h": (0, 24),
    "m/s": (0, 90),
    "W/m²": (0, 1800),
}

DailyWeather = Mapping[date, Mapping[str, float]]


@dataclass(frozen=True)
class WeeklyQuantity:
    """The mean over a week's known days of `over_day`, so that a short gap does not read as no rain."""

    label: str
    unit: str
    of_hour: Callable[[Hour], float | None]
    over_day: Callable[[list[float]], float]
    least_days: int = LEAST_DAYS_IN_WEEK

    @property
    def possible(self) -> tuple[float, float]:
        return _POSSIBLE[self.unit]


def _either(preferred: float | None, other: float | None) -> float | None:
    return other if preferred is None else preferred


def _wet(hour: Hour) -> float | None:
    return _either(hour.wet, hour.sensor_wet)


def _rain(hour: Hour) -> float | None:
    return hour.rain_mm


WEEKLY = {
    "tmax_c": WeeklyQuantity(
        "Mean daily highest temperature",
        "°C",
        lambda hour: _either(hour.air_temp_max_c, hour.air_temp_c),
        max,
    ),
    "tmin_c": WeeklyQuantity(
        "Mean daily lowest temperature", "°C", lambda hour: _either(hour.air_temp_min_c, hour.air_temp_c), min
    ),
    "rh_max_pct": WeeklyQuantity(
        "Mean daily highest humidity", "%", lambda hour: _either(hour.rh_max_pct, hour.rh_pct), max
    ),
    "rh_min_pct": WeeklyQuantity(
        "Mean daily lowest humidity", "%", lambda hour: _either(hour.rh_min_pct, hour.rh_pct), min
    ),
    "rain_mm": WeeklyQuantity("Rain", "mm", _rain, lambda mm: 7 * sum(mm), LEAST_DAYS_FOR_RAIN),
    "rainy_days": WeeklyQuantity(
        "Rainy days", "days", _rain, lambda mm: 7 * (round(sum(mm), 6) >= RAINY_DAY_MM), LEAST_DAYS_FOR_RAIN
    ),
    "air_temp_c": WeeklyQuantity("Mean temperature", "°C", lambda hour: hour.air_temp_c, fmean),
    "rh_pct": WeeklyQuantity("Mean humidity", "%", lambda hour: hour.rh_pct, fmean),
    "rain_mm_per_day": WeeklyQuantity("Rain a day", "mm", _rain, sum, LEAST_DAYS_FOR_RAIN),
    "wet_hours_per_day": WeeklyQuantity("Leaf wetness a day", "h", _wet, lambda wet: 24 * fmean(wet)),
    "wind_ms": WeeklyQuantity("Mean wind", "m/s", lambda hour: hour.wind_ms, fmean),
    "solar_wm2": WeeklyQuantity("Mean solar radiation", "W/m²", lambda hour: hour.solar_wm2, fmean),
}
SIX_VARIABLES = ("tmax_c", "tmin_c", "rh_max_pct", "rh_min_pct", "rain_mm", "rainy_days")


def daily_weather(hours: Iterable[Hour], zone: tzinfo) -> DailyWeather:
    """A quantity is absent from a day that has too few hours of it."""
    by_day: dict[date, list[Hour]] = defaultdict(list)
    for hour in hours:
        by_day[hour.start.astimezone(zone).date()].append(hour)
    return {day: _sum_up(its_hours) for day, its_hours in by_day.items()}


def _sum_up(hours: list[Hour]) -> dict[str, float]:
    day = {}
    for name, quantity in WEEKLY.items():
        known = [value for value in map(quantity.of_hour, hours) if value is not None]
        if len(known) >= LEAST_HOURS_IN_DAY:
            day[name] = quantity.over_day(known)
    return day


def weather_before(weather: DailyWeather, name: str, day: date, weeks: int) -> float | None:
    """`weeks` = 1 is the seven days that end the evening before `day`."""
    days = (weather.get(day - timedelta(days=7 * weeks - offset), {}) for offset in range(7))
    known = [each[name] for each in days if name in each]
    return fmean(known) if len(known) >= WEEKLY[name].least_days else None


def record_day(records: Mapping[date, float], day: date, weeks: int) -> date | None:
    """Of the latest record whose age on `day` rounds to `weeks`; anything younger counts as one week."""
    youngest = 1 if weeks == 1 else 7 * weeks - 3
    days = (day - timedelta(days=age) for age in range(youngest, 7 * weeks + 4))
    return next((each for each in days if each in records), None)


def record_before(records: Mapping[date, float], day: date, weeks: int) -> float | None:
    found = record_day(records, day, weeks)
    return None if found is None else records[found]


def mean_by_day(records: Iterable[tuple[date, float]]) -> dict[date, float]:
    """Several plots may be scored on one day."""
    by_day: dict[date, list[float]] = defaultdict(list)
    for day, value in records:
        by_day[day].append(value)
    return {day: fmean(values) for day, values in by_day.items()}


def week_of_year(day: date) -> int:
    """Week 1 is 1 to 7 January, and week 52 takes the days that are left over."""
    return min((day.timetuple().tm_yday + 6) // 7, WEEKS_IN_YEAR)


def first_day(year: int, week: int) -> date:
    return date(year, 1, 1) + timedelta(weeks=week - 1)


def runs_of_weeks(season: Sequence[int]) -> list[tuple[int, int]]:
    """The first and last week of each unbroken part."""
    starts = [week for week in season if (week - 2) % WEEKS_IN_YEAR + 1 not in season] or [1]
    ends = [week for week in season if week % WEEKS_IN_YEAR + 1 not in season] or [WEEKS_IN_YEAR]
    return list(zip(starts, ends, strict=True))


def describe_weeks(season: Sequence[int]) -> str:
    """Such as "48 to 6 and 22 to 30"."""
    return " and ".join(f"{start} to {end}" for start, end in runs_of_weeks(season))
