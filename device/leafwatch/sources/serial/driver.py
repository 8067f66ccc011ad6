"""What the protocols have in common."""

from typing import Protocol

from leafwatch.base.errors import DeviceError
from leafwatch.sources.serial.settings import SensorSettings


class Driver(Protocol):
    def start(self) -> None:
        """The port has just been opened, and the devices may have been switched off or exchanged."""

    def read(self, sensor: SensorSettings) -> dict[str, float | None]:
        """Each of the profile's values, scaled but unchecked; None where the device has none."""


class NoAnswerError(DeviceError):
    """Nothing came, or nothing that could be the answer."""

    def __init__(self, message: str, is_garbled: bool = False) -> None:
        super().__init__(message)
        self.is_garbled = is_garbled


def _crc_of_byte(crc: int) -> int:
    for _ in range(8):
        crc = crc >> 1 ^ 0xA001 if crc & 1 else crc >> 1
    return crc


_CRC_TABLE = [_crc_of_byte(byte) for byte in range(256)]


def crc16(content: bytes, initial: int) -> int:
    """The CRC of both Modbus (initial 0xFFFF) and SDI-12 (initial 0)."""
    crc = initial
    for byte in content:
        crc = crc >> 8 ^ _CRC_TABLE[(crc ^ byte) & 0xFF]
    return crc
