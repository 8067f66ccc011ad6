"""What the sources of serial and of network sensors do alike."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta

from pydantic import JsonValue, TypeAdapter

from leafwatch.base.state import StateKey
from leafwatch.sources.sensor import Sensor
from leafwatch.sources.source import Intake, Source
from leafwatch.text.wording import Wording

PATIENCE = timedelta(minutes=15)
MEMORY = StateKey[JsonValue]("sensor/{}", TypeAdapter(JsonValue), lambda: None)


class SensorSource(Source):
    def __init__(self, sensors: Sequence[Sensor], intake: Intake) -> None:
        super().__init__(intake)
        self.faults = [f"sensor/{sensor.name}" for sensor in sensors]
        self.name = f"sensor/{sensors[0].name}"

    @abstractmethod
    def use_words(self, words: Wording) -> None:
        """For the amounts in its checks and faults, which are otherwise metric."""

    def _recall(self, sensor: Sensor) -> JsonValue:
        return self.intake.state.get(MEMORY.of(sensor.name))

    def _record(self, sensor: Sensor, values: Mapping[str, float], memory: JsonValue, valid_s: float) -> None:
        # Together, or a restart would count the same rain twice or not at all.
        with self.intake.together():
            self.intake.state.put(MEMORY.of(sensor.name), memory)
            self.intake.add_reading(sensor.name, values, timedelta(seconds=valid_s))

    def _report_failure(self, sensor: Sensor, cause: object) -> None:
        self.intake.report(
            f"sensor/{sensor.name}", f"Sensor {sensor.name} gives no readings: {cause}", PATIENCE
        )

    def _report_problems(self, sensor: Sensor, problems: Iterable[str]) -> None:
        """None means that it works."""
        text = " ".join(problems)
        self.intake.report(f"sensor/{sensor.name}", text and f"Sensor {sensor.name}: {text}", PATIENCE)
