"""One network sensor: its messages in, checked readings and problems out. It knows no socket or thread."""

import math
import zlib
from collections.abc import Callable
from datetime import datetime, timezone
from typing import Any, NamedTuple

from pydantic import JsonValue

from leafwatch.base.quantities import QUANTITIES
from leafwatch.base.reason import Reason
from leafwatch.sources.checks import SATURATED_RH_PCT, History, Numbers, check, value_missing
from leafwatch.sources.network.freshness import Allowance, Sequence, Stamp, stamp_of
from leafwatch.sources.network.messages import decode, explain_no_numbers, find, is_from, numbers_in
from leafwatch.sources.network.settings import NetworkSensor
from leafwatch.sources.rain import LONGEST_RAIN_GAP_S
from leafwatch.sources.sensor import RAIN_TOTAL, Remembered, quantity_of

# A message that took longer than this to arrive is no reading of the present.
_LATEST_S = 600
# A device with a topic for each value sends them one after another.
_GATHER_S = 1.0
# A temperature and a humidity that come within this time are of the same air.
_SAME_AIR_S = 60
# A value that stands while others change meets the checks again this often, so that it can be found stuck.
_RECHECK_S = 600
# Fog holds a value at the top of its scale, where a sensor that reports on change has nothing to say.
_SATURATED_SILENCE_S = 24 * 3600
# Holding air this humid through a long silence can only overstate the risk.
_HUMID_RH_PCT = 90
# Once a station has given these, their absence is a fault even if its profile calls them optional.
_MISSED_ONCE_SEEN = ("leaf_wetness_pct", RAIN_TOTAL)


class Moment(NamedTuple):
    wall_s: float
    steady_s: float
    is_trusted: bool


class _Latest(Remembered):
    """The last that was heard of one value."""

    number: float | None
    topic: str
    unit: str | None = None
    heard_s: float = 0
    values: dict[str, float] = {}
    reason: Reason | None = None  # why it was dropped


class _Memory(Remembered):
    device: int
    history: History = History()
    latest: dict[str, _Latest] = {}
    sequences: dict[str, Sequence] = {}


class Receiver:
    def __init__(
        self,
        sensor: NetworkSensor,
        now: Moment,
        stored: JsonValue = None,
        may_freeze: Callable[[str], bool] = lambda _: False,
    ) -> None:
        self.sensor = sensor
        self._may_freeze = may_freeze
        # What a retained message said. It may be of any age.
        self.retained: dict[str, float] = {}
        # Why the messages since its last reading, if any have come, were of no use.
        self.passed_over: Reason | None = None
        self.is_dated: bool | None = None
        # Since when, on the steady clock, all of its messages have come late.
        self.late_since_s: float | None = None
        self.listening_since_s = now.wall_s
        self._memory = _recall(sensor, stored, now)
        self._clock_offset_s = now.wall_s - now.steady_s
        lookups = [each for several in sensor.lookups.values() for each in several]
        self._steady_s = {each.topic: each.steady_s for each in lookups}  # by the topic of each value
        self._units = {each.unit_topic: "" for each in lookups if each.unit_topic}
        self._availability = sensor.device.availability and sensor.fill(sensor.device.availability)
        self._is_offline = False
        self._heard_on: dict[str, dict[str, float]] = {name: {} for name in sensor.value_names}
        self._rain_mm: float | None = None
        self._due_s = math.inf
        self._allowance = Allowance(30, min(sensor.every_s, 60))

    @property
    def topics(self) -> list[str]:
        """Units come first, so that a retained unit is known before its value."""
        return [*self._units, *sorted(self._steady_s), *filter(None, [self._availability])]

    @property
    def longest_silence_s(self) -> float:
        """A longer silence is a fault."""
        sensor, latest = self.sensor, self._memory.latest.values()
        is_fog = (
            sensor.reports_on_change and latest and all(_is_wet(each, SATURATED_RH_PCT) for each in latest)
        )
        steady_s = (self._steady_s.get(each.topic, 0) for each in latest)
        return sensor.timeout_s or max(
            sensor.longest_silence_s, _SATURATED_SILENCE_S if is_fog else 0, *steady_s
        )

    @property
    def valid_s(self) -> float:
        """How long a reading speaks for the present. Dry air is no evidence through a long silence."""
        is_humid = any(_is_wet(each, _HUMID_RH_PCT) for each in self._memory.latest.values())
        return self.longest_silence_s if is_humid else self.sensor.longest_silence_s

    def memory(self) -> JsonValue:
        """What must outlast a restart: the rain counter, the checks' history and the standing values."""
        return self._memory.model_dump(mode="json", exclude_defaults=True)

    def receive(self, topic: str, payload: bytes, is_retained: bool, now: Moment) -> None:
        self._follow_clock(now)
        message = decode(payload, self.sensor.device)
        if topic == self._availability:
            self._is_offline = "offline" in (message, find("state", message))
        elif topic in self._units:
            self._units[topic] = message[:20] if isinstance(message, str) else ""
        elif topic in self._steady_s and is_from(self.sensor, message):
            if (numbers := numbers_in(message, topic, self.sensor, self._units)).values:
                self._take(topic, payload, message, numbers, is_retained, now)
            else:
                self.passed_over = explain_no_numbers(message, self.sensor)
        elif isinstance(message, dict):
            self.passed_over = Reason("messages-of-others")

    def wait_s(self, now: Moment) -> float:
        """The time until `fresh_values` has a reading. What a fast sensor sends meanwhile is merged."""
        return max(self._due_s - now.steady_s, self._allowance.wait_s(now.steady_s))

    def fresh_values(self, now: Moment) -> dict[str, float]:
        """Gives each reading once."""
        if self.wait_s(now) > 0:
            return {}
        self._allowance.take(now.steady_s)
        rain = {} if self._rain_mm is None else {"rain_mm": round(self._rain_mm, 4)}
        self._due_s, self._rain_mm = math.inf, None
        return self.standing_values(now) | rain

    def standing_values(self, now: Moment) -> dict[str, float]:
        """What was last heard of each value, for as long as that can stand for the present."""
        self._follow_clock(now)
        longest_s = self.valid_s if self.sensor.is_held else max(self.sensor.every_s, _LATEST_S)
        return {} if self._is_offline else self.last_values(since_s=now.wall_s - longest_s)

    def last_values(self, since_s: float = -math.inf) -> dict[str, float]:
        latest = self._memory.latest.values()
        return {name: n for each in latest if each.heard_s >= since_s for name, n in each.values.items()}

    def silent_s(self, now: Moment) -> float | None:
        """The time since the sensor was heard; None if it has not been."""
        heard_s = max((each.heard_s for each in self._memory.latest.values()), default=0)
        return now.wall_s - heard_s if heard_s else None

    def is_current(self, now: Moment) -> bool:
        silent_s = self.silent_s(now)
        return self.late_since_s is None and silent_s is not None and silent_s <= self.longest_silence_s

    def hints(self) -> list[Reason]:
        """What a person could set, so that the checks have more to go by."""
        air, device, hints = self._memory.latest.get("air_temp_c"), self.sensor.device, []
        if air and air.values and not (air.unit or "fahrenheit" in self.sensor.model_fields_set):
            hints.append(Reason("sensor-names-no-unit"))
        if device.cached and device.time and self.is_dated is False:
            hints.append(Reason("sensor-undated", key=device.time))
        return hints

    def failure(self, now: Moment, obstacle: Reason | None = None) -> Reason | None:
        """Why the sensor gives no readings at all, once it has had time to."""
        self._follow_clock(now)
        if self._is_offline:
            return Reason("sensor-offline")
        listened_s, silent_s = now.wall_s - self.listening_since_s, self.silent_s(now)
        silent_s = listened_s if silent_s is None else silent_s
        if self.late_since_s is not None:
            silent_s = max(silent_s, now.steady_s - self.late_since_s)
        if min(silent_s, listened_s) <= self.longest_silence_s:
            return None
        unheard = Reason("uploads-unheard" if self.sensor.listen else "topic-unheard")
        return Reason(
            "sensor-silent", silent_s=round(silent_s), cause=obstacle or self.passed_over or unheard
        )

    def problems(self, now: Moment) -> list[Reason]:
        """A reason for each value that is dropped or has stopped coming."""
        found = []
        for name in self.sensor.value_names:
            last, quantity = self._memory.latest.get(name), quantity_of(name)
            is_expected = not self.sensor.is_optional[name] or (last and name in _MISSED_ONCE_SEEN)
            if now.wall_s - ((last and last.heard_s) or self.listening_since_s) > self.longest_silence_s:
                found += [value_missing(quantity)] if is_expected else []
            elif len(topics := sorted(self._heard_on[name])) > 1:
                label = QUANTITIES[quantity].label
                found.append(Reason("value-mixed", quantity=label, topics=topics, key=name, topic=topics[0]))
            elif last and last.reason:
                found.append(last.reason)
        return found

    def _take(
        self, topic: str, payload: bytes, message: Any, numbers: Numbers, is_retained: bool, now: Moment
    ) -> None:
        stamp = stamp_of(message, self.sensor.device)
        self.is_dated, age_s = stamp is not None, None
        if stamp and stamp.is_absolute and now.is_trusted:
            age_s = max(now.wall_s - stamp.seconds, 0)
            stamp = Stamp(min(stamp.seconds, now.wall_s), True)
        if is_retained:
            self.retained |= {
                name: n for name, n in numbers.values.items() if n is not None and name in QUANTITIES
            }
            numbers.values.pop("rain_mm", None)
        elif self.sensor.device.rival_topics:
            self._drop_mixed(topic, numbers.values, now)
        is_new = self._is_new(topic, payload, stamp, numbers.values, now)
        late_s = age_s if age_s and age_s > _LATEST_S else 0
        if age_s is None and is_retained:
            self._keep_retained(topic, numbers)
        elif late_s > self.sensor.longest_silence_s:
            self.passed_over = Reason("messages-late", late_s=round(late_s))
        elif is_new:
            self._accept(topic, numbers, now.wall_s - late_s)
            if not is_retained:
                self._note_arrival(late_s, now)

    def _note_arrival(self, late_s: float, now: Moment) -> None:
        if not late_s:
            self.late_since_s = None
            self._due_s = min(self._due_s, now.steady_s + (_GATHER_S if len(self._steady_s) > 1 else 0))
            return
        self.passed_over = Reason("messages-late", late_s=round(late_s))
        if self.late_since_s is None:
            self.late_since_s = now.steady_s
        elif now.steady_s - self.late_since_s > LONGEST_RAIN_GAP_S:
            self._rain_mm = None  # or all of it would fall in the hour when the clock is set

    def _drop_mixed(self, topic: str, values: dict[str, float | None], now: Moment) -> None:
        since_s = now.steady_s - self.longest_silence_s
        for name in values:
            heard = self._heard_on[name] | {topic: now.steady_s}
            self._heard_on[name] = {each: at for each, at in heard.items() if at >= since_s}
            if len(self._heard_on[name]) > 1:
                values[name] = None

    def _is_new(
        self, topic: str, payload: bytes, stamp: Stamp | None, values: dict[str, float | None], now: Moment
    ) -> bool:
        sequence, latest = self._memory.sequences.setdefault(topic, Sequence()), self._memory.latest
        is_cached = self.sensor.device.cached
        is_same = all(
            n is None or (name in latest and latest[name].number == n) for name, n in values.items()
        )
        if not sequence.is_new_by_content(payload, now.wall_s, is_cached or stamp is not None):
            return False
        if stamp:
            return sequence.is_new_by_stamp(stamp, now.wall_s, is_same)
        # A gateway may send a dead sensor's values again, beside other keys that have changed.
        return not (is_cached and is_same and any(values.values()) and not self.is_current(now))

    def _keep_retained(self, topic: str, numbers: Numbers) -> None:
        """A value that is sent only on change still holds, but counts only once the device shows life."""
        latest = self._memory.latest
        for name, number in numbers.values.items() if self.sensor.reports_on_change else ():
            if name not in latest or latest[name].number != number:
                latest[name] = _Latest(number=number, topic=topic, unit=numbers.units.get(name))

    def _accept(self, topic: str, numbers: Numbers, heard_s: float) -> None:
        latest, sensor = self._memory.latest, self.sensor
        topics = dict.fromkeys(numbers.values, topic)
        if any(number is not None for number in numbers.values.values()):
            self._is_offline, self.passed_over = False, None
            for name, last in latest.items():
                if name not in topics and last.topic != topic and self._is_checked_again(name, last, heard_s):
                    numbers.values[name], numbers.units[name], topics[name] = (
                        last.number,
                        last.unit,
                        last.topic,
                    )
        heard = datetime.fromtimestamp(heard_s, timezone.utc)
        reading = check(sensor, numbers, heard, self._memory.history, self._may_freeze(sensor.name))
        if (rain_mm := reading.values.pop("rain_mm", None)) is not None:
            self._rain_mm = (self._rain_mm or 0) + rain_mm
        for name, number in numbers.values.items():
            if number is None and sensor.is_optional[name]:
                if name in latest:
                    latest[name].values = {}
                continue
            gives = [name, "leaf_wet_fraction"] if name == "leaf_wetness_pct" else [name]
            latest[name] = _Latest(
                number=number,
                topic=topics[name],
                unit=numbers.units.get(name),
                heard_s=heard_s,
                values={each: reading.values[each] for each in gives if each in reading.values},
                reason=reading.problems.get(quantity_of(name)),
            )

    def _is_checked_again(self, name: str, last: _Latest, heard_s: float) -> bool:
        """Whether a value meets the checks again, now that another has come on its own topic."""
        if name == "air_temp_c" and heard_s - last.heard_s <= _SAME_AIR_S:
            # The humidity that follows may show it to be in °F. But a spike must not confirm itself.
            return not (last.reason and last.reason.code == "value-leapt")
        return self.sensor.reports_on_change and name != "rain_mm" and heard_s - last.heard_s >= _RECHECK_S

    def _follow_clock(self, now: Moment) -> None:
        """When the clock is set, no time has passed."""
        step_s = now.wall_s - now.steady_s - self._clock_offset_s
        if abs(step_s) > 5:
            self._clock_offset_s += step_s
            self.listening_since_s += step_s
            for last in self._memory.latest.values():
                last.heard_s = last.heard_s and last.heard_s + step_s


def _is_wet(last: _Latest, from_rh_pct: float) -> bool:
    return last.values.get("rh_pct", 0) >= from_rh_pct or last.values.get("leaf_wet_fraction") == 1


def _recall(sensor: NetworkSensor, stored: JsonValue, now: Moment) -> _Memory:
    keys = {"profile", "topic", "channel", "chip", "match", "values", "calibration", "ignore", "fahrenheit"}
    memory = _Memory.recall(stored, device=zlib.crc32(sensor.model_dump_json(include=keys).encode()))
    for name, last in memory.latest.items():
        # Nobody listened meanwhile, so its silence is counted afresh; nor can an unset clock tell its age.
        if not (now.is_trusted and 0 <= now.wall_s - last.heard_s <= sensor.longest_silence_s):
            memory.latest[name] = _Latest(number=None, topic=last.topic)
    return memory
