"""The sensors on one serial port. One thread uses a bus at a time."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

from leafwatch.base.errors import DeviceError
from leafwatch.sources.checks import History, Reading, check
from leafwatch.sources.serial.adapters import Adapter
from leafwatch.sources.serial.davis import Davis
from leafwatch.sources.serial.driver import Driver
from leafwatch.sources.serial.lines import Lines
from leafwatch.sources.serial.modbus import Modbus
from leafwatch.sources.serial.port import Port
from leafwatch.sources.serial.sdi12 import Sdi12
from leafwatch.sources.serial.settings import SensorSettings
from leafwatch.text.wording import Wording

__all__ = ["Bus", "Reading", "group_by_port"]

_DRIVERS: dict[str, Callable[[Port], Driver]] = {
    "modbus": Modbus,
    "sdi-12": Sdi12,
    "davis": Davis,
    "lines": Lines,
}
# An adapter can wedge without any error, so a bus that stays silent is opened afresh.
_SILENT_ROUNDS_TO_REOPEN = 5


class _Memory(BaseModel):
    model_config = ConfigDict(defer_build=True)

    port: str
    device: str
    adapter: Adapter | None = None
    history: History = Field(default_factory=History)


def group_by_port(sensors: Sequence[SensorSettings]) -> list[list[SensorSettings]]:
    groups: dict[Path, list[SensorSettings]] = {}
    for sensor in sensors:
        groups.setdefault(sensor.port, []).append(sensor)
    return list(groups.values())


class Bus:
    """Opens its port when first read, and again after any failure of the port."""

    def __init__(self, sensors: Sequence[SensorSettings], memory: Mapping[str, JsonValue] = {}) -> None:
        """`memory` holds what the method of that name last gave, by sensor name."""
        self.words = Wording()
        self._memories = {sensor.name: _recall(sensor, memory.get(sensor.name)) for sensor in sensors}
        adapter = next((each.adapter for each in self._memories.values() if each.adapter), None)
        self._port = Port(Path(sensors[0].port), adapter)
        self._driver = _DRIVERS[sensors[0].device.protocol](self._port)
        self._failures = 0

    def read(self, sensor: SensorSettings, time: datetime) -> Reading:
        """Raises only DeviceError."""
        try:
            if self._port.open(*sensor.framing):
                self._driver.start()
            numbers = self._driver.read(sensor)
        except DeviceError:
            self._failures += 1
            if self._failures % (_SILENT_ROUNDS_TO_REOPEN * len(self._memories)) == 0:
                self._port.close()
            raise
        self._failures = 0
        self._port.finder.confirm()
        # A device's own profile knows its unit; columns that the user has listed may be in any.
        is_unit_sure = "fahrenheit" in sensor.model_fields_set or not sensor.values
        history = self._memories[sensor.name].history
        return check(sensor, numbers, time, history, self.words, is_unit_sure=is_unit_sure)

    def memory(self, sensor: SensorSettings) -> JsonValue:
        """What must outlast a restart: the adapter's identity, the rain counter and the checks' history."""
        memory = self._memories[sensor.name]
        memory.adapter = self._port.finder.known
        return memory.model_dump(mode="json", exclude_defaults=True)

    def close(self) -> None:
        self._port.close()
        self._port.finder.release()


def _recall(sensor: SensorSettings, stored: JsonValue) -> _Memory:
    """What was learnt under another configuration no longer holds."""
    device = f"{sensor.profile}@{sensor.bus_address}*{sensor.calibrated('rain_mm', 1):g}"
    memory = _Memory(port=str(sensor.port), device=device)
    with suppress(ValidationError):
        old = _Memory.model_validate(stored)
        if old.port == memory.port:
            memory.adapter = old.adapter
        if old.device == memory.device:
            memory.history = old.history
    return memory
