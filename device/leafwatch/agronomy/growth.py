"""Each crop's growth stage: estimated from degree-days, corrected by the grower, or else a guess.

An estimate opens a stage as early as any observed crop reached it, and closes the stage before only when
even the latest had moved on. Days that were not recorded may have been as cold as in the coldest orchards or
as warm as in the warmest, so there is a least and a most sum of degree-days. Nothing is older than a year.
"""

import math
from collections import UserDict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from statistics import fmean
from typing import Literal, NamedTuple, Protocol, get_args

from leafwatch.agronomy.copyable import Copyable
from leafwatch.agronomy.crops import GROWING, Crop, crop_stages, known_crops
from leafwatch.agronomy.place import TROPIC_DEG, Place, last_midwinter, rough_latitude
from leafwatch.base.reason import Reason
from leafwatch.base.times import DAY, next_local_hour
from leafwatch.records.diary import StageEntry
from leafwatch.records.hour import Hour
from leafwatch.records.stage import Stage

# Days after midwinter.
_BUDS_WAKE, _WINTER_ENDS, _WINTER_BEGINS = 31, 59, 334
_EARLIEST_HARVEST, _USUAL_HARVEST, _LATEST_HARVEST = 150, 288, 319
_WINTER_BELOW_C = 13
_DAYS_THAT_SHOW_A_WARM_WINTER = 14
_HOURS_OF_A_RECORDED_DAY = 18
# So many unrecorded days in a row are taken to have been like the day before them.
_SHORT_GAP_DAYS = 7
# After a harvest the ground may be planted again without a word, and sooner under cover.
_BARE_FOR = {"field": 30 * DAY, "greenhouse": 14 * DAY}
# A stage that is entered without a date may be nearly over. Flowers that open the next day need about this
# long to grow fire blight.
_ENTRY_HOLDS_FOR = 4 * DAY
_YEAR = 365 * DAY
_ORDER = get_args(Stage)
# The three sums of degree-days that a crop has for each stage.
_EARLIEST, _USUAL, _LATEST = range(3)
# These end the watch for some disease, so the grower is asked about them.
_CLOSING: tuple[Stage, ...] = ("fruit-set", "ripening")

Source = Literal["entered", "estimated", "guessed"]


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
    """Where a crop stands on one day. `stage` is the likeliest, and diseases are watched in all `possible`.

    `began` has the entered or estimated first day of each stage that is known to have one this season.
    `days` reach back to midwinter.
    """

    crop: str
    stage: Stage
    source: Source
    possible: frozenset[Stage]
    began: Mapping[Stage, date] = field(default_factory=dict)
    days: Sequence[Day] = field(default=(), repr=False)
    question: Reason | None = None
    is_dated: bool = False  # the grower gave the day on which `stage` began

    @property
    def is_guess(self) -> bool:
        return self.source == "guessed"

    @property
    def may_be_in_leaf(self) -> bool:
        return not self.possible.isdisjoint(GROWING)

    @property
    def since(self) -> date | None:
        return self.began.get(self.stage)

    @property
    def name(self) -> str:
        return crop_stages(self.crop).get(self.stage, "in leaf")

    @property
    def earliest_harvest(self) -> date | None:
        """The first day on which an early cultivar may be picked, by the latest stage that tells."""
        spans = reversed(known_crops()[self.crop].days_to_harvest.items())
        return next((self.began[stage] + days * DAY for stage, days in spans if stage in self.began), None)

    @property
    def reason(self) -> Reason:
        crop, stage = self.crop, self.name
        day = self.since if self.is_dated or self.source != "entered" else None
        if self.is_guess:
            return Reason("stage-unknown", crop=crop)
        if known_crops()[crop].habit == "evergreen":
            return Reason("stage-evergreen", crop=crop)
        if self.stage == "empty":
            return Reason("stage-empty", crop=crop)
        if day and not self.possible:
            emergence = day + known_crops()[crop].days_to_emerge * DAY
            return Reason("stage-not-emerged", crop=crop, day=day, up=emergence)
        if day and self.stage == "planted":
            return Reason("stage-planted", crop=crop, day=day)
        if self.source == "entered" and day:
            return Reason("stage-entered-on", crop=crop, stage=stage, day=day)
        if self.source == "entered":
            return Reason("stage-entered", crop=crop, stage=stage)
        if day:
            return Reason("stage-estimated-on", crop=crop, stage=stage, day=day)
        return Reason("stage-estimated", crop=crop, stage=stage)


class OfCrops(Protocol):
    @property
    def crops(self) -> Sequence[str]: ...


class Stages(Copyable):
    """The crops of one block, which is fed each hour in turn."""

    def __init__(self, diseases: Iterable[OfCrops], place: Place, entries: Iterable[StageEntry] = ()) -> None:
        names = dict.fromkeys(crop for disease in diseases for crop in disease.crops)
        self._place = place
        self._entries: dict[str, dict[date, StageEntry]] = {name: {} for name in names}
        self._years: dict[str, DeciduousYear] = {}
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
            stages = [*crop_stages(name), *["emergence"] * (known_crops()[name].habit == "annual")]
            self._entries[name] = {
                entry.time.astimezone(self._place.zone).date(): entry
                for entry in in_order
                if entry.crop in (None, name) and entry.stage in stages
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
            self.growth = UserDict(
                {
                    name: _dated(self._growth(name, today, has_winter), entries)
                    for name, entries in self._entries.items()
                }
            )
        self._hours.append(hour)
        return self.growth

    def _move_to(self, today: date) -> None:
        midwinter = last_midwinter(self._place, today)
        if self._today is None or self._today < midwinter:
            self._today, self._days, self._hours, self._last_temps = midwinter, (), [], ()
            self._years = {
                name: DeciduousYear(name, known_crops()[name], midwinter, entries)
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
        if not self._place.date_known:
            return _guess(name)
        if name in self._years:
            return self._years[name].growth(today, has_winter, self._days)
        entries, day = self._entries[name], None
        for on, entry in entries.items():
            if today - _YEAR < on <= today and not (day and _repeats(name, entry, entries[day])):
                day = on
        if day is None:
            return _guess(name)
        stage = entries[day].stage
        if stage in ("planted", "emergence"):
            return _planted(name, entries[day], day, today)
        may_be_replanted = today - day >= _BARE_FOR[self._place.setting]
        if stage == "harvest" and may_be_replanted:
            return _guess(name)
        question = Reason("ask-still-empty", crop=name) if may_be_replanted else None
        return Growth(name, stage, "entered", frozenset([stage]), {stage: day}, question=question)


def _dated(growth: Growth, entries: Mapping[date, StageEntry]) -> Growth:
    entry = entries.get(growth.since or date.min)
    return replace(growth, is_dated=True) if entry and not entry.may_be_older else growth


def _repeats(name: str, entry: StageEntry, before: StageEntry) -> bool:
    """Whether an entry without a date only confirms that an annual crop still stands."""
    underground = known_crops()[name].days_to_emerge * DAY
    is_early = (
        entry.stage == "emergence" and before.stage == "planted" and entry.time - before.time < underground
    )
    return entry.may_be_older and {entry.stage, before.stage} <= {"planted", "emergence"} and not is_early


def _planted(name: str, entry: StageEntry, day: date, today: date) -> Growth:
    """An annual crop, which has nothing to infect until it is above ground."""
    underground = known_crops()[name].days_to_emerge * DAY
    planted = day if entry.stage == "planted" else day - underground
    began: dict[Stage, date] = {"planted": planted}
    if today < planted + underground and entry.may_be_older:
        return replace(_guess(name), began=began)
    if today < planted + underground:
        return Growth(name, "planted", "entered", frozenset(), began)
    stage: Stage = "emergence" if underground else "planted"
    source: Source = "estimated" if underground and entry.stage == "planted" else "entered"
    return Growth(name, stage, source, frozenset(["planted", stage]), began | {stage: planted + underground})


def _guess(name: str) -> Growth:
    crop = known_crops()[name]
    if crop.habit == "deciduous":
        return Growth(name, "bud-break", "guessed", frozenset(crop.degree_days), question=_ask_stage(name))
    if crop.habit == "evergreen":
        return Growth(name, "planted", "estimated", frozenset(["planted"]))
    return Growth(
        name, "planted", "guessed", frozenset(["planted"]), question=Reason("ask-planted", crop=name)
    )


def _ask_stage(name: str) -> Reason:
    return Reason("ask-stage", crop=name, stages=list(crop_stages(name).values()))


class DeciduousYear(Copyable):
    """One crop, from one midwinter to the next."""

    def __init__(self, name: str, crop: Crop, midwinter: date, entries: Mapping[date, StageEntry]) -> None:
        self._name, self._crop, self._midwinter = name, crop, midwinter
        self._stages: tuple[Stage, ...] = ("dormant", *crop.degree_days)
        self.entries = entries
        self._least = self._most = 0.0
        self._winter_temps: list[float] = []
        self._delay = 1.0
        self._began: dict[Stage, date] = {}
        self._entered: Stage | None = None
        self._entered_on = midwinter
        self._is_resting = False
        self._take_entry(midwinter)

    def close_day(self, day: date, temps: Sequence[float]) -> None:
        days_on, base_c = (day - self._midwinter).days, self._crop.base_c
        if temps and days_on < _WINTER_ENDS and len(self._winter_temps) < _BUDS_WAKE and not self._least:
            self._winter_temps.append(fmean(temps))
            mild_c, per_c = self._crop.mild_winter
            self._delay = 1 + per_c * max(min(fmean(self._winter_temps), _WINTER_BELOW_C) - mild_c, 0)
        if days_on >= self._crop.counts_from_day or self._least:
            before = self._stage_at(self._least)
            if temps:
                least = most = sum(temp_c - base_c for temp_c in temps if temp_c > base_c) / len(temps)
            else:
                least = max(coldest_mean_c(days_on) - base_c, 0)
                most = max(warmest_mean_c(days_on) - base_c, 0)
            self._least += least
            self._most += most
            if before != "ripening" and self._is_too_soon_to_ripen(day + DAY):
                unripe = math.nextafter(self._needed("ripening"), 0)
                self._least, self._most = min(self._least, unripe), min(self._most, unripe)
            if (self._least == self._most or self._began) and (
                stage := self._stage_at(self._least)
            ) != before:
                self._began[stage] = day + DAY
        self._take_entry(day + DAY)

    def _is_too_soon_to_ripen(self, day: date) -> bool:
        """Berries need time as well as warmth. In a hot summer, the sum alone is a month early."""
        to_harvest, bloom = self._crop.days_to_harvest, self._began.get("bloom")
        if bloom is None or "ripening" not in to_harvest:
            return False
        return (day - bloom).days < to_harvest["bloom"] - to_harvest["ripening"]

    def _take_entry(self, day: date) -> None:
        entry = self.entries.get(day)
        if entry is None:
            return
        stage = self._entered = entry.stage
        self._entered_on = day
        is_autumn = (day - self._midwinter).days >= _EARLIEST_HARVEST
        self._is_resting = stage == "harvest" or (stage == "dormant" and is_autumn)
        if self._is_resting:
            self._began[stage] = self._began.get(stage, day) if entry.may_be_older else day
        elif stage == "dormant":
            # Buds that are still closed are at most half way to breaking.
            self._least = self._most = min(self._most, self._needed("bud-break", _EARLIEST) / 2)
            self._began = {}
        elif not (entry.may_be_older and stage in self._began and stage == self._stage_at(self._least)):
            self._least = self._needed(stage)
            is_ongoing = entry.may_be_older and self._least < self._most
            self._began = {each: on for each, on in self._began.items() if not self._is_before(stage, each)}
            if is_ongoing:
                later = (self._needed(each) for each in self._stages if self._is_before(stage, each))
                self._most = min(self._most, next(later, math.inf))
            else:
                self._most, self._began[stage] = self._least, day

    def _is_before(self, stage: Stage, other: Stage) -> bool:
        return _ORDER.index(stage) < _ORDER.index(other)

    def _needed(self, stage: Stage, which: int = _USUAL) -> float:
        """Buds that had too little chilling need more warmth, though not always."""
        return self._crop.degree_days[stage][which] * (1 if which == _EARLIEST else self._delay)

    def _stage_at(self, degree_days: float, which: int = _USUAL) -> Stage:
        return self._stages[sum(self._needed(stage, which) <= degree_days for stage in self._stages[1:])]

    def growth(self, today: date, has_winter: bool, days: Sequence[Day]) -> Growth:
        def at(stage: Stage, *possible: Stage, question: Reason | None = None, guess: bool = False) -> Growth:
            source: Source = "guessed" if guess else "entered" if stage == entered else "estimated"
            began = dict(self._began)
            return Growth(self._name, stage, source, frozenset([stage, *possible]), began, days, question)

        entered, since_entry, days_on = (
            self._entered,
            today - self._entered_on,
            (today - self._midwinter).days,
        )
        if entered and self._is_resting:
            ends_the_year = has_winter and days_on - since_entry.days >= _EARLIEST_HARVEST
            if ends_the_year or since_entry < _BARE_FOR["field"]:
                return at(entered)
        if not has_winter and (self._is_resting or not entered):
            return _guess(self._name)
        if has_winter and days_on >= _LATEST_HARVEST:
            return at("harvest")
        stage = self._stage_at(self._least)
        if stage == entered and since_entry < _ENTRY_HOLDS_FOR:
            return at(stage)
        first = self._stage_at(self._least, _LATEST)
        if entered and not self._is_resting and self._is_before(first, entered):
            first = entered
        last = self._stage_at(self._most, _EARLIEST)
        possible = self._stages[self._stages.index(first) : self._stages.index(last) + 1]
        is_followed = self._least == self._most or self._began or entered or last == "dormant"
        if stage != self._stage_at(self._most) or not is_followed:
            likely = self._stage_at(max((self._least + self._most) / 2, self._needed("bud-break")))
            return at(likely, *possible, question=_ask_stage(self._name), guess=True)
        in_doubt = stage if stage != first and stage in _CLOSING else None
        if has_winter and days_on >= _USUAL_HARVEST:
            in_doubt = "harvest"
        question = in_doubt and Reason(
            "ask-reached", crop=self._name, stage=crop_stages(self._name)[in_doubt]
        )
        return at(stage, *possible, question=question or None)
