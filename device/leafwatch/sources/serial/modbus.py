"""Modbus RTU.

A reply is found by its address, function, length and CRC, so echo, noise and other devices' replies pass by.
It does not name the registers that it holds, so a late one can pose as another request's: see `_outrun`.
"""

import struct
import time
from collections import Counter
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from leafwatch.base.errors import DeviceError
from leafwatch.base.reason import Reason
from leafwatch.sources.serial.port import NoAnswerError, Port, crc16
from leafwatch.sources.serial.profile import Value
from leafwatch.sources.serial.settings import ATTEMPTS, SensorSettings

READ_HOLDING, READ_INPUT, WRITE_REGISTER = 3, 4, 6
EXCEPTION_FLAG = 0x80

# No device or radio link holds a reply back for longer.
_LATEST_REPLY_S = 60
# The exceptions that a wrong profile draws: no such function, register or value.
_WRONG_REQUEST = (1, 2, 3)


class RefusedError(DeviceError):
    """The device is there, and answered with a Modbus exception."""


def with_crc(content: bytes) -> bytes:
    return content + struct.pack("<H", crc16(content, 0xFFFF))


def is_sealed(frame: bytes) -> bool:
    return crc16(frame, 0xFFFF) == 0


class Request(NamedTuple):
    address: int
    function: int
    register: int
    amount: int  # of registers to read; for a write, the value

    @property
    def frame(self) -> bytes:
        return with_crc(struct.pack(">BBHH", *self))

    @property
    def reply_start(self) -> bytes:
        return bytes([self.address, self.function, 2 * self.amount])


def find_replies(request: Request, heard: bytes) -> list[bytes]:
    """The whole frames in `heard` that can answer a read, oldest first."""
    if request.frame.startswith(heard):
        return []  # the first seven bytes of an echo can have a reply's shape and CRC
    heard = heard.replace(request.frame, b"")
    refusal_start = bytes([request.address, request.function | EXCEPTION_FLAG])
    replies, at = [], 0
    while (at := heard.find(request.address, at)) >= 0:
        is_data = heard.startswith(request.reply_start, at)
        length = 5 + 2 * request.amount if is_data else 5
        frame = heard[at : at + length]
        if (is_data or frame.startswith(refusal_start)) and len(frame) == length and is_sealed(frame):
            replies.append(frame)
            at += length
        else:
            at += 1
    return replies


def unpack(value: Value, registers: dict[int, int]) -> float:
    words = [registers[register] for register in value.registers]
    content = struct.pack(f">{len(words)}H", *(words[::-1] if value.low_word_first else words))
    return float(struct.unpack(f">{value.code}", content)[0])


class Modbus:
    def __init__(self, port: Port) -> None:
        self._port = port
        self._timed_out_at: dict[Request, float] = {}
        self._lagging: set[Request] = set()
        self._is_fahrenheit: dict[str, bool] = {}
        self._unit_questions: Counter[str] = Counter()

    def start(self) -> None:
        self._is_fahrenheit.clear()
        self._unit_questions.clear()

    def read(self, sensor: SensorSettings) -> dict[str, float | None]:
        device, registers = sensor.device, dict[int, int]()
        for first, amount in device.reads():
            request = Request(int(sensor.bus_address), device.function, first, amount)
            registers.update(enumerate(self.ask(request, sensor.answer_s), first))
        values = {name: value.measured(unpack(value, registers)) for name, value in device.values.items()}
        if self._answers_in_fahrenheit(sensor):
            for name, number in values.items():
                if name.endswith("_temp_c") and number is not None:
                    values[name] = (number - 32) / 1.8
        return values

    def ask(self, request: Request, wait_s: float, attempts: int = ATTEMPTS) -> tuple[int, ...]:
        """The registers that a read asks for."""
        for _ in range(attempts - 1):
            with suppress(NoAnswerError):
                return self.ask(request, wait_s, attempts=1)
        if self._rivals(request):
            self._outrun(request, wait_s)
        return self._exchange(request, wait_s)

    def write(self, request: Request, wait_s: float) -> None:
        """A write's reply is the same as its echo and proves nothing: read the register back."""
        self._port.send(request.frame, wait_s)
        for _ in self._port.listen(wait_s):
            pass

    def _exchange(self, request: Request, wait_s: float) -> tuple[int, ...]:
        self._port.send(request.frame, wait_s)
        heard, replies = b"", []
        for heard in self._port.gather(wait_s + self._port.wire_s(13 + 2 * request.amount)):
            replies = find_replies(request, heard)
            # After a timeout, old replies may come ahead of the fresh one: hear them all out.
            if replies and request not in self._lagging:
                break
        if not replies:
            self._timed_out_at[request] = time.monotonic()
            self._lagging.add(request)
            raise self._no_answer(request, heard)
        self._lagging.discard(request)
        if replies[-1][1] & EXCEPTION_FLAG:
            code = "modbus-refused" if replies[-1][2] in _WRONG_REQUEST else "modbus-device-failure"
            raise RefusedError(self._reason(code, request))
        return struct.unpack(f">{request.amount}H", replies[-1][3:-2])

    def _rivals(self, request: Request) -> list[Request]:
        """Other requests whose replies may still come, and would look like this one's."""
        since = time.monotonic() - _LATEST_REPLY_S
        return [
            other
            for other, timed_out_at in self._timed_out_at.items()
            if other != request and other.reply_start == request.reply_start and timed_out_at > since
        ]

    def _outrun(self, request: Request, wait_s: float) -> None:
        """A device answers in order: after its reply to a read of another length, no rival is to come."""
        markers = (request._replace(amount=amount) for amount in count(1) if amount != request.amount)
        with suppress(RefusedError):
            self._exchange(next(marker for marker in markers if not self._rivals(marker)), wait_s)
        for rival in self._rivals(request):
            del self._timed_out_at[rival]

    def _answers_in_fahrenheit(self, sensor: SensorSettings) -> bool:
        """Look-alikes lack the register and are in °C; one that ignores the question is asked only thrice."""
        register, name = sensor.device.fahrenheit_register, sensor.name
        if register is not None and name not in self._is_fahrenheit and self._unit_questions[name] < 3:
            self._unit_questions[name] += 1
            with suppress(NoAnswerError, RefusedError):
                request = Request(int(sensor.bus_address), READ_HOLDING, register, 1)
                self._is_fahrenheit[name] = self.ask(request, sensor.answer_s) == (1,)
        return self._is_fahrenheit.get(name, False)

    def _no_answer(self, request: Request, heard: bytes) -> NoAnswerError:
        # Some adapters add a NUL or 0xFF whenever the line turns around.
        heard = heard.replace(request.frame, b"").lstrip(b"\x00\xff")
        is_garbled = bool(heard) and not (is_sealed(heard) and heard[0] != request.address)
        code = "modbus-garbled" if is_garbled else "modbus-silent"
        return NoAnswerError(self._reason(code, request), is_garbled)

    def _reason(self, code: str, request: Request) -> Reason:
        return Reason(code, port=str(self._port.path), address=request.address, register=request.register)
