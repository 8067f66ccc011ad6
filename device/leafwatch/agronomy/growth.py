"""Each crop's growth stage: estimated from degree-days, corrected by the grower, or else a guess.

Days that were not recorded may have been as cold as in the coldest orchards or as warm as in the warmest, so
a deciduous crop has a least and a most sum of degree-days. Every stage between the two is possible.
Nothing here is older than a year.
"""

import math
from collections import UserDict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from statistics import fmean
from typing import Literal, NamedTuple, Protocol

from leafwatch.agronomy.copyable import Copyable
from leafwatch.agronomy.crops import GROWING, crop_stages, known_crops
from leafwatch.agronomy.local_time import DAY, next_local_hour
from leafwatch.agronomy.place import TROPIC_DEG, Place, last_midwinter, rough_latitude
from leafwatch.records.diary import StageEntry
from leafwatch.records.hour import Hour
from leafwatch.records.stage import Stage
from leafwatch.text.wording import Wording

# Days after midwinter. Warmth in the first month moves no buds, which still lack their chilling.
_BUDS_WAKE, _EARLIEST_HARVEST, _LATEST_HARVEST, _WINTER_BEGINS = 31, 150, 319, 334
_WINTER_BELOW_C = 13
_DAYS_THAT_SHOW_A_WARM_WINTER = 14
_HOURS_OF_A_RECORDED_DAY = 18
# So many unrecorded days in a row are taken to have been like the day before them.
_SHORT_GAP_DAYS = 7
# After a harvest the ground may be planted again without a word, and sooner under cover.
_BARE_FOR = {"field": 30 * DAY, "greenhouse": 14 * DAY}
# A stage that is entered without a date, this soon after its estimate, is taken to have just begun.
_NEAR_THE_ESTIMATE = 7 * DAY
# Otherwise it may be nearly over. Flowers that open the next day need about this long to grow fire blight.
_ENTRY_HOLDS_FOR = 4 * DAY
_YEAR = 365 * DAY
_METRIC = Wording()


def coldest_mean_c(days_after_midwinter: int) -> float:
    """From -7 °C in winter to 17 °C in summer."""
    return 5 - 12 * math.cos(2 * math.pi * (days_after_midwinter - 20) / 365)


def warmest_mean_c(days_after_midwinter: int) -> float:
    """From 11 °C in winter to 27 °C in summer."""
    return 19 - 8 * math.cos(2 * math.pi * (days_after_midwinter - 20) / 365)


class Day(NamedTuple):
    date: date
    temp_c: float | None
    rain_mm: float | None


@dataclass(frozen=True)
class Growth:
    """Where a crop stands on one day. `days` and `began` reach back to midwinter."""

    crop: str
    stage: Stage
    source: Literal["entered", "estimated", "guessed"]
    possible: frozenset[Stage]
    began: Mapping[Stage, date] = field(default_factory=dict)
    days: Sequence[Day] = field(default=(), repr=False)

    @property
    def is_guess(self) -> bool:
        return self.source == "guessed"

    @property
    def since(self) -> date | None:
        return self.began.get(self.stage)

    @property
    def name(self) -> str:
        return crop_stages(self.crop).get(self.stage, "in leaf")

    @property
    def question(self) -> str | None:
        if not self.is_guess:
            return None
        if self.stage == "planted":
            return f"When was the {self.crop} crop planted?"
        *others, last = crop_stages(self.crop).values()
        return f"Which stage has the {self.crop} crop reached: {', '.join(others)} or {last}?"

    def describe(self, words: Wording = _METRIC) -> str:
        crop = f"The {self.crop} crop"
        if self.is_guess:
            return f"{crop}'s stage is not known, so it is taken to be open to infection."
        if not crop_stages(self.crop):
            return f"{crop} is in leaf all year."
        state = {"dormant": "is dormant", "planted": "was planted", "harvest": "was harvested"}
        when = (
            f" on {words.day(datetime.combine(self.since, time(12), words.zone))}"
            if self.since and self.stage != "dormant"
            else ""
        )
        how = "as entered" if self.source == "entered" else "by estimate"
        return f"{crop} {state.get(self.stage, f'reached {self.name}')}{when}, {how}."


class OfCrops(Protocol):
    @property
    def crops(self) -> Sequence[str]: ...


class Stages(Copyable):
    """The crops of one block, which is fed each hour in turn."""

    def __init__(self, diseases: Iterable[OfCrops], place: Place, entries: Iterable[StageEntry] = ()) -> None:
        names = dict.fromkeys(crop for disease in diseases for crop in disease.crops)
        self._place = place
        self._entries: dict[str, dict[date, StageEntry]] = {name: {} for name in names}
        self._years: dict[str, _DeciduousYear] = {}
        self._days: tuple[Day, ...] = ()
        self._today: date | None = None
        self._midnight: datetime | None = None
        self._hours: list[Hour] = []
        self._last_temps: Sequence[float] = ()
        self._gap_days = 0
        self._winter_temps: list[float] = []
        # Not a dict, of which a copy would get its own: a new object means a new day.
        self.growth: Mapping[str, Growth] = UserDict({name: _guess(name) for name in names})
        self.enter(entries)

    def enter(self, entries: Iterable[StageEntry]) -> None:
        in_order = sorted(entries, key=lambda entry: entry.time)
        for name in self._entries:
            self._entries[name] = {
                entry.time.astimezone(self._place.zone).date(): entry
                for entry in in_order
                if entry.crop in (None, name) and entry.stage in crop_stages(name)
            }
        for name, year in self._years.items():
            year.entries = self._entries[name]

    def copy(self) -> "Stages":
        twin = super().copy()
        twin._years = {name: year.copy() for name, year in self._years.items()}
        return twin

    def step(self, hour: Hour) -> Mapping[str, Growth]:
        """The result is the same object all through a local day."""
        if self._midnight is None or hour.start >= self._midnight:
            self._midnight = next_local_hour(hour.start, 0, self._place.zone)
            today = hour.start.astimezone(self._place.zone).date()
            self._move_to(today)
            has_winter = self._has_winter(today, hour)
            self.growth = UserDict({name: self._growth(name, today, has_winter) for name in self._entries})
        self._hours.append(hour)
        return self.growth

    def _move_to(self, today: date) -> None:
        midwinter = last_midwinter(self._place, today)
        if self._today is None or self._today < midwinter:
            self._today, self._days, self._hours, self._last_temps = midwinter, (), [], ()
            self._years = {
                name: _DeciduousYear(name, midwinter, entries)
                for name, entries in self._entries.items()
                if known_crops()[name].habit == "deciduous"
            }
        while self._today < today:
            self._close_day(self._today, (self._today - midwinter).days)
            self._today += DAY

    def _close_day(self, day: date, days_on: int) -> None:
        temps = [hour.air_temp_c for hour in self._hours if hour.air_temp_c is not None]
        rains = [hour.rain_mm for hour in self._hours if hour.rain_mm is not None]
        self._hours = []
        if len(temps) >= _HOURS_OF_A_RECORDED_DAY:
            self._last_temps, self._gap_days = temps, 0
        else:
            self._gap_days += 1
        stand_in = self._last_temps if self._gap_days <= _SHORT_GAP_DAYS else ()
        self._days += (Day(day, fmean(stand_in) if stand_in else None, sum(rains) if rains else None),)
        if days_on == _WINTER_BEGINS:
            self._winter_temps = []
        if temps and not _BUDS_WAKE <= days_on < _WINTER_BEGINS:
            self._winter_temps.append(fmean(temps))
        for year in self._years.values():
            year.close_day(day, stand_in)

    def _has_winter(self, today: date, hour: Hour) -> bool:
        """In the tropics, under cover, or with the hemisphere unknown, only the record can show one."""
        is_temperate = self._place.setting == "field" and abs(rough_latitude(self._place) or 0) >= TROPIC_DEG
        if is_temperate and len(self._winter_temps) < _DAYS_THAT_SHOW_A_WARM_WINTER:
            return True
        if self._winter_temps:
            return fmean(self._winter_temps) < _WINTER_BELOW_C
        is_winter = not _BUDS_WAKE <= (today - last_midwinter(self._place, today)).days < _WINTER_BEGINS
        return is_winter and hour.air_temp_c is not None and hour.air_temp_c < _WINTER_BELOW_C

    def _growth(self, name: str, today: date, has_winter: bool) -> Growth:
        if not self._place.date_known or known_crops()[name].habit == "evergreen":
            return _guess(name)
        bare_for = _BARE_FOR[self._place.setting]
        if name in self._years:
            return self._years[name].growth(today, has_winter, bare_for, self._days)
        if day := max((day for day in self._entries[name] if day <= today), default=None):
            stage = self._entries[name][day].stage
            if today - day < (_YEAR if stage == "planted" else bare_for):
                return Growth(name, stage, "entered", frozenset([stage]), {stage: day})
        return _guess(name)


def _guess(name: str) -> Growth:
    crop = known_crops()[name]
    if crop.habit == "deciduous":
        return Growth(name, "bud-break", "guessed", frozenset(GROWING) & frozenset(crop.degree_days))
    return Growth(
        name, "planted", "guessed" if crop.habit == "annual" else "estimated", frozenset(["planted"])
    )


class _DeciduousYear(Copyable):
    """One crop, from one midwinter to the next."""

    def __init__(self, name: str, midwinter: date, entries: Mapping[date, StageEntry]) -> None:
        self._name = name
        self._crop = known_crops()[name]
        self._midwinter = midwinter
        self.entries = entries
        self._least = self._most = 0.0
        self._began: dict[Stage, date] = {}
        self._entered: Stage | None = None
        self._entered_on = midwinter
        self._rests_since: date | None = None
        self._take_entry(midwinter)

    def close_day(self, day: date, temps: Sequence[float]) -> None:
        days_on, base_c = (day - self._midwinter).days, self._crop.base_c
        if days_on >= _BUDS_WAKE or self._least:
            before = self._stage_at(self._least)
            if temps:
                least = most = sum(temp_c - base_c for temp_c in temps if temp_c > base_c) / len(temps)
            else:
                least = max(coldest_mean_c(days_on) - base_c, 0)
                most = max(warmest_mean_c(days_on) - base_c, 0)
            self._least += least
            self._most += most
            if self._least == self._most and (stage := self._stage_at(self._least)) != before:
                self._began[stage] = day + DAY
        self._take_entry(day + DAY)

    def _take_entry(self, day: date) -> None:
        entry = self.entries.get(day)
        if entry is None:
            return
        stage, sums = entry.stage, self._crop.degree_days
        self._entered, self._entered_on = stage, day
        if stage == "harvest" or (stage == "dormant" and (day - self._midwinter).days >= _EARLIEST_HARVEST):
            self._rests_since = self._began[stage] = day
            return
        is_recent = stage in self._began and day - self._began[stage] <= _NEAR_THE_ESTIMATE
        may_be_far_on = entry.may_be_older and sums.get(stage, math.inf) < self._most and not is_recent
        # Buds that are still closed are at most half way to breaking.
        self._least = sums.get(stage, min(self._most, sums["bud-break"] / 2))
        self._began = {each: on for each, on in self._began.items() if sums.get(each, 0) < self._least}
        self._rests_since = None
        if may_be_far_on:
            self._most = min([self._most, *(needed for needed in sums.values() if needed > self._least)])
        else:
            self._most, self._began[stage] = self._least, day

    def _stage_at(self, degree_days: float) -> Stage:
        reached = [stage for stage, needed in self._crop.degree_days.items() if needed <= degree_days]
        return reached[-1] if reached else "dormant"

    def growth(self, today: date, has_winter: bool, bare_for: timedelta, days: Sequence[Day]) -> Growth:
        def known(stage: Stage) -> Growth:
            source: Literal["entered", "estimated"] = "entered" if stage == self._entered else "estimated"
            return Growth(self._name, stage, source, frozenset([stage]), dict(self._began), days)

        if self._entered and self._rests_since:
            ends_the_year = has_winter and (self._rests_since - self._midwinter).days >= _EARLIEST_HARVEST
            if ends_the_year or today - self._rests_since < bare_for:
                return known(self._entered)
        if not has_winter and (self._rests_since or not self._entered):
            return _guess(self._name)
        if has_winter and (today - self._midwinter).days >= _LATEST_HARVEST:
            return known("harvest")
        earliest, latest = self._stage_at(self._least), self._stage_at(self._most)
        if earliest == self._entered and today - self._entered_on < _ENTRY_HOLDS_FOR:
            return known(earliest)
        if earliest == latest and (
            self._least == self._most or self._began or self._entered or latest == "dormant"
        ):
            return known(latest)
        stages = list(crop_stages(self._name))
        possible = frozenset(stages[stages.index(earliest) : stages.index(latest) + 1])
        likely = self._stage_at(max((self._least + self._most) / 2, self._crop.degree_days["bud-break"]))
        return Growth(self._name, likely, "guessed", possible, dict(self._began), days)
