"""The sensors on one serial port. One thread uses a bus at a time."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import JsonValue

from leafwatch.base.errors import DeviceError
from leafwatch.sources.checks import Numbers
from leafwatch.sources.sensor import Remembered, Sensor
from leafwatch.sources.sensor_source import Poller
from leafwatch.sources.serial.adapters import Adapter
from leafwatch.sources.serial.davis import Davis
from leafwatch.sources.serial.lines import Lines
from leafwatch.sources.serial.modbus import Modbus
from leafwatch.sources.serial.port import Port
from leafwatch.sources.serial.sdi12 import Sdi12
from leafwatch.sources.serial.settings import SensorSettings

# A driver's `start` follows each opening of the port. Its `read` gives the profile's values, scaled but
# unchecked, with None where the device has none.
Driver = Modbus | Sdi12 | Davis | Lines
_DRIVERS: dict[str, type[Driver]] = {"modbus": Modbus, "sdi-12": Sdi12, "davis": Davis, "lines": Lines}
# An adapter can wedge without any error, so a bus that stays silent is opened afresh.
_SILENT_ROUNDS_TO_REOPEN = 5


class _Connection(Remembered):
    port: Path
    adapter: Adapter | None = None


def group_by_port(sensors: Sequence[SensorSettings]) -> list[list[SensorSettings]]:
    return list({one.port: [each for each in sensors if each.port == one.port] for one in sensors}.values())


class Bus(Poller):
    """A bus opens its port when first read, and again after any failure of the port."""

    def __init__(self, sensors: Sequence[SensorSettings], stored: Mapping[str, JsonValue] = {}) -> None:
        super().__init__(sensors, stored)
        self._port = Port(Path(sensors[0].port))
        self._driver = _DRIVERS[sensors[0].device.protocol](self._port)
        self._failures = 0
        known = (_Connection.recall(memory, port=self._port.path).adapter for memory in stored.values())
        self._port.finder.known = next(filter(None, known), None)

    def memory(self, sensor: Sensor) -> dict[str, JsonValue]:
        connection = _Connection(port=self._port.path, adapter=self._port.finder.known)
        return super().memory(sensor) | connection.model_dump(mode="json")

    def close(self) -> None:
        self._port.close()
        self._port.finder.release()

    def _identity(self, sensor: SensorSettings) -> str:
        return f"{sensor.profile}@{sensor.bus_address}*{sensor.calibrated('rain_mm', 1):g}"

    def _ask(self, sensor: SensorSettings) -> Numbers:
        try:
            if self._port.open(*sensor.framing):
                self._driver.start()
            values = self._driver.read(sensor)
        except DeviceError:
            self._failures += 1
            if self._failures % (_SILENT_ROUNDS_TO_REOPEN * len(self._memories)) == 0:
                self._port.close()
            raise
        self._failures = 0
        self._port.finder.confirm()
        # A device's own profile knows its units; columns that the user has listed may be in any.
        return Numbers(values, dict.fromkeys(values, None if sensor.values else "SI"))
