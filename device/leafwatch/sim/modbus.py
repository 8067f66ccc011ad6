"""An RS-485 bus of Modbus devices, each built from its profile."""

import math
import struct
from collections.abc import Mapping
from functools import reduce
from itertools import zip_longest
from operator import and_

from leafwatch.sim.terminal import Conditions, Instrument, Simulator
from leafwatch.sources.serial.modbus import (
    EXCEPTION_FLAG,
    READ_HOLDING,
    READ_INPUT,
    WRITE_REGISTER,
    Request,
    is_sealed,
    with_crc,
)
from leafwatch.sources.serial.profile import Profile, Value

_REQUEST_BYTES = 8
_NO_SUCH_FUNCTION, _NO_SUCH_REGISTER = 1, 2


def pack(value: Value, raw: float, byte_order: str) -> bytes:
    """NaN becomes the device's mark for a missing value. Whole numbers roll over, as counters do."""
    if value.type == "float32":
        return struct.pack(f"{byte_order}f", raw)
    if math.isnan(raw):
        raw = value.missing[-1] if value.missing else 0x7FFF_FFFF >> 8 * (4 - value.size)
    whole = round(raw) % int(value.wraps_at or 256**value.size)
    return struct.pack(f"{byte_order}{value.code.upper()}", whole)


class ModbusDevice(Instrument):
    def __init__(self, address: int, profile: str, conditions: Conditions) -> None:
        super().__init__(Profile.load(profile), conditions)
        self.address = address
        self.baud = self.device.baud
        # Some devices go on answering at their old address until their power has been off.
        self.moves_at_once = True
        self._stored_address = address

    def power_cycle(self) -> None:
        self.address = self._stored_address

    def answer(self, request: Request) -> bytes:
        if request.function == WRITE_REGISTER and request.register == self.device.address_register:
            self._stored_address = request.amount
            if self.moves_at_once:
                self.power_cycle()
            return request.frame
        if request.function not in (READ_HOLDING, READ_INPUT, WRITE_REGISTER):
            return _refusal(request, _NO_SUCH_FUNCTION)
        registers = self._registers(request.function)
        wanted = range(request.register, request.register + request.amount)
        if not wanted or any(register not in registers for register in wanted):
            return _refusal(request, _NO_SUCH_REGISTER)
        return with_crc(request.reply_start + b"".join(registers[register] for register in wanted))

    def _registers(self, function: int) -> dict[int, bytes]:
        device, registers = self.device, dict[int, bytes]()
        if function == READ_HOLDING:
            settings = {device.address_register: self._stored_address, device.fahrenheit_register: 0}
            registers |= {at: struct.pack(">H", word) for at, word in settings.items() if at is not None}
        if function == device.function:
            registers |= {first + n: bytes(2) for first, amount in device.reads() for n in range(amount)}
            for name, raw in self.measure().items():
                value = device.values[name]
                content = pack(value, raw, ">")
                words = [content[at : at + 2] for at in range(0, value.size, 2)]
                registers.update(
                    zip(value.registers, words[:: -1 if value.low_word_first else 1], strict=True)
                )
        return registers


class ModbusBus(Simulator):
    """`profiles` names a profile for each address. A device answers only at its own baud rate."""

    def __init__(self, profiles: Mapping[int, str], conditions: Conditions = dict) -> None:
        super().__init__()
        self.devices = [ModbusDevice(address, profile, conditions) for address, profile in profiles.items()]

    def hear(self, heard: bytes) -> bytes:
        while len(heard) >= _REQUEST_BYTES:
            if is_sealed(heard[:_REQUEST_BYTES]):
                self._answer(Request(*struct.unpack_from(">BBHH", heard)))
                heard = heard[_REQUEST_BYTES:]
            else:
                heard = heard[1:]
        return heard

    def _answer(self, request: Request) -> None:
        called = [each for each in self.devices if each.address == request.address]
        replies = [each.answer(request) for each in called if self.is_at_baud(each.baud)]
        if replies:
            # Devices that share an address talk over each other.
            self.reply(bytes(reduce(and_, column) for column in zip_longest(*replies, fillvalue=0xFF)))


def _refusal(request: Request, code: int) -> bytes:
    return with_crc(bytes([request.address, request.function | EXCEPTION_FLAG, code]))
