"""Polls the sensors of one serial bus."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from leafwatch.base.errors import DeviceError
from leafwatch.base.job import Check, Health, attempt
from leafwatch.sources.sensor_source import SensorSource
from leafwatch.sources.serial.bus import Bus
from leafwatch.sources.serial.settings import SensorSettings
from leafwatch.sources.source import Intake
from leafwatch.text.wording import Wording


class SerialSource(SensorSource):
    def __init__(self, sensors: Sequence[SensorSettings], intake: Intake) -> None:
        super().__init__(sensors, intake)
        self._round_s = sum(sensor.longest_read_s for sensor in sensors)
        self.longest_step_s = 60 + self._round_s
        self._sensors = sensors
        self._bus = Bus(sensors, {each.name: self._recall(each) for each in sensors})
        self._due_s = {sensor.name: intake.clock.steady_s() for sensor in sensors}

    def use_words(self, words: Wording) -> None:
        self._bus.words = words

    def step(self) -> float:
        steady_s = self.intake.clock.steady_s
        for sensor in self._sensors:
            late_s = steady_s() - self._due_s[sensor.name]
            if late_s > -0.001:
                # Keeps its pace, and makes up for no missed polls.
                self._due_s[sensor.name] += sensor.every_s * (1 + math.floor(max(0, late_s) / sensor.every_s))
                self._poll(sensor)
        return max(0, min(self._due_s.values()) - steady_s())

    def check(self) -> Iterator[Check]:
        return (attempt(f"sensor/{sensor.name}", partial(self._check, sensor)) for sensor in self._sensors)

    def close(self) -> None:
        self._bus.close()

    def _poll(self, sensor: SensorSettings) -> None:
        try:
            reading = self._bus.read(sensor, self.intake.now())
        except DeviceError as error:
            self._report_failure(sensor, error)
            return
        valid_s = 2 * sensor.every_s + max(120, self._round_s)
        self._record(sensor, reading.values, self._bus.memory(sensor), valid_s)
        self._report_problems(sensor, reading.problems.values())

    def _check(self, sensor: SensorSettings) -> tuple[Health, str]:
        reading = self._bus.read(sensor, self.intake.now())
        if reading.problems:
            return "fault", " ".join(reading.problems.values())
        values = self._bus.words.reading(reading.values)
        return "ok", f"Reads {values}. Check that these are true: a wrong profile gives believable numbers."
