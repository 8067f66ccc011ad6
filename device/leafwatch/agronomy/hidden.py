"""Infections that the record may hide: in a gap, or under a wetness sensor that stays dry in humid air.

From the first doubtful hour a copy of the models is stepped over the worst weather that it could have been.
An infection which only the copy completes is suspected, and its disease's risk is unknown. Once the leaves
are seen dry and the real models have not completed it too, the suspicion becomes a fault.
"""

from abc import ABC, abstractmethod
from dataclasses import replace
from datetime import datetime
from typing import Any

from pydantic import JsonValue

from leafwatch.agronomy.infection.machine import HIGH_VALID_FOR, InfectionPeriod
from leafwatch.agronomy.local_time import DAY
from leafwatch.agronomy.sensor_checks import HUMID_RH_PCT, THAWED_C, Doubt
from leafwatch.agronomy.site import Site
from leafwatch.agronomy.tracker import RiskTracker
from leafwatch.base.times import EPOCH
from leafwatch.records.diary import Diary
from leafwatch.records.hour import HOUR, Hour
from leafwatch.text.wording import in_sentence, listed

# The copy runs on for this long after the last doubtful hour: some models join the weather of several days.
FOLLOWED_FOR = 3 * DAY
WORST_WEATHER = {"wet": True, "air_temp_c": 22.0, "rh_pct": 100.0}
WORST_RAIN_MM = 5.0
# A quantity that alone has been missing for this long is no longer measured, and its risks stay unknown.
GIVEN_UP_AFTER = 14 * DAY
# Dew lags the humidity, so a sound sensor is often dry for an hour or two of it.
LEAST_HUMID_HOURS = 3
# Fewer than these since it was last wet, and the sensor is more likely right than the humidity.
TELLING_HUMID_HOURS = 8
SAME_NIGHT = 18 * HOUR
MORNING = range(6, 12)


class HiddenInfections(ABC):
    """Call `before` and `after` around each step of the real tracker."""

    reason: str  # why the risk of a suspected disease is unknown

    def __init__(self, site: Site) -> None:
        self._site = site
        self._copy: RiskTracker | None = None
        self._first = self._last = EPOCH
        self._hours = 0
        self._warned: set[str] = set()
        self._warned_until: datetime | None = None
        self.suspected: dict[str, InfectionPeriod] = {}
        self.doubt: Doubt | None = None

    @abstractmethod
    def _worst(self, hour: Hour) -> Hour | None:
        """None for an hour that is not in doubt."""

    @abstractmethod
    def _is_over(self, hour: Hour) -> bool: ...

    @abstractmethod
    def _doubt(self, diseases: str) -> Doubt: ...

    def enter(self, diary: Diary) -> None:
        if self._copy:
            self._copy.enter(diary)

    def may_hide(self, name: str, now: datetime) -> bool:
        """Whether the standing fault is about a recent infection by this disease."""
        return name in self._warned and self._warned_until is not None and now < self._warned_until

    def before(self, hour: Hour, tracker: RiskTracker) -> None:
        if worst := self._worst(hour):
            if self._copy is None:
                self._copy, self._first, self._hours = tracker.copy(), hour.start, 0
            self._last = hour.start
            self._hours += 1
        if self._copy:
            for disease, event in self._copy.step(worst or hour):
                if event.infection:
                    self.suspected.setdefault(disease.name, event.infection)

    def after(self, hour: Hour, tracker: RiskTracker) -> None:
        for name, suspected in list(self.suspected.items()):
            if tracker.periods[name] and tracker.periods[name][-1].time > max(suspected.start, self._last):
                del self.suspected[name]
        if self.suspected and self._is_over(hour):
            names = self.suspected.keys() | {name for name in self._warned if self.may_hide(name, hour.start)}
            titles = [in_sentence(each.title) for each in self._site.diseases if each.name in names]
            self.doubt = self._doubt(listed(titles, "or"))
            self._warned, self._warned_until = names, hour.start + HOUR + HIGH_VALID_FOR
            self._forget()
        elif self._copy and not self.suspected and hour.start - self._last > FOLLOWED_FOR:
            self._forget()

    def _forget(self) -> None:
        self._copy, self.suspected = None, {}

    def _span(self) -> str:
        words = self._site.words
        first, last = (
            f"{words.day(time)} at {words.clock(time)}" for time in (self._first, self._last + HOUR)
        )
        return f"{self._hours} h between {first} and {last}"


class Gaps(HiddenInfections):
    """The fault stands for as long as an infection's alert would have."""

    reason = "The hours that were not recorded may have held an infection."

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._needs = {need for disease in site.diseases for need in disease.needs} & WORST_WEATHER.keys()
        self._last_seen: dict[str, datetime] = {}

    def after(self, hour: Hour, tracker: RiskTracker) -> None:
        if self.doubt and self._warned_until and hour.start + HOUR >= self._warned_until:
            self.doubt = None
        super().after(hour, tracker)

    def _worst(self, hour: Hour) -> Hour | None:
        filled: dict[str, Any] = {}
        for need in self._needs:
            if getattr(hour, need) is not None:
                self._last_seen[need] = hour.start
            elif need in self._last_seen and (
                _is_blank(hour) or hour.start - self._last_seen[need] < GIVEN_UP_AFTER
            ):
                filled[need] = WORST_WEATHER[need]
        if "wet" in filled and hour.rain_mm is None and self._site.setting == "field":
            filled["rain_mm"] = WORST_RAIN_MM
        return replace(hour, **filled) if filled else None

    def _is_over(self, hour: Hour) -> bool:
        return not _is_blank(hour) and not hour.wet

    def _doubt(self, diseases: str) -> Doubt:
        message = (
            f"The weather was not recorded for {self._span()}. An infection by {diseases} may have gone "
            "unseen. If the leaves were wet then, act as after an infection."
        )
        return Doubt(
            "gap", self._first, message, {"unrecorded_hours": self._hours, "diseases": [*self.suspected]}
        )


class DryPlate(HiddenInfections):
    """The fault stands until the sensor reads wet."""

    reason = "The leaf wetness sensor reads dry, but the air has been humid enough for an infection."
    _hours_since_wet = 0

    def before(self, hour: Hour, tracker: RiskTracker) -> None:
        if self._hours_since_wet and hour.sensor_wet:
            self._forget()
            self.doubt, self._warned, self._hours_since_wet = None, set(), 0
        super().before(hour, tracker)

    def after(self, hour: Hour, tracker: RiskTracker) -> None:
        if self._hours < LEAST_HUMID_HOURS:
            self.suspected.clear()
        super().after(hour, tracker)

    def _worst(self, hour: Hour) -> Hour | None:
        is_dewy = hour.estimated_wet and hour.wet is False and (hour.rh_pct or 0) >= HUMID_RH_PCT
        is_thawed = hour.air_temp_c is None or hour.air_temp_c >= THAWED_C
        if not (is_dewy and is_thawed):
            return None
        self._hours_since_wet += 1
        if self.doubt and hour.start - self.doubt.since < SAME_NIGHT and self._copy is None:
            return None
        return hour.judged(True, True, "estimated")

    def _is_over(self, hour: Hour) -> bool:
        is_morning = hour.start.astimezone(self._site.zone).hour in MORNING
        return not hour.wet and (hour.start > self._last or is_morning)

    def _doubt(self, diseases: str) -> Doubt:
        message = (
            f"The leaf wetness sensor stayed dry in air humid enough for dew, for {self._span()}. If the "
            f"leaves were wet, that was an infection by {diseases}. Spray the sensor with water to test it."
        )
        evidence: dict[str, JsonValue] = {"humid_hours": self._hours, "diseases": [*self.suspected]}
        return Doubt(
            "dry-in-humid-air", self._first, message, evidence, self._hours_since_wet < TELLING_HUMID_HOURS
        )


def _is_blank(hour: Hour) -> bool:
    return hour.wet is None and hour.air_temp_c is None
