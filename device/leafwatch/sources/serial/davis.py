"""A Davis Vantage console with a WeatherLink logger, read by single LOOP packets."""

import struct
from binascii import crc_hqx
from collections.abc import Callable

from leafwatch.base.errors import DeviceError
from leafwatch.base.reason import Reason
from leafwatch.sources.sensor import RAIN_TOTAL
from leafwatch.sources.serial.port import NoAnswerError, Port
from leafwatch.sources.serial.settings import ATTEMPTS, SensorSettings

ACK = b"\x06"
AWAKE = b"\n\r"
LOOP_BYTES = 99
SETUP_BITS_AT = 0x2B
# By bits 4 and 5 of the setup byte.
CLICK_MM = {0: 0.254, 1: 0.2, 2: 0.1}


def _find_block(heard: bytes, start: bytes, length: int, skip: int = 0) -> bytes | None:
    """Blocks are read by length and CRC, since any byte can occur inside one."""
    at = -1
    while (at := heard.find(start, at + 1)) >= 0:
        block = heard[at + skip : at + skip + length]
        if len(block) == length and crc_hqx(block, 0) == 0:
            return block
    return None


def find_loop(heard: bytes) -> bytes | None:
    packet = _find_block(heard, b"LOO", LOOP_BYTES)
    # Byte 4 is 1 in a LOOP2 packet, whose fields lie elsewhere.
    return packet if packet and packet[4] == 0 else None


def find_setup(heard: bytes) -> bytes | None:
    return _find_block(heard, ACK, 3, skip=1)


class Davis:
    def __init__(self, port: Port) -> None:
        self._port = port
        self._click_mm: float | None = None

    def start(self) -> None:
        self._click_mm = None

    def read(self, sensor: SensorSettings) -> dict[str, float | None]:
        if self._click_mm is None:
            setup = self._command(b"EEBRD %X 1\n" % SETUP_BITS_AT, find_setup, sensor.answer_s)
            self._click_mm = CLICK_MM.get(setup[0] >> 4 & 3)
            if self._click_mm is None:
                raise DeviceError(Reason("console-lacks-rain-size", port=str(sensor.port)))
        # A console makes a packet every two seconds, and may wait for the next.
        packet = self._command(b"LOOP 1\n", find_loop, 2.5 * sensor.answer_s)
        values = {
            name: value.measured(struct.unpack_from(f"<{value.code}", packet, value.at)[0])
            for name, value in sensor.device.values.items()
        }
        if (clicks := values.get(RAIN_TOTAL)) is not None:
            values[RAIN_TOTAL] = clicks * self._click_mm
        return values

    def _command(self, command: bytes, find: Callable[[bytes], bytes | None], wait_s: float) -> bytes:
        is_awake = False
        for _ in range(ATTEMPTS):
            is_awake = self._wake(min(wait_s, 1.2))
            if is_awake:
                self._port.send(command, wait_s)
                for heard in self._port.gather(wait_s):
                    if block := find(heard):
                        return block
        reason = Reason("console-garbled" if is_awake else "console-asleep", port=str(self._port.path))
        raise NoAnswerError(reason, is_garbled=is_awake)

    def _wake(self, wait_s: float) -> bool:
        self._port.send(b"\n", wait_s)
        return any(heard.endswith(AWAKE) for heard in self._port.gather(wait_s))
