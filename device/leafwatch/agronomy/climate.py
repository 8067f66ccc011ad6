"""Finds the pattern in a greenhouse's humid hours, and the one action that would have prevented them.

The default limits are growers' usual ones. The patterns, the remedies' choice and the fruit's lag are ours.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, datetime, time
from itertools import groupby, takewhile
from statistics import fmean, median
from typing import Literal, NamedTuple, get_args

from leafwatch.agronomy.correction import utc_hour
from leafwatch.agronomy.site import Site
from leafwatch.base.psychrometrics import dew_point_c, vpd_kpa
from leafwatch.base.reason import Reason
from leafwatch.base.times import DAY, next_local_hour
from leafwatch.records.climate import Climate, Dampness, Night
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import HOUR, Hour

NEAR_LIMIT_PCT = 3
# An hour's mean this close to the dew point wets the coldest leaves. It is about 94 % humidity.
DEW_WITHIN_C = 1.0
DEW_NIGHT_H = 2
NIGHTS_OF_A_PATTERN = 3
# Fruit closes this share of its gap to the air in an hour, so it follows a steady rise an hour late.
FRUIT_FOLLOWS = 0.5
# A heating holds the temperature. Without one, the air falls by more than this from 23:00 to 04:00.
UNHEATED_FALL_C = 1.5
NOTABLE_CHANGE_H, NOTABLE_SHARE = 2, 0.3
KEPT_FOR = 28 * DAY
# A forecast's error is averaged with as many hours of none, so that one odd night corrects little.
PRIOR_HOURS = 12
_DAWN, _DAYTIME = range(3, 10), range(10, 17)
_DARK = frozenset([*range(18, 24), *range(6)])
_LEAST_DARK_H = 8


class _Air(NamedTuple):
    clock: int
    dampness: Dampness
    temp_c: float
    deficit_kpa: float
    colder: Literal["fruit", "leaves"] | None  # what took dew although the air itself was clear of it


class ClimateRecord:
    """Takes the hours in order, for as long as a crop stands."""

    def __init__(self, site: Site) -> None:
        self._site, self._limits = site, site.climate
        self._airs: dict[date, list[_Air]] = {}  # by night
        self._fruit_c: float | None = None
        self._since: datetime | None = None

    def clear(self) -> None:
        self._airs, self._fruit_c, self._since = {}, None, None

    def see(self, hour: Hour) -> None:
        self._since = self._since or hour.start
        local = hour.start.astimezone(self._site.zone)
        day = (local - 12 * HOUR).date()
        if day not in self._airs:
            self._airs = {each: airs for each, airs in self._airs.items() if day - each < KEPT_FOR}
            self._airs[day] = []
        air_c, rh_pct, limits = hour.air_temp_c, hour.rh_pct, self._limits
        if air_c is None or rh_pct is None:
            self._fruit_c = None
            return
        before_c = air_c if self._fruit_c is None else self._fruit_c
        self._fruit_c = before_c + FRUIT_FOLLOWS * (air_c - before_c)
        dew_c, deficit_kpa = dew_point_c(air_c, rh_pct), vpd_kpa(air_c, rh_pct)
        is_saturated = air_c - dew_c <= DEW_WITHIN_C
        colder: Literal["fruit", "leaves"] | None = None
        if not is_saturated and self._fruit_c <= dew_c:
            colder = "fruit"
        elif not is_saturated and hour.leaf_temp_c is not None and hour.leaf_temp_c <= dew_c:
            colder = "leaves"
        dampness: Dampness = "near" if rh_pct >= limits.max_rh_pct - NEAR_LIMIT_PCT else "dry"
        if rh_pct >= limits.max_rh_pct or deficit_kpa < limits.min_deficit_kpa:
            dampness = "dew" if hour.wet and hour.wetness_source == "measured" else "humid"
        if is_saturated or colder:
            dampness = "dew"
        self._airs[day].append(_Air(local.hour, dampness, air_c, deficit_kpa, colder))

    def is_heated(self) -> bool:
        if self._site.heated is not None:
            return self._site.heated
        temps_c = ({air.clock: air.temp_c for air in airs} for airs in self._airs.values())
        falls_c = [each[23] - each[4] for each in temps_c if 23 in each and 4 in each]
        return len(falls_c) < NIGHTS_OF_A_PATTERN or median(falls_c) <= UNHEATED_FALL_C

    def report(self, now: datetime, dew_expected: datetime | None) -> Climate:
        """A night counts from 06:00 on, and grows until noon."""
        last = (now.astimezone(self._site.zone) - 6 * HOUR).date() - DAY
        recent = {day: airs for day, airs in self._airs.items() if 0 <= (last - day).days < 14 and airs}
        nights = [_night(day, airs) for day, airs in recent.items()]
        telling = [each for each in nights if self._is_bad(each) or _dark_hours(each) >= _LEAST_DARK_H]
        week = [each for each in telling if (last - each.day).days < 7]
        is_young = now - (self._since or now) < (NIGHTS_OF_A_PATTERN - 0.5) * DAY
        is_heated = self.is_heated()
        pattern, marked = self._pattern(week)
        if pattern == "dry" and len(week) < NIGHTS_OF_A_PATTERN:
            summary = Reason("climate-too-new" if is_young else "climate-not-known")
            climate = Climate("unknown", summary)
        elif pattern == "dry":
            findings = (
                Reason("week-was-dry", count=len(week), sound=sum(not self._is_bad(each) for each in week)),
            )
            climate = Climate("dry", Reason("climate-is-dry"), findings)
        else:
            climate = self._damp_week(pattern, [recent[each.day] for each in marked], len(week), is_heated)
        sound = len(list(takewhile(lambda each: not self._is_bad(each), reversed(week))))
        is_mending = pattern in ("humid", "dew") and sound >= NIGHTS_OF_A_PATTERN
        return replace(
            climate,
            summary=Reason("climate-is-mending") if is_mending else climate.summary,
            remedy=None if is_mending else climate.remedy,
            trend=Reason("nights-mended", count=sound) if is_mending else _trend(week, telling[: -len(week)]),
            nights=tuple(nights),
            last_night=week[-1] if week and week[-1].day == last else None,
            is_heated=is_heated,
            is_mending=is_mending,
            is_young=is_young,
            dew_expected=dew_expected,
        )

    def _is_bad(self, night: Night) -> bool:
        return night.dew_h >= DEW_NIGHT_H or night.humid_h >= self._limits.humid_hours

    def _pattern(self, week: Sequence[Night]) -> tuple[Dampness, list[Night]]:
        """With the nights that show it. One night of condensation is enough, since one can infect."""
        if wet := [each for each in week if each.dew_h >= DEW_NIGHT_H]:
            return "dew", wet
        if len(humid := list(filter(self._is_bad, week))) >= NIGHTS_OF_A_PATTERN:
            return "humid", humid
        hours = self._limits.humid_hours
        near = [each for each in week if sum(kind != "dry" for _, kind in each.hours) >= hours]
        return ("near", near) if len(near) >= max(NIGHTS_OF_A_PATTERN, len(week) - 2) else ("dry", [])

    def _damp_week(
        self, pattern: Dampness, nights: Sequence[Sequence[_Air]], recorded: int, is_heated: bool
    ) -> Climate:
        kinds = get_args(Dampness)[get_args(Dampness).index(pattern) :]
        airs = [air for night in nights for air in night if air.dampness in kinds]
        clocks = _usual_hours(airs)
        summary, finding = _WORDS[pattern]
        start = datetime.combine(date(2001, 1, 1), time(clocks[0]), self._site.zone)
        findings = (
            Reason(
                finding if len(clocks) < 24 else "week-was-damp-all-day",
                count=recorded,
                nights=len(nights),
                mean_h=round(len(airs) / len(nights)),
                start=start,
                end=start + len(clocks) * HOUR,
                limit_pct=self._limits.max_rh_pct,
            ),
            Reason("least-deficit", deficit_kpa=round(min(air.deficit_kpa for air in airs), 2)),
        )
        return Climate(pattern, Reason(summary), findings, _remedy(pattern, airs, clocks[0], is_heated))


# The summary and the finding of each damp pattern.
_WORDS = {
    "near": ("climate-is-near", "week-was-near"),
    "humid": ("climate-is-humid", "week-was-humid"),
    "dew": ("climate-has-dew", "week-had-dew"),
}


def _night(day: date, airs: Sequence[_Air]) -> Night:
    kinds = Counter(air.dampness for air in airs)
    hours = tuple((air.clock, air.dampness) for air in airs)
    least_kpa = round(min(air.deficit_kpa for air in airs), 2)
    return Night(day, hours, kinds["humid"] + kinds["dew"], kinds["dew"], least_kpa)


def _dark_hours(night: Night) -> int:
    return sum(clock in _DARK for clock, _ in night.hours)


def _usual_hours(airs: Iterable[_Air]) -> list[int]:
    """The longest run of clock hours that were damp at least half as often as the dampest."""
    counts = Counter(air.clock for air in airs)
    most, from_noon = max(counts.values()), [*range(12, 24), *range(12)]
    runs = groupby(from_noon, lambda clock: 2 * counts[clock] >= most)
    return max((list(run) for is_usual, run in runs if is_usual), key=len)


def _remedy(pattern: Dampness, airs: Sequence[_Air], first_clock: int, is_heated: bool) -> Reason:
    colder = Counter(air.colder for air in airs)
    if 2 * colder["fruit"] > len(airs):
        return Reason("warm-the-fruit" if is_heated else "vent-at-sunrise")
    if not is_heated:
        return Reason("vent-all-night")
    if pattern == "near" or 2 * colder["leaves"] > len(airs):
        return Reason("run-fans")
    if 2 * sum(air.clock in _DAYTIME for air in airs) > len(airs):
        return Reason("vent-by-day")
    return Reason("warm-before-sunrise" if first_clock in _DAWN else "vent-and-heat-at-dusk")


def _trend(week: Sequence[Night], before: Sequence[Night]) -> Reason | None:
    if min(len(week), len(before)) < NIGHTS_OF_A_PATTERN:
        return None
    now_h, before_h = (round(fmean(night.humid_h for night in each)) for each in (week, before))
    if abs(now_h - before_h) < max(NOTABLE_CHANGE_H, NOTABLE_SHARE * before_h):
        return Reason("week-the-same", now_h=now_h) if now_h else None
    return Reason("week-better" if now_h < before_h else "week-worse", now_h=now_h, before_h=before_h)


def dew_tonight(
    site: Site, recorded: Iterable[Hour], forecasts: Sequence[Forecast], now: datetime
) -> datetime | None:
    """When an unheated house will begin to condense. `forecasts` are oldest first.

    Its air is taken to differ from the forecast's by as much as it did on earlier nights.
    """

    def margin_c(hour: Hour | None) -> float | None:
        if hour is None or hour.air_temp_c is None or hour.rh_pct is None:
            return None
        is_dark = hour.start.astimezone(site.zone).hour in _DARK
        return hour.air_temp_c - dew_point_c(hour.air_temp_c, hour.rh_pct) if is_dark else None

    foretold = {utc_hour(hour.start): hour for run in forecasts for hour in run.hours}
    pairs = ((margin_c(hour), margin_c(foretold.get(utc_hour(hour.start)))) for hour in recorded)
    errors_c = [inside - outside for inside, outside in pairs if inside is not None and outside is not None]
    offset_c, morning = sum(errors_c) / (len(errors_c) + PRIOR_HOURS), next_local_hour(now, 6, site.zone)
    ahead = {start: margin_c(hour) for start, hour in foretold.items() if now <= start < morning}
    wet = [start for start, each in ahead.items() if each is not None and each + offset_c <= DEW_WITHIN_C]
    return min(wet) if len(wet) >= DEW_NIGHT_H else None
