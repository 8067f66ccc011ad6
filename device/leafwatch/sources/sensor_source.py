"""What the sources of all sensors do alike, and the source of those that the node asks in turn."""

import math
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any, ClassVar

from pydantic import JsonValue, TypeAdapter

from leafwatch.base.errors import DeviceError
from leafwatch.base.job import Check, Health, attempt
from leafwatch.base.reason import Reason
from leafwatch.base.state import StateKey
from leafwatch.records.hour import RAIN_LOST
from leafwatch.sources.checks import History, Numbers, Reading, check
from leafwatch.sources.sensor import DeviceProfile, Remembered, Sensor
from leafwatch.sources.source import Intake, Source

PATIENCE = timedelta(minutes=15)
MEMORY = StateKey[JsonValue]("sensor/{}", TypeAdapter(JsonValue), lambda: None)


class SensorSource(Source):
    def __init__(self, sensors: Sequence[Sensor], intake: Intake) -> None:
        super().__init__(intake)
        self.faults = [f"sensor/{sensor.name}" for sensor in sensors]
        self.name = f"sensor/{sensors[0].name}"
        self._stored = {sensor.name: intake.state.get(MEMORY.of(sensor.name)) for sensor in sensors}

    def _record(self, sensor: Sensor, values: Mapping[str, float], memory: JsonValue, valid_s: float) -> None:
        # Together, or a restart would count the same rain twice or not at all.
        with self.intake.together():
            self.intake.state.put(MEMORY.of(sensor.name), memory)
            self.intake.add_reading(sensor.name, values, timedelta(seconds=valid_s))

    def _report(self, sensor: Sensor, failure: Reason | None, problems: Collection[Reason] = ()) -> None:
        """Without a failure of the whole sensor or a problem of one value, its fault ends."""
        fault = Reason("sensor-problems", sensor=sensor.name, problems=list(problems)) if problems else None
        fault = Reason("sensor-failed", sensor=sensor.name, cause=failure) if failure else fault
        self.intake.report(f"sensor/{sensor.name}", fault, PATIENCE)


class PolledSensor(Sensor):
    """A sensor that the node asks every `every_s`. Another package's kind adds `gives` and `read`."""

    gives: ClassVar[Sequence[str]]

    profile: str = ""

    @abstractmethod
    def read(self) -> dict[str, float | None]:
        """The values that it `gives`, in SI units; None for one that has failed. Raises DeviceError."""

    @classmethod
    def sources(cls, sensors: Sequence[Any], intake: Intake, _broker: object) -> Iterable[Source]:
        return (PollingSource([sensor], intake, Poller) for sensor in sensors)

    @property
    def device(self) -> DeviceProfile:
        return DeviceProfile(title=str(self.type))

    @property
    def is_optional(self) -> Mapping[str, bool]:
        return dict.fromkeys(self.gives, False)


class _Memory(Remembered):
    device: str
    history: History = History()


class Poller:
    """Reads sensors, and checks each reading against the sensor's past."""

    def __init__(self, sensors: Sequence[Sensor], stored: Mapping[str, JsonValue] = {}) -> None:
        """`stored` holds what `memory` last gave, by sensor name."""
        self._memories = {
            each.name: _Memory.recall(stored.get(each.name), device=self._identity(each)) for each in sensors
        }

    def read(self, sensor: Sensor, time: datetime, may_freeze: bool = False) -> Reading:
        """Raises DeviceError."""
        return check(sensor, self._ask(sensor), time, self._memories[sensor.name].history, may_freeze)

    def memory(self, sensor: Sensor) -> dict[str, JsonValue]:
        """What must outlast a restart, such as the rain counter."""
        return self._memories[sensor.name].model_dump(mode="json", exclude_defaults=True)

    def close(self) -> None:
        pass

    def _identity(self, sensor: Any) -> str:
        return f"{sensor.type}*{sensor.calibrated('rain_mm', 1):g}"

    def _ask(self, sensor: Any) -> Numbers:
        finite = {name: n for name, n in sensor.read().items() if n is not None and math.isfinite(n)}
        return Numbers(dict.fromkeys(sensor.gives) | finite, dict.fromkeys(sensor.gives, "SI"))


class PollingSource(SensorSource):
    def __init__(self, sensors: Sequence[Sensor], intake: Intake, make_poller: Callable[..., Poller]) -> None:
        super().__init__(sensors, intake)
        self._round_s = sum(sensor.longest_read_s for sensor in sensors)
        self.longest_step_s = 60 + self._round_s
        self._sensors = sensors
        self._poller = make_poller(sensors, self._stored)
        self._due_s = {sensor.name: intake.clock.steady_s() for sensor in sensors}

    def step(self) -> float:
        steady_s = self.intake.clock.steady_s
        for sensor in self._sensors:
            late_s = steady_s() - self._due_s[sensor.name]
            if late_s > -0.001:
                # Keeps its pace, and makes up for no missed polls.
                self._due_s[sensor.name] += sensor.every_s * (1 + math.floor(max(0, late_s) / sensor.every_s))
                values = self._poll(sensor)
                # A gauge without a running total forgets its rain whenever it is asked.
                if "rain_mm" in sensor.value_names and "rain_mm" not in values:
                    self.intake.hold_reading(sensor.name, {RAIN_LOST: 1})
        return max(0, min(self._due_s.values()) - steady_s())

    def check(self) -> Iterator[Check]:
        return (attempt(f"sensor/{sensor.name}", partial(self._check, sensor)) for sensor in self._sensors)

    def close(self) -> None:
        self._poller.close()

    def _read(self, sensor: Sensor) -> Reading:
        return self._poller.read(sensor, self.intake.now(), self.intake.may_freeze(sensor.name))

    def _poll(self, sensor: Sensor) -> Mapping[str, float]:
        try:
            reading = self._read(sensor)
        except DeviceError as error:
            self._report(sensor, error.reason)
            return {}
        valid_s = 2 * sensor.every_s + max(120, self._round_s)
        self._record(sensor, reading.values, self._poller.memory(sensor), valid_s)
        self._report(sensor, None, reading.problems.values())
        return reading.values

    def _check(self, sensor: Sensor) -> tuple[Health, Reason]:
        reading = self._read(sensor)
        if reading.problems:
            return "fault", Reason("sensor-findings", findings=list(reading.problems.values()))
        return "ok", Reason("sensor-reads", values=list(reading.values.items()))
