"""SDI-12, through a USB adapter that passes commands on and takes care of the bus's own timing.

A measurement is started once and only its pages are asked for again, since starting one resets a rain gauge.
"""

import re
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from leafwatch.base.errors import DeviceError
from leafwatch.base.reason import Reason, Value
from leafwatch.sources.serial.port import NoAnswerError, Port, crc16
from leafwatch.sources.serial.settings import ATTEMPTS, BOOT_S, SensorSettings

_NUMBER = rb"[+-](?:[0-9]{1,9}(?:\.[0-9]{0,9})?|\.[0-9]{1,9})"
# A sensor may ignore commands for this long while it stores a new address.
_STORING_S = 1

Answer = TypeVar("Answer")


class Identity(NamedTuple):
    vendor: str
    model: str
    firmware: str


def crc_characters(content: bytes) -> bytes:
    crc = crc16(content, 0)
    return bytes(0x40 | crc >> shift & 0x3F for shift in (12, 6, 0))


def parse_values(line: bytes, has_crc: bool) -> list[float] | None:
    """Each parser takes a line with its address, and gives None for one of another form."""
    if has_crc:
        line, crc = line[:-3], line[-3:]
        if crc != crc_characters(line):
            return None
    if not re.fullmatch(rb".(?:%s)*" % _NUMBER, line):
        return None
    return [float(number) for number in re.findall(_NUMBER, line[1:])]


def parse_promise(line: bytes) -> tuple[int, int] | None:
    """The seconds that a measurement will take, and the number of its values."""
    match = re.fullmatch(rb".([0-9]{3})([0-9]{1,2})", line)
    return (int(match[1]), int(match[2])) if match else None


def parse_identity(line: bytes) -> Identity | None:
    match = re.fullmatch(rb".[0-9]{2}([ -~]{8})([ -~]{1,6})([ -~]{0,3})[ -~]*", line)
    return Identity(*(field.decode().strip() for field in match.groups())) if match else None


def parse_acknowledgement(line: bytes) -> bool | None:
    return len(line) == 1 or None


def without_echo(line: bytes) -> bytes:
    """The adapter's echo of a command, and the NUL of a bus break, may come before a reply."""
    return re.sub(rb"^[\x00\xff]*(?:[0-9A-Za-z]{1,5}![\x00\xff]*)*", b"", line).rstrip(b"\r")


class Sdi12:
    def __init__(self, port: Port) -> None:
        self._port = port
        self._identified: set[str] = set()
        self._lagging: set[str] = set()
        self._rest = b""

    def start(self) -> None:
        self._identified.clear()
        time.sleep(BOOT_S if self._port.has_wire else 0)

    def read(self, sensor: SensorSettings) -> dict[str, float | None]:
        device = sensor.device
        self._check_model(sensor)
        numbers = self._measure(sensor)
        if len(numbers) < device.value_count:
            raise DeviceError(_reason("sdi12-too-few", sensor, given=len(numbers), needed=device.value_count))
        return {name: value.measured(numbers[value.at]) for name, value in device.values.items()}

    def ask(
        self,
        sensor: SensorSettings,
        command: str,
        parse: Callable[[bytes], Answer | None],
        attempts: int = ATTEMPTS,
    ) -> Answer:
        address, is_garbled = sensor.bus_address, False
        for _ in range(attempts):
            self._send(sensor, command)
            for line in self._lines(address, sensor.answer_s):
                if (answer := parse(line)) is not None:
                    return answer
                is_garbled = True
            self._lagging.add(address)
        code = "sdi12-garbled" if is_garbled else "sdi12-silent"
        raise NoAnswerError(_reason(code, sensor, command=f"{address}{command}!"), is_garbled)

    def change_address(self, sensor: SensorSettings, address: str) -> None:
        self._send(sensor, f"A{address}")
        next(self._lines(address, sensor.answer_s), None)
        time.sleep(_STORING_S if self._port.has_wire else 0)

    def _send(self, sensor: SensorSettings, command: str) -> None:
        ending = "\r\n" if sensor.crlf else ""
        self._rest = b""
        self._port.send(f"{sensor.bus_address}{command}!{ending}".encode(), sensor.answer_s)

    def _measure(self, sensor: SensorSettings) -> list[float]:
        plain = sensor.command or sensor.device.command
        command = f"{plain[0]}C{plain[1:]}" if sensor.crc else plain
        if plain[0] == "R":
            return self._page(sensor, command)
        seconds, amount = self.ask(sensor, command, parse_promise)
        if seconds > sensor.device.longest_measurement_s:
            raise DeviceError(_reason("sdi12-too-slow", sensor, seconds=seconds))
        # After M a sensor calls out when it is ready. After C it stays silent, and speaking would abort it.
        for line in self._lines(sensor.bus_address, seconds):
            if plain[0] == "M" and parse_acknowledgement(line):
                break
        numbers: list[float] = []
        for page in range(10):
            if len(numbers) >= amount or not (more := self._page(sensor, f"D{page}")):
                break
            numbers += more
        if len(numbers) != amount:
            raise DeviceError(_reason("sdi12-cut-short", sensor, promised=amount, given=len(numbers)))
        return numbers

    def _page(self, sensor: SensorSettings, command: str) -> list[float]:
        # Pages carry no number. Once the sensor has acknowledged, no late page can pose as this one.
        if sensor.bus_address in self._lagging:
            self.ask(sensor, "", parse_acknowledgement)
            self._lagging.discard(sensor.bus_address)
        return self.ask(sensor, command, lambda line: parse_values(line, sensor.crc))

    def _check_model(self, sensor: SensorSettings) -> None:
        if sensor.device.models and sensor.name not in self._identified:
            found = self.ask(sensor, "I", parse_identity)
            if found.model not in sensor.device.models:
                model = f"{found.vendor} {found.model}"
                raise DeviceError(_reason("sdi12-other-model", sensor, model=model, profile=sensor.profile))
            self._identified.add(sensor.name)

    def _lines(self, address: str, wait_s: float) -> Iterator[bytes]:
        """Gives each line once. What follows the last one taken is kept for the next call."""
        pieces = self._port.listen(wait_s)
        while True:
            while b"\n" in self._rest:
                line, _, self._rest = self._rest.partition(b"\n")
                if (reply := without_echo(line)).startswith(address.encode()):
                    yield reply
            if not (piece := next(pieces, b"")):
                return
            self._rest = self._rest[-256:] + piece


def _reason(code: str, sensor: SensorSettings, **values: Value) -> Reason:
    return Reason(code, port=str(sensor.port), address=sensor.bus_address, **values)
