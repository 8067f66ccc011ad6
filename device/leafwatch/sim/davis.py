"""A Davis Vantage Pro2 console with one leaf sensor."""

import re
import struct
from binascii import crc_hqx

from leafwatch.sim.modbus import pack
from leafwatch.sim.terminal import Conditions, Instrument, Simulator
from leafwatch.sources.sensor import RAIN_TOTAL
from leafwatch.sources.serial.davis import ACK, AWAKE, CLICK_MM, SETUP_BITS_AT
from leafwatch.sources.serial.profile import Profile

_NOT_UNDERSTOOD = b"\x21"
_ASK_STATION_TYPE, _VANTAGE_PRO = b"WRD\x12\x4d", b"\x10"
_PACKET_EVERY_S = 2


def _sealed(content: bytes) -> bytes:
    return content + struct.pack(">H", crc_hqx(content, 0))


class VantageConsole(Simulator):
    """`click_mm` is the size of its rain collector: 0.254, 0.2 or 0.1."""

    def __init__(self, conditions: Conditions = dict, click_mm: float = 0.2) -> None:
        super().__init__()
        self._station = Instrument(Profile.load("davis-vantage"), conditions)
        self._click_mm = click_mm
        self._packets_due = 0
        self._eeprom = bytearray(4096)
        self._eeprom[SETUP_BITS_AT] = {size: code for code, size in CLICK_MM.items()}[click_mm] << 4

    def hear(self, heard: bytes) -> bytes:
        *commands, rest = heard.split(b"\n")
        for command in commands:
            self._packets_due = 0
            if self.is_at_baud(self._station.device.baud):
                self.reply(self._answer(command.strip(b"\r")))
        return rest

    def idle_s(self) -> float | None:
        return _PACKET_EVERY_S if self._packets_due > 0 else None

    def act_unasked(self) -> None:
        self._packets_due -= 1
        self.reply(self._loop_packet())

    def _answer(self, command: bytes) -> bytes:
        if not command:
            return AWAKE
        if command == _ASK_STATION_TYPE:
            return ACK + _VANTAGE_PRO
        if match := re.fullmatch(rb"EEBRD ([0-9A-F]{1,3}) ([0-9A-F]{1,3})", command):
            return ACK + _sealed(bytes(self._eeprom[int(match[1], 16) :][: int(match[2], 16)]))
        if match := re.fullmatch(rb"LOOP ([0-9]{1,5})", command):
            self._packets_due = int(match[1]) - 1
            return ACK + self._loop_packet()
        return _NOT_UNDERSTOOD

    def _loop_packet(self) -> bytes:
        # Fields of sensors that are not fitted are all ones; alarms and totals start at zero.
        packet = bytearray(b"LOO" + bytes(15) + b"\xff" * 23 + bytes(21) + b"\xff" * 7 + bytes(26) + AWAKE)
        for name, raw in self._station.measure().items():
            value = self._station.device.values[name]
            number = raw / self._click_mm if name == RAIN_TOTAL else raw
            packet[value.at : value.at + value.size] = pack(value, number, "<")
        return _sealed(bytes(packet))
