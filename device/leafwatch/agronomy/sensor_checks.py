"""Checks a wetness sensor and a rain gauge against the weather.

A sensor that never changes its word while the weather contradicts it is stuck, and is set aside until it
does change. One that still wets and dries is believed, however the estimate disagrees: then the humidity
sensor or the calibration is the likelier fault, and the grower is told. With no humidity to go by, one that
never changes is believed too, and the grower is asked to test it.
"""

from collections import deque
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from pydantic import JsonValue

from leafwatch.agronomy.place import Place
from leafwatch.base.reason import Reason
from leafwatch.base.settings import Cultivation
from leafwatch.records.hour import HOUR, Hour

STUCK_WET_HOURS = 24
STUCK_WET_DRY_AIR_HOURS = 12
DRY_AIR_RH_PCT = 70
RAIN_LINGERS = timedelta(hours=6)

STUCK_DRY_RAIN_HOURS = 3
STUCK_DRY_HUMID_HOURS = 48
WETTING_RAIN_MM = 0.5
THAWED_C = 2  # below this a gauge may count snow, which leaves a sensor dry
HUMID_RH_PCT = 90

UNCHANGING_HOURS = {True: 48, False: 72}  # by whether it reads wet

COMPARED_FOR = timedelta(days=14)
LEAST_SENSOR_WET_HOURS = 36
LEAST_ESTIMATED_WET_HOURS = 60
APART_BELOW, TOGETHER_FROM = 0.05, 0.3

MIDDAY = range(11, 17)
MILD_C = 8
WET_MIDDAY_HOURS = 10


@dataclass(frozen=True)
class Doubt:
    """A reason not to trust the record. `fault` is a short name for programs."""

    fault: str
    since: datetime
    reason: Reason
    evidence: dict[str, JsonValue]
    is_slight: bool = False  # a sound sensor gives it now and then


@dataclass
class _Spell:
    """The hours since the sensor last changed its word."""

    wet: bool
    since: datetime
    hours: int = 0
    dry_air_hours: int = 0
    rain_hours: int = 0
    humid_hours: int = 0
    unchecked_hours: int = 0
    is_stuck: bool = False
    doubt: Doubt | None = None


class SensorTrust:
    def __init__(self, setting: Cultivation) -> None:
        self._rain_reaches_leaves = setting == "field"
        self._rain_ended: datetime | None = None
        self._spell: _Spell | None = None
        self._compared: deque[tuple[datetime, bool, bool]] = deque()  # the hours that either called wet
        self._sensor_h = self._estimated_h = self._both_h = 0
        self._are_apart = False
        self._disagreement: Doubt | None = None

    @property
    def is_stuck(self) -> bool:
        return self._spell is not None and self._spell.is_stuck

    @property
    def doubt(self) -> Doubt | None:
        """A doubt stays the same object for as long as it stands."""
        return (self._spell and self._spell.doubt) or self._disagreement

    def see(self, hour: Hour, estimate: bool | None, known_stuck: bool = False) -> None:
        """`known_stuck` is for stored hours, whose spell may have begun before the first of them."""
        if self._rain_reaches_leaves and hour.rain_mm:
            self._rain_ended = hour.start + HOUR
        wet = hour.sensor_wet
        if wet is None:
            return
        if self._spell is None or self._spell.wet != wet:
            self._spell = _Spell(wet, hour.start)
        spell = self._spell
        if spell.is_stuck:
            return
        after_rain = self._rain_ended is not None and hour.start < self._rain_ended + RAIN_LINGERS
        spell.hours += 1
        doubt = _stuck_wet(spell, hour, after_rain) if wet else self._stuck_dry(spell, hour, estimate)
        if doubt or known_stuck:
            spell.doubt, self._disagreement = doubt or _long_stuck(spell), None
            spell.is_stuck = self._are_apart = True
        elif estimate is None or hour.rh_pct is None:
            spell.unchecked_hours += not after_rain
            if spell.unchecked_hours >= UNCHANGING_HOURS[wet]:
                spell.doubt = spell.doubt or _unchanging(spell)
        else:
            # A model that follows the rain gauge would hide a humidity sensor that reads low even in rain.
            doubt = self._compare(hour.start, wet, hour.rh_pct >= HUMID_RH_PCT if after_rain else estimate)
            self._disagreement = (doubt or self._disagreement) if self._are_apart else None

    def _stuck_dry(self, spell: _Spell, hour: Hour, estimate: bool | None) -> Doubt | None:
        is_thawed = hour.air_temp_c is None or hour.air_temp_c >= THAWED_C
        spell.rain_hours += is_thawed and self._rain_reaches_leaves and (hour.rain_mm or 0) >= WETTING_RAIN_MM
        spell.humid_hours += is_thawed and bool(estimate) and (hour.rh_pct or 0) >= HUMID_RH_PCT
        if spell.rain_hours >= STUCK_DRY_RAIN_HOURS:
            reason = Reason("plate-dry-in-rain", rain_h=spell.rain_hours)
        elif spell.humid_hours >= STUCK_DRY_HUMID_HOURS:
            reason = Reason("plate-dry-in-dew", humid_h=spell.humid_hours)
        else:
            return None
        return Doubt(
            "stuck-dry",
            spell.since,
            reason,
            {"dry_hours": spell.hours, "rain_hours": spell.rain_hours, "humid_hours": spell.humid_hours},
        )

    def _count(self, wet: bool, estimate: bool, hours: int) -> None:
        self._sensor_h += wet * hours
        self._estimated_h += estimate * hours
        self._both_h += (wet and estimate) * hours

    def _compare(self, start: datetime, wet: bool, estimate: bool) -> Doubt | None:
        if wet or estimate:
            self._compared.append((start, wet, estimate))
            self._count(wet, estimate, 1)
        while self._compared and start - self._compared[0][0] >= COMPARED_FOR:
            self._count(*self._compared.popleft()[1:], -1)
        sensor, estimated, both = self._sensor_h, self._estimated_h, self._both_h
        if self._are_apart:
            self._are_apart = not both or both < TOGETHER_FROM * max(sensor, estimated)
            return None
        if both >= APART_BELOW * max(sensor, estimated):
            return None
        evidence: dict[str, JsonValue] = {
            "sensor_wet_hours": sensor,
            "estimated_wet_hours": estimated,
            "both_wet_hours": both,
        }
        if sensor >= LEAST_SENSOR_WET_HOURS and both < APART_BELOW * sensor:
            self._are_apart = True
            reason = Reason("plate-wetter-than-air", wet_h=sensor, agreed_h=both)
            return Doubt("estimate-too-dry", start, reason, evidence)
        if estimated >= LEAST_ESTIMATED_WET_HOURS and both < APART_BELOW * estimated:
            self._are_apart = True
            reason = Reason("plate-drier-than-air", wet_h=estimated, agreed_h=both)
            return Doubt("estimate-too-wet", start, reason, evidence)
        return None


def _stuck_wet(spell: _Spell, hour: Hour, after_rain: bool) -> Doubt | None:
    spell.dry_air_hours += not after_rain and hour.rh_pct is not None and hour.rh_pct < DRY_AIR_RH_PCT
    # A whole day must pass, or a humidity sensor stuck low would hide a real night of dew.
    if spell.hours < STUCK_WET_HOURS or spell.dry_air_hours < STUCK_WET_DRY_AIR_HOURS:
        return None
    return Doubt(
        "stuck-wet",
        spell.since,
        Reason("plate-wet-in-dry-air", wet_h=spell.hours, dry_air_h=spell.dry_air_hours),
        {"wet_hours": spell.hours, "dry_air_hours": spell.dry_air_hours},
    )


def _long_stuck(spell: _Spell) -> Doubt:
    reason = Reason("plate-stuck-wet" if spell.wet else "plate-stuck-dry")
    return Doubt("stuck-wet" if spell.wet else "stuck-dry", spell.since, reason, {})


def _unchanging(spell: _Spell) -> Doubt:
    reason = Reason("plate-always-wet" if spell.wet else "plate-always-dry", unchanged_h=spell.hours)
    return Doubt("unchanging", spell.since, reason, {"wet_hours" if spell.wet else "dry_hours": spell.hours})


class GaugeCheck:
    """Doubts a rain gauge that counts nothing while the leaves stay wet through the middle of mild days.

    Some models wait for rain, so a clogged gauge would silence them. Told that the rain is not known, they
    start on any wetness. Dew and fog, which wet leaves without rain, rarely last through a mild noon.
    """

    def __init__(self, place: Place) -> None:
        self._zone, self._is_in_the_open = place.zone, place.setting == "field"
        self._wet_middays: list[datetime] = []  # since the gauge last counted
        self.doubt: Doubt | None = None

    def see(self, hour: Hour) -> Hour:
        """The hour as the models should take it."""
        if hour.rain_mm:
            self._wet_middays, self.doubt = [], None
        if hour.rain_mm != 0 or not self._is_in_the_open:
            return hour
        if self.doubt is None and self._looks_rainy(hour):
            self._wet_middays.append(hour.start)
            if len(self._wet_middays) == WET_MIDDAY_HOURS:
                reason = Reason("gauge-counts-nothing", wet_h=WET_MIDDAY_HOURS)
                self.doubt = Doubt("no-rain", self._wet_middays[0], reason, {})
        return replace(hour, rain_mm=None) if self.doubt else hour

    def _looks_rainy(self, hour: Hour) -> bool:
        if not hour.wet or (hour.rh_pct or 0) < HUMID_RH_PCT or (hour.air_temp_c or 0) < MILD_C:
            return False
        return hour.start.astimezone(self._zone).hour in MIDDAY
