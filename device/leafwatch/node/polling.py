"""Polls the sensors of one serial bus."""

import math
from collections.abc import Sequence
from datetime import timedelta

from leafwatch.base.clock import Clock
from leafwatch.base.errors import DeviceError
from leafwatch.base.psychrometrics import dew_point_c, vpd_kpa
from leafwatch.node.open_hour import OpenHour
from leafwatch.node.reporter import Reporter
from leafwatch.records.messages import SensorMessage
from leafwatch.sources.serial.bus import Bus
from leafwatch.sources.serial.settings import SensorSettings

PATIENCE = timedelta(minutes=15)


class BusJob:
    def __init__(
        self, sensors: Sequence[SensorSettings], open_hour: OpenHour, reporter: Reporter, clock: Clock
    ) -> None:
        self.name = f"sensor/{sensors[0].name}"
        self.longest_step_s = 60 + sum(sensor.longest_read_s for sensor in sensors)
        self._sensors = sensors
        self._open_hour = open_hour
        self._reporter = reporter
        self._clock = clock
        self._bus = Bus(sensors, {each.name: reporter.store.state(f"sensor/{each.name}") for each in sensors})
        self._due_s = {sensor.name: clock.steady_s() for sensor in sensors}

    def step(self) -> float:
        for sensor in self._sensors:
            late_s = self._clock.steady_s() - self._due_s[sensor.name]
            if late_s > -0.001:
                # Keeps its pace, and makes up for no missed polls.
                self._due_s[sensor.name] += sensor.every_s * (1 + math.floor(max(0, late_s) / sensor.every_s))
                self._poll(sensor)
        return max(0, min(self._due_s.values()) - self._clock.steady_s())

    def close(self) -> None:
        self._bus.close()

    def _poll(self, sensor: SensorSettings) -> None:
        reporter, part = self._reporter, f"sensor/{sensor.name}"
        try:
            reading = self._bus.read(sensor, reporter.now())
        except DeviceError as error:
            reporter.failed(part, f"Sensor {sensor.name} gives no readings: {error}", PATIENCE)
            return
        problems = " ".join(reading.problems.values())
        reporter.report(part, problems and f"Sensor {sensor.name}: {problems}", PATIENCE)
        # In one transaction, or a restart would count the same rain twice or not at all.
        with reporter.store.lock:
            reporter.store.add(state={part: self._bus.memory(sensor)})
            self._open_hour.add(sensor.name, reading.values)
        values = dict(reading.values)
        if (temp_c := values.get("air_temp_c")) is not None and (rh_pct := values.get("rh_pct")):
            values["dew_point_c"] = round(dew_point_c(temp_c, rh_pct), 2)
            values["vpd_kpa"] = round(vpd_kpa(temp_c, rh_pct), 3)
        message = SensorMessage(time=reporter.now(), time_trusted=reporter.timeline.is_trusted, **values)
        reporter.publish_reading(sensor.name, message)
