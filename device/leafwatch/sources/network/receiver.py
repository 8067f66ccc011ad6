"""One network sensor: its messages in, checked readings and problems out. It knows no socket or thread."""

import math
import zlib
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

from leafwatch.base.quantities import QUANTITIES
from leafwatch.sources.checks import SATURATED_RH_PCT, History, check, describe_missing, is_too_humid
from leafwatch.sources.network.allowance import Allowance
from leafwatch.sources.network.freshness import Lag, Sequence
from leafwatch.sources.network.messages import (
    Stamp,
    decode,
    explain_no_numbers,
    find,
    is_from,
    numbers_in,
    rain_totals_in,
    stamp_of,
)
from leafwatch.sources.network.settings import NetworkSensor
from leafwatch.sources.rain import LONGEST_RAIN_GAP_S
from leafwatch.sources.sensor import RAIN_TOTAL, quantity_of
from leafwatch.text.wording import Wording, listed

# A message that took longer than this to arrive is no reading of the present.
_LATEST_S = 600
# A device with a topic for each value sends them one after another.
_GATHER_S = 1.0
# A temperature and a humidity that come within this time are of the same air.
_SAME_AIR_S = 60
# A value that stands while others change meets the checks again this often, so that it can be found stuck.
_RECHECK_S = 3600
# Fog holds a value at the top of its scale, where a sensor that reports on change has nothing to say.
_SATURATED_SILENCE_S = 24 * 3600
# Once a station has given these, their absence is a fault even if its profile calls them optional.
_MISSED_ONCE_SEEN = ("leaf_wetness_pct", RAIN_TOTAL)


class Moment(NamedTuple):
    wall_s: float
    steady_s: float
    is_trusted: bool


class _Latest(BaseModel):
    """The last that was heard of one value."""

    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)

    number: float | None
    topic: str
    heard_s: float = 0
    checked_s: float = 0
    values: dict[str, float] = {}
    problem: str | None = None


class _Memory(BaseModel):
    model_config = ConfigDict(defer_build=True)

    device: int
    history: History = Field(default_factory=History)
    latest: dict[str, _Latest] = {}
    sequences: dict[str, Sequence] = {}


class Receiver:
    def __init__(self, sensor: NetworkSensor, now: Moment, stored: JsonValue = None) -> None:
        self.sensor = sensor
        self.words = Wording()
        # What a retained message said. It may be of any age.
        self.retained: dict[str, float | None] = {}
        # Why the messages since its last reading, if any have come, were of no use.
        self.passed_over: str | None = None
        self.is_dated: bool | None = None
        # The late messages since its last reading, if any have come.
        self.lag: Lag | None = None
        self._memory = _recall(sensor, stored, now)
        self.listening_since_s = now.wall_s
        self._clock_offset_s = now.wall_s - now.steady_s
        lookups = [each for several in sensor.lookups.values() for each in several]
        self._value_topics = {each.topic for each in lookups}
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
        return [*self._units, *sorted(self._value_topics), *filter(None, [self._availability])]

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
        elif topic in self._value_topics and is_from(self.sensor, message):
            if numbers := numbers_in(message, topic, self.sensor, self._units):
                self._take(topic, payload, message, numbers, is_retained, now)
            else:
                self.passed_over = explain_no_numbers(message, self.sensor)
        elif isinstance(message, dict):
            self.passed_over = "other devices report there; check `match`, as a new battery can change an id"

    def wait_s(self, now: Moment) -> float:
        """Until `fresh_values` has a reading to give. What a fast sensor sends meanwhile is merged."""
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
        sensor = self.sensor
        longest_s = self.longest_silence_s if sensor.is_held else max(sensor.every_s, _LATEST_S)
        current = (each for each in self._memory.latest.values() if now.wall_s - each.heard_s <= longest_s)
        return {} if self._is_offline else {name: n for each in current for name, n in each.values.items()}

    def last_values(self) -> dict[str, float]:
        return {name: n for each in self._memory.latest.values() for name, n in each.values.items()}

    def silent_s(self, now: Moment) -> float | None:
        """None if it has not been heard."""
        heard_s = max((each.heard_s for each in self._memory.latest.values()), default=0)
        return now.wall_s - heard_s if heard_s else None

    def is_current(self, now: Moment) -> bool:
        silent_s = self.silent_s(now)
        return not self.lag and silent_s is not None and silent_s <= self.longest_silence_s

    def unit_doubt(self) -> str | None:
        """No check can tell 34 °F from 34 °C, so a person must."""
        last = self._memory.latest.get("air_temp_c")
        if last and last.values and not self._is_unit_sure(last.topic):
            return "It names no unit, and is read as °C; if it sends °F, set fahrenheit = true."
        return None

    def failure(self, now: Moment, obstacle: str | None = None) -> str | None:
        """Why it gives no readings at all, once it has had time to."""
        self._follow_clock(now)
        if self._is_offline:
            return "its gateway says that it is offline; check its battery and range"
        lag = self.lag
        if lag and lag.lasted_s >= _LATEST_S and now.steady_s - lag.last_s <= self.longest_silence_s:
            return (
                f"its messages keep coming {describe_span(lag.age_s)} late; check its clock, and the node's"
            )
        silent_s = self.silent_s(now)
        listened_s = now.wall_s - self.listening_since_s
        silent_s = listened_s if silent_s is None else silent_s
        if min(silent_s, listened_s) <= self.longest_silence_s:
            return None
        place = "the gateway's upload settings" if self.sensor.listen else "`topic`"
        cause = obstacle or self.passed_over or f"check its battery and range, and {place}"
        return f"nothing new has come for {describe_span(silent_s)}: {cause}"

    def problems(self, now: Moment) -> list[str]:
        """A sentence for each value that is dropped, stuck or has stopped coming."""
        latest, longest_s = self._memory.latest, self.longest_silence_s
        found = {}
        for name in self.sensor.value_names:
            last = latest.get(name)
            is_expected = not self.sensor.is_optional[name] or (last and name in _MISSED_ONCE_SEEN)
            if now.wall_s - ((last and last.heard_s) or self.listening_since_s) > longest_s:
                found[name] = describe_missing(quantity_of(name)) if is_expected else None
            elif len(topics := sorted(self._heard_on[name])) > 1:
                found[name] = (
                    f"{QUANTITIES[quantity_of(name)].label} comes from {listed(topics)}; "
                    f'name one, as in values.{name} = {{ topic = "{topics[0]}" }}.'
                )
            elif last:
                found[name] = last.problem
        return list(filter(None, found.values()))

    def _take(
        self,
        topic: str,
        payload: bytes,
        message: Any,
        numbers: dict[str, float | None],
        is_retained: bool,
        now: Moment,
    ) -> None:
        stamp = stamp_of(message, self.sensor.device)
        self.is_dated = stamp is not None
        age_s = None
        if stamp and stamp.is_absolute and now.is_trusted:
            age_s = max(now.wall_s - stamp.seconds, 0)
            stamp = Stamp(min(stamp.seconds, now.wall_s), True)
        if is_retained:
            self.retained |= numbers
            numbers.pop("rain_mm", None)
        elif self.sensor.device.rival_topics:
            self._drop_mixed(topic, numbers, now)
        is_new = self._is_new(topic, payload, stamp, numbers, now)
        if is_retained and age_s is None:
            self._keep_retained(topic, numbers)
        elif age_s is not None and age_s > self.sensor.longest_silence_s:
            self.passed_over = f"its last message was {describe_span(age_s)} old; check its battery and clock"
        elif is_new:
            is_present = not is_retained and (age_s or 0) <= _LATEST_S
            rain_totals = rain_totals_in(message, topic, self.sensor, self._units)
            self._accept(topic, numbers, rain_totals, now.wall_s - (0 if is_present else age_s or 0))
            if is_present:
                self.lag = None
                gather_s = _GATHER_S if len(self._value_topics) > 1 else 0
                self._due_s = min(self._due_s, now.steady_s + gather_s)
            elif age_s and not is_retained:
                self.lag = Lag.after(self.lag, age_s, now.steady_s)
                if self.lag.lasted_s > LONGEST_RAIN_GAP_S:
                    self._rain_mm = None  # or all of it would fall in the hour when the clock is set

    def _drop_mixed(self, topic: str, numbers: dict[str, float | None], now: Moment) -> None:
        for name in numbers:
            heard = self._heard_on[name] | {topic: now.steady_s}
            self._heard_on[name] = {
                each: at for each, at in heard.items() if now.steady_s - at <= self.longest_silence_s
            }
            if len(self._heard_on[name]) > 1:
                numbers[name] = None

    def _is_new(
        self, topic: str, payload: bytes, stamp: Stamp | None, numbers: dict[str, float | None], now: Moment
    ) -> bool:
        sequence, latest = self._memory.sequences.setdefault(topic, Sequence()), self._memory.latest
        if stamp is None:
            return sequence.is_new_by_content(payload, now.wall_s, self.sensor.device.cached)
        is_unchanged = all(
            n is None or (name in latest and latest[name].number == n) for name, n in numbers.items()
        )
        is_echo = not sequence.is_new_by_content(payload, now.wall_s, is_cached=True)
        return not is_echo and sequence.is_new_by_stamp(stamp, now.wall_s, is_unchanged)

    def _keep_retained(self, topic: str, numbers: dict[str, float | None]) -> None:
        """A value that is sent only on change still holds, but counts only once the device shows life."""
        latest = self._memory.latest
        for name, number in numbers.items() if self.sensor.reports_on_change else ():
            if name not in latest or latest[name].number != number:
                latest[name] = _Latest(number=number, topic=topic)

    def _accept(
        self, topic: str, numbers: dict[str, float | None], rain_totals: dict[int, float], heard_s: float
    ) -> None:
        latest, sensor = self._memory.latest, self.sensor
        topics = dict.fromkeys(numbers, topic)
        if any(number is not None for number in numbers.values()):
            self._is_offline, self.passed_over = False, None
            for name, last in latest.items() if sensor.reports_on_change else ():
                if name not in numbers and name != "rain_mm" and last.topic != topic:
                    last.heard_s = heard_s
                    if heard_s - last.checked_s >= _RECHECK_S:
                        numbers[name], topics[name] = last.number, last.topic
        if "air_temp_c" not in numbers and (air := self._air_belied_by(numbers.get("rh_pct"), heard_s)):
            numbers["air_temp_c"], topics["air_temp_c"] = air.number, air.topic
        reading = check(
            sensor,
            numbers,
            datetime.fromtimestamp(heard_s, timezone.utc),
            self._memory.history,
            self.words,
            is_unit_sure=self._is_unit_sure(topics.get("air_temp_c")),
            rain_totals=rain_totals,
        )
        if (rain_mm := reading.values.pop("rain_mm", None)) is not None:
            self._rain_mm = (self._rain_mm or 0) + rain_mm
        for name, number in numbers.items():
            if number is None and sensor.is_optional[name]:
                if name in latest:
                    latest[name].values = {}
                continue
            gives = [name, "leaf_wet_fraction"] if name == "leaf_wetness_pct" else [name]
            latest[name] = _Latest(
                number=number,
                topic=topics[name],
                heard_s=heard_s,
                checked_s=heard_s,
                values={each: reading.values[each] for each in gives if each in reading.values},
                problem=reading.problems.get(quantity_of(name)),
            )

    def _air_belied_by(self, rh_pct: float | None, heard_s: float) -> _Latest | None:
        """The temperature that passed before this humidity came, if together they show it to be in °F."""
        air = self._memory.latest.get("air_temp_c")
        if not (air and air.values and heard_s - air.heard_s <= _SAME_AIR_S):
            return None
        is_celsius = self._is_unit_sure(air.topic) or self._memory.history.was_cool(heard_s)
        return air if is_too_humid(air.values["air_temp_c"], rh_pct, is_celsius) else None

    def _is_unit_sure(self, topic: str | None) -> bool:
        """Of the air temperature on that topic."""
        return "fahrenheit" in self.sensor.model_fields_set or any(
            each.topic == topic and (each.unit or each.unit_path or self._units.get(each.unit_topic or ""))
            for each in self.sensor.lookups.get("air_temp_c", ())
        )

    @property
    def longest_silence_s(self) -> float:
        latest = self._memory.latest.values()
        if (
            self.sensor.reports_on_change
            and not self.sensor.timeout_s
            and latest
            and all(map(_is_saturated, latest))
        ):
            return max(_SATURATED_SILENCE_S, self.sensor.longest_silence_s)
        return self.sensor.longest_silence_s

    def _follow_clock(self, now: Moment) -> None:
        """When the clock is set, no time has passed."""
        step_s = now.wall_s - now.steady_s - self._clock_offset_s
        if abs(step_s) > 5:
            self._clock_offset_s += step_s
            self.listening_since_s += step_s
            for last in self._memory.latest.values():
                last.heard_s = last.heard_s and last.heard_s + step_s
                last.checked_s = last.checked_s and last.checked_s + step_s


def _is_saturated(last: _Latest) -> bool:
    return last.values.get("rh_pct", 0) >= SATURATED_RH_PCT or last.values.get("leaf_wet_fraction") == 1


def _recall(sensor: NetworkSensor, stored: JsonValue, now: Moment) -> _Memory:
    """What was learnt under another configuration no longer holds."""
    keys = {"profile", "topic", "channel", "chip", "match", "values", "calibration", "ignore", "fahrenheit"}
    memory = _Memory(device=zlib.crc32(sensor.model_dump_json(include=keys).encode()))
    with suppress(ValidationError):
        if (old := _Memory.model_validate(stored)).device == memory.device:
            memory = old
    for last in memory.latest.values():
        # Nobody listened meanwhile, so its silence is counted afresh; nor can an unset clock tell its age.
        if not (now.is_trusted and 0 <= now.wall_s - last.heard_s <= sensor.longest_silence_s):
            last.heard_s = last.checked_s = 0
            last.values, last.problem = {}, None
            last.number = None
    return memory


def describe_span(seconds: float) -> str:
    count, unit = next(
        (round(seconds / size), unit)
        for size, unit in [(86400, "day"), (3600, "hour"), (60, "minute"), (1, "second")]
        if seconds >= 1.5 * size or size == 1
    )
    return f"{count} {unit}{'' if count == 1 else 's'}"
