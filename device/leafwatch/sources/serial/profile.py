"""Device profiles: where an instrument keeps each value and how to scale it, as TOML data."""

import math
import re
import struct
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, model_validator

from leafwatch.base.errors import InputError
from leafwatch.base.reason import Reason
from leafwatch.sources.sensor import RAIN_TOTAL, DeviceProfile, Linear, ValueName

MOST_REGISTERS = 125

Protocol = Literal["modbus", "sdi-12", "davis", "lines"]
Parity = Literal["none", "even", "odd"]

_STRUCT_CODES = {"uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I", "float32": "f"}
_LOOP_FIELD_BYTES = 95


def _measurement_command(command: str) -> str:
    if not re.fullmatch(r"[MC][1-9]?|R[0-9]", command.upper()):
        raise ValueError('give M, M1 to M9, C, C1 to C9 or R0 to R9, without the address and the "!"')
    return command.upper()


Sdi12Command = Annotated[str, AfterValidator(_measurement_command)]


def checked_address(protocol: Protocol, address: int | str) -> str:
    """The address in its one spelling."""
    text = str(address)
    if protocol == "modbus":
        if not (re.fullmatch(r"[0-9]{1,3}", text) and 1 <= int(text) <= 247):
            raise InputError(Reason("no-modbus-address", text=text))
        return str(int(text))
    if protocol == "sdi-12":
        if not re.fullmatch(r"[0-9A-Za-z]", text):
            raise InputError(Reason("no-sdi-12-address", text=text))
        return text
    return ""  # the other protocols have one device on a port


class Value(Linear):
    """One number in a device's answer."""

    at: int = Field(
        ge=0, le=0xFFFF, description="From zero: the register, SDI-12 value, CSV column or LOOP byte."
    )
    key: str | None = Field(None, description="Its key in a JSON line; by default the quantity's name.")
    type: Literal["uint8", "int16", "uint16", "int32", "uint32", "float32"] = Field(
        "int16",
        description="How a Modbus or Davis number is stored. An unsigned temperature needs a negative "
        "offset.",
    )
    low_word_first: bool = Field(False, description="For 32-bit Modbus numbers.")
    missing: list[float] = Field([], description="Raw numbers by which the device says that it has no value.")
    optional: bool = Field(False, description="True if a sound device may lack this value.")
    wraps_at: float | None = Field(
        None, gt=0, description="The raw rain total that rolls over to zero; by default 65536 for uint16."
    )

    @property
    def code(self) -> str:
        return _STRUCT_CODES[self.type]

    @property
    def size(self) -> int:
        return struct.calcsize(f"<{self.code}")

    @property
    def registers(self) -> range:
        return range(self.at, self.at + self.size // 2)

    def measured(self, raw: float) -> float | None:
        return None if raw in self.missing or not math.isfinite(raw) else self.apply(raw)


class Profile(DeviceProfile):
    folder = Path(__file__).parent / "profiles"

    protocol: Protocol = Field(description="How the device talks.")
    baud: int = Field(9600, ge=300, le=4_000_000, description="As shipped; for SDI-12, the adapter's.")
    parity: Parity = Field("none", description="As shipped.")
    stop_bits: Literal[1, 2] = Field(1, description="As shipped.")
    address: int | str = Field(1, description="As shipped.")
    values: dict[ValueName, Value] = Field({}, description="What it gives; none if each sensor lists them.")

    function: Literal[3, 4] = Field(3, description="Modbus: 3 reads holding registers, 4 input registers.")
    blocks: list[tuple[int, int]] = Field(
        [], description="Modbus: each read's first register and count; by default, runs of used registers."
    )
    address_register: int | None = Field(None, ge=0, le=0xFFFF, description="Modbus: holds the address.")
    fahrenheit_register: int | None = Field(
        None, ge=0, le=0xFFFF, description="Modbus: holds 1 while temperatures come in °F."
    )

    command: Sdi12Command = Field("M", description="SDI-12: starts a measurement.")
    models: list[str] = Field([], description="SDI-12: the device must name one of these models.")
    longest_measurement_s: int = Field(30, ge=0, le=999, description="SDI-12: a longer wait is refused.")

    columns: int | None = Field(None, ge=1, description="Lines: numbers in a CSV line; by default, enough.")

    @model_validator(mode="after")
    def _check(self) -> "Profile":
        checked_address(self.protocol, self.address)
        if not self.values and self.protocol in ("modbus", "davis"):
            raise ValueError("the profile gives no values; add a table such as [values.air_temp_c]")
        if {"rain_mm", RAIN_TOTAL} <= self.values.keys():
            raise ValueError(f"rain would count twice; keep either rain_mm or {RAIN_TOTAL}")
        if "rain_mm" in self.values and self.protocol == "lines":
            raise ValueError(f"a lost line would lose rain; have the board send a running {RAIN_TOTAL}")
        for name, value in self.values.items():
            if problem := self._problem_with(name, value):
                raise ValueError(f"values, {name}: {problem}")
        if any(
            not (first >= 0 and 0 < n <= min(MOST_REGISTERS, 0x10000 - first)) for first, n in self.blocks
        ):
            raise ValueError(f"blocks: give each as [first register, count of 1 to {MOST_REGISTERS}]")
        return self

    def _problem_with(self, name: str, value: Value) -> str | None:
        if name.endswith("_temp_c") and value.type.startswith("u") and value.offset >= 0:
            return "an unsigned type would misread frost; use int16 or int32"
        if self.protocol == "modbus" and (value.size < 2 or value.registers.stop > 0x10000):
            return "this does not fit Modbus's 65,536 registers of 16 bits; check `at` and `type`"
        if self.protocol == "modbus" and not any(
            first <= value.at and value.registers.stop <= first + count for first, count in self.reads()
        ):
            return "no block holds its registers; widen `blocks`"
        if self.protocol == "davis" and value.at + value.size > _LOOP_FIELD_BYTES:
            return f"a LOOP packet has {_LOOP_FIELD_BYTES} bytes of fields; check `at`"
        if self.columns is not None and value.at >= self.columns:
            return "`at` counts from zero, and must be less than `columns`"
        return None

    def reads(self) -> list[tuple[int, int]]:
        """The first register and count of each Modbus read. Gaps are left out: devices may refuse them."""
        if self.blocks:
            return self.blocks
        runs: list[tuple[int, int]] = []
        for register in sorted({each for value in self.values.values() for each in value.registers}):
            if runs and sum(runs[-1]) == register:
                runs[-1] = (runs[-1][0], runs[-1][1] + 1)
            else:
                runs.append((register, 1))
        return runs

    def listing(self, names: list[str]) -> "Profile":
        """This profile for a device that sends the named values in order; "-" stands for one to pass over."""
        values = {name: {"at": at} for at, name in enumerate(names) if name != "-"}
        return Profile.model_validate(self.model_dump() | {"values": values, "columns": len(names)})

    @property
    def value_count(self) -> int:
        return self.columns or max(value.at for value in self.values.values()) + 1
