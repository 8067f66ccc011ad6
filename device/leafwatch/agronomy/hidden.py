"""Infections that the record may hide: in a gap, or under a wetness sensor that stays dry in humid air.

From the first doubtful hour a copy of each model is stepped over the worst weather that it could have met.
An infection which only the copy completes is suspected, and its disease's risk is unknown. Once the leaves
are seen dry and the real models have not completed it too, the suspicion becomes a fault.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from pydantic import JsonValue

from leafwatch.agronomy.infection.machine import HIGH_VALID_FOR, SHORT_GAP_H, InfectionPeriod
from leafwatch.agronomy.sensor_checks import HUMID_RH_PCT, THAWED_C, Doubt
from leafwatch.agronomy.site import Site
from leafwatch.agronomy.tracker import RiskTracker
from leafwatch.agronomy.watch import Watch
from leafwatch.base.reason import Reason
from leafwatch.base.times import DAY, EPOCH
from leafwatch.records.hour import HOUR, Hour

# A copy runs on for this long after the last doubtful hour, since some models join the weather of several
# days. After more than a short gap, it runs on for as long as it is ahead of the real model.
FOLLOWED_FOR = 3 * DAY
# A quantity that alone has been missing for this long is no longer measured, and its risks stay unknown.
GIVEN_UP_AFTER = 14 * DAY
# Dew lags the humidity, so a sound sensor is often dry for an hour or two of it.
LEAST_HUMID_HOURS = 3
# Fewer than these since it was last wet, and the sensor is more likely right than the humidity.
TELLING_HUMID_HOURS = 8
SAME_NIGHT = 18 * HOUR
DEW_DRIES = range(6, 12)  # local hours


class HiddenInfections(ABC):
    """Call `before` and `after` around each step of the real tracker."""

    reason: Reason  # why the risk of a suspected disease is unknown
    _least_hours = 1  # fewer doubtful hours raise no suspicion

    def __init__(self, site: Site) -> None:
        self._site = site
        self._copies: dict[str, Watch] = {}
        self._doubted: set[str] = set()  # the fields of this hour that are in doubt
        self._first = self._last = EPOCH
        self._hours = 0
        self._is_told = False  # whether those hours have raised a fault
        self._warned: set[str] = set()
        self._warned_until = EPOCH
        self._completed: dict[str, InfectionPeriod] = {}  # by the copies alone
        self.doubt: Doubt | None = None

    @abstractmethod
    def _fields_in_doubt(self, hour: Hour) -> set[str]: ...

    @abstractmethod
    def _worst(self, hour: Hour, disease: str) -> Hour: ...

    @abstractmethod
    def _is_over(self, hour: Hour) -> bool: ...

    @abstractmethod
    def _raise(self, titles: list[str], hour: Hour) -> None:
        """Sets `doubt`."""

    @property
    def suspected(self) -> Mapping[str, InfectionPeriod]:
        """An infection that the very first doubtful hours complete counts once enough have followed."""
        return self._completed if self._hours >= self._least_hours else {}

    def may_hide(self, name: str, now: datetime) -> bool:
        """Whether the standing fault is about a recent infection by this disease."""
        return name in self._warned and now < self._warned_until

    def before(self, hour: Hour, tracker: RiskTracker) -> None:
        self._doubted = self._fields_in_doubt(hour)
        if not self._doubted:
            return
        if self._is_told:  # a copy that has infected already might not do so again
            self._copies = {name: each for name, each in self._copies.items() if name not in self._warned}
        if self._is_told or not self._copies:
            self._first, self._hours, self._is_told = hour.start, 0, False
        self._last = hour.start
        self._hours += 1
        for watch in tracker.watches:
            name, needs = watch.disease.name, watch.disease.needs
            if watch.in_season and name not in self._copies and not self._doubted.isdisjoint(needs):
                self._copies[name] = watch.copy()

    def after(self, hour: Hour, tracker: RiskTracker) -> None:
        if not self._copies:
            return
        tracker.apply_cover(self._copies.values(), hour.start)
        for name, watch in self._copies.items():
            event = watch.step(self._worst(hour, name) if self._doubted else hour, tracker.stages.growth)
            if event and event.infection and event.level == "high":
                self._completed.setdefault(name, event.infection)
        for name, suspected in list(self._completed.items()):
            if tracker.periods[name] and tracker.periods[name][-1].time > max(suspected.start, self._last):
                del self._completed[name]
        if self.suspected and self._is_over(hour):
            self._warned = self.suspected.keys() | {
                name for name in self._warned if self.may_hide(name, hour.start)
            }
            self._warned_until = hour.start + HOUR + HIGH_VALID_FOR
            self._raise([each.title for each in self._site.diseases if each.name in self._warned], hour)
            self._completed, self._is_told = {}, True
        elif not self.suspected and hour.start - self._last > FOLLOWED_FOR:
            real = {watch.disease.name: watch.progress() for watch in tracker.watches}
            ahead = {name: each for name, each in self._copies.items() if each.progress() > real[name]}
            self._copies, self._completed = ahead if self._hours > SHORT_GAP_H else {}, {}


class Gaps(HiddenInfections):
    """Doubts unrecorded hours. Its fault stands for as long as an infection's alert would have."""

    reason = Reason("gap-suspected")

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._needs = {need for disease in site.diseases for need in disease.needs}
        self._worst_weather = {disease.name: disease.rules.worst_weather() for disease in site.diseases}
        self._last_seen: dict[str, datetime] = {}

    def _fields_in_doubt(self, hour: Hour) -> set[str]:
        if self.doubt and hour.start + HOUR >= self._warned_until:
            self.doubt = None
        missing = set()
        for need in self._needs:
            if getattr(hour, need) is not None:
                self._last_seen[need] = hour.start
            elif need in self._last_seen and (
                _is_blank(hour) or hour.start - self._last_seen[need] < GIVEN_UP_AFTER
            ):
                missing.add(need)
        if "wet" in missing and hour.rain_mm is None and self._site.setting == "field":
            missing.add("rain_mm")
        return missing

    def _worst(self, hour: Hour, disease: str) -> Hour:
        worst = self._worst_weather[disease]
        return replace(hour, **{name: worst[name] for name in self._doubted & worst.keys()})

    def _is_over(self, hour: Hour) -> bool:
        return not self._doubted and not hour.wet

    def _raise(self, titles: list[str], hour: Hour) -> None:
        """A sum may pass its threshold long after the gap. That joins a standing fault, or is a new one."""
        since = self._first if not self._is_told else self.doubt.since if self.doubt else hour.start
        reason = Reason(
            "gap-may-hide",
            unrecorded_h=self._hours,
            first=self._first,
            last=self._last + HOUR,
            diseases=titles,
        )
        self.doubt = Doubt(
            "gap", since, reason, {"unrecorded_hours": self._hours, "diseases": [*self.suspected]}
        )


class DryPlate(HiddenInfections):
    """Doubts a sensor that is dry in humid air. Its fault stands until the sensor reads wet."""

    reason = Reason("dry-plate-suspected")
    _least_hours = LEAST_HUMID_HOURS
    _hours_since_wet = 0

    def _fields_in_doubt(self, hour: Hour) -> set[str]:
        if self._hours_since_wet and hour.sensor_wet:
            self._copies, self._completed = {}, {}
            self.doubt, self._warned, self._hours_since_wet = None, set(), 0
        is_dewy = hour.estimated_wet and hour.wet is False and (hour.rh_pct or 0) >= HUMID_RH_PCT
        if not (is_dewy and (hour.air_temp_c is None or hour.air_temp_c >= THAWED_C)):
            return set()
        self._hours_since_wet += 1
        is_told = self.doubt and hour.start - self.doubt.since < SAME_NIGHT and not self._copies
        return set() if is_told else {"wet"}

    def _worst(self, hour: Hour, disease: str) -> Hour:
        return hour.judged(True, True, "estimated")

    def _is_over(self, hour: Hour) -> bool:
        has_dried = hour.start > self._last or hour.start.astimezone(self._site.zone).hour in DEW_DRIES
        return not hour.wet and has_dried

    def _raise(self, titles: list[str], hour: Hour) -> None:
        reason = Reason(
            "dry-plate-may-hide",
            humid_h=self._hours,
            first=self._first,
            last=self._last + HOUR,
            diseases=titles,
        )
        evidence: dict[str, JsonValue] = {"humid_hours": self._hours, "diseases": [*self.suspected]}
        is_slight = self._hours_since_wet < TELLING_HUMID_HOURS
        self.doubt, self._copies = Doubt("dry-in-humid-air", self._first, reason, evidence, is_slight), {}


def _is_blank(hour: Hour) -> bool:
    return hour.wet is None and hour.air_temp_c is None
