"""A USB adapter with SDI-12 sensors behind it, each built from its profile."""

import math
import re
import time
from collections.abc import Mapping

from leafwatch.sim.terminal import Conditions, Instrument, Simulator
from leafwatch.sources.serial.profile import Profile
from leafwatch.sources.serial.sdi12 import crc_characters

_PAGE_CHARACTERS = {"M": 35, "C": 75}


class Sdi12Device(Instrument):
    def __init__(self, address: str, profile: str | Profile, conditions: Conditions) -> None:
        super().__init__(Profile.load(profile) if isinstance(profile, str) else profile, conditions)
        self.address = address
        self.measuring_s = 0
        self.calls_out_at: float | None = None
        self._ready_at = 0.0
        self._pages: list[str] = []
        self._has_crc = False

    def answer(self, command: str) -> str | None:
        """The reply, without its line end; None to a command that it does not know."""
        if time.monotonic() < self._ready_at:
            self._pages = []  # being spoken to aborts a measurement
        self._ready_at, self.calls_out_at = 0, None
        if not command:
            return self.address
        if command == "I":
            return f"{self.address}13SIMULATE{(self.device.models or ['SDI12'])[0]:6}100"
        if re.fullmatch(r"A[0-9A-Za-z]", command):
            self.address = command[1]
            return self.address
        if re.fullmatch(r"D[0-9]", command):
            return self._data("".join(self._pages[int(command[1]) :][:1]), self._has_crc)
        if match := re.fullmatch(r"([MCR])(C?)[0-9]?", command):
            return self._start(match[1], has_crc=bool(match[2]))
        return None

    def _start(self, kind: str, has_crc: bool) -> str:
        numbers = ["+0"] * self.device.value_count
        for name, raw in self.measure().items():
            value = self.device.values[name]
            sent = (value.missing or [-9999])[0] if math.isnan(raw) else raw
            numbers[value.at] = f"{sent:+.4f}".rstrip("0").rstrip(".")
        if kind == "R":
            return self._data("".join(numbers), has_crc)
        numbers = numbers[:9] if kind == "M" else numbers
        self._pages, self._has_crc = [""], has_crc
        for number in numbers:
            if len(self._pages[-1] + number) > _PAGE_CHARACTERS[kind]:
                self._pages.append("")
            self._pages[-1] += number
        if kind == "M" and self.measuring_s:
            self._ready_at = self.calls_out_at = time.monotonic() + 0.05  # ready well before its promise
        else:
            self._ready_at = time.monotonic() + self.measuring_s
        return f"{self.address}{self.measuring_s:03}{len(numbers):0{1 if kind == 'M' else 2}}"

    def _data(self, numbers: str, has_crc: bool) -> str:
        line = self.address + numbers
        return line + crc_characters(line.encode()).decode() if has_crc else line


class Sdi12Bus(Simulator):
    """`profiles` gives a profile, or its name, for each address."""

    def __init__(self, profiles: Mapping[str, str | Profile], conditions: Conditions = dict) -> None:
        super().__init__()
        self.devices = [Sdi12Device(address, profile, conditions) for address, profile in profiles.items()]

    def hear(self, heard: bytes) -> bytes:
        *commands, rest = heard.split(b"!")
        for command in (each.decode("ascii", "replace").strip() for each in commands):
            for device in self.devices:
                if command[:1] in (device.address, "?") and (reply := device.answer(command[1:])):
                    self.reply(f"{reply}\r\n".encode())
        return rest

    def idle_s(self) -> float | None:
        times = [device.calls_out_at for device in self.devices if device.calls_out_at]
        return max(min(times) - time.monotonic(), 0) if times else None

    def act_unasked(self) -> None:
        for device in self.devices:
            if device.calls_out_at and device.calls_out_at <= time.monotonic():
                device.calls_out_at = None
                self.reply(f"{device.address}\r\n".encode())
