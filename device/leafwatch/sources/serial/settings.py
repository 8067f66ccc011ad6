"""The [[sensors]] table of a sensor on a serial port."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import combinations
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError, field_validator, model_validator

from leafwatch.base.errors import InputError
from leafwatch.base.reason import Reason
from leafwatch.base.settings import ConfigPath, problem_of
from leafwatch.sources.sensor import RAIN_TOTAL, Sensor, is_profile_file, known_value
from leafwatch.sources.serial.profile import Parity, Profile, Sdi12Command, checked_address
from leafwatch.sources.source import Intake, Source

ATTEMPTS = 3
# Opening a port restarts the Arduino in a board or an SDI-12 adapter.
BOOT_S = 2.5

_TIMEOUT_S = {"modbus": 0.5, "sdi-12": 1.5, "davis": 1.2, "lines": 15.0}


class SensorSettings(Sensor):
    port: ConfigPath = Field(description="The serial port, such as /dev/ttyUSB0.")
    address: int | str | None = Field(None, description="Its address on the bus; by default, the profile's.")
    baud: int | None = Field(
        None,
        ge=300,
        le=4_000_000,
        description="By default, the profile's. Modbus devices on one bus may differ.",
    )
    parity: Parity | None = Field(None, description="By default, the profile's.")
    stop_bits: Literal[1, 2] | None = Field(None, description="By default, the profile's.")
    timeout_s: float | None = Field(
        None,
        gt=0,
        le=120,
        description="The wait for one answer, of three tries; by default 0.5 for Modbus, 1.5 for SDI-12, "
        "1.2 for Davis and 15 for lines.",
    )
    values: list[str] = Field(
        [], description='For the profiles sdi-12 and lines: the quantities in the order sent; "-" skips one.'
    )
    command: Sdi12Command | None = Field(None, description="SDI-12: starts a measurement, such as M1 or R0.")
    crc: bool = Field(
        True, description="SDI-12: false for a sensor older than version 1.3, which has no CRC."
    )
    crlf: bool = Field(False, description="SDI-12: true for an adapter that wants CR LF after each command.")

    @field_validator("profile")
    @classmethod
    def _known_profile(cls, profile: str) -> str:
        Profile.load(profile)
        return profile

    @field_validator("values")
    @classmethod
    def _check_values(cls, names: list[str]) -> list[str]:
        names = [name if name == "-" else known_value(name) for name in names]
        for name in names:
            if name != "-" and names.count(name) > 1:
                raise ValueError(f"{name} is listed twice; give the second a [[sensors]] table of its own")
        return names

    @model_validator(mode="after")
    def _check_against_profile(self) -> "SensorSettings":
        device = self.device
        _ = self.bus_address
        if not self.quantities:
            raise ValueError('this sensor gives nothing; list what it sends, as in values = ["air_temp_c"]')
        self._check_keys_fit_profile()
        if device.protocol != "sdi-12" and (self.command or self.crlf or not self.crc):
            raise ValueError("command, crc and crlf are for SDI-12 sensors; take them out")
        return self

    @classmethod
    def sources(
        cls, sensors: Sequence["SensorSettings"], intake: Intake, _broker: object
    ) -> Iterable[Source]:
        from leafwatch.sources.sensor_source import PollingSource
        from leafwatch.sources.serial.bus import Bus, group_by_port

        return (PollingSource(group, intake, Bus) for group in group_by_port(sensors))

    @classmethod
    def check_together(cls, sensors: Sequence["SensorSettings"]) -> None:
        for one, other in combinations(sensors, 2):
            if one.port == other.port and (clash := _clash(one, other)):
                raise InputError(clash)

    @cached_property
    def device(self) -> Profile:
        """The profile, with this sensor's own list of values if it takes one."""
        profile = Profile.load(self.profile)
        if not self.values:
            return profile
        if profile.values:
            raise ValueError(f"the profile {self.profile} has its own values; take out `values`")
        try:
            return profile.listing(self.values)
        except ValidationError as error:
            raise ValueError(problem_of(error.errors()[0])) from None

    @cached_property
    def is_optional(self) -> dict[str, bool]:
        return {name: value.optional for name, value in self.device.values.items()}

    @property
    def rain_wraps_at_mm(self) -> float | None:
        value = self.device.values[RAIN_TOTAL]
        raw = value.wraps_at or (2**16 if value.type == "uint16" else None)
        return raw and raw * value.scale

    def calibrated(self, quantity: str, number: float) -> float:
        in_fahrenheit = self.fahrenheit and quantity.endswith("_temp_c")
        return super().calibrated(quantity, (number - 32) / 1.8 if in_fahrenheit else number)

    @property
    def bus_address(self) -> str:
        address = self.device.address if self.address is None else self.address
        return checked_address(self.device.protocol, address)

    @property
    def framing(self) -> tuple[int, Parity, int]:
        device = self.device
        return self.baud or device.baud, self.parity or device.parity, self.stop_bits or device.stop_bits

    @property
    def place(self) -> tuple[Path, str, int]:
        """Devices at different baud rates do not hear each other's requests, so they may share an address."""
        return self.port, self.bus_address, self.framing[0]

    @property
    def answer_s(self) -> float:
        return self.timeout_s or _TIMEOUT_S[self.device.protocol]

    @property
    def longest_read_s(self) -> float:
        device = self.device
        # Each exchange may also wait for a quiet line, and for the longest frame to cross it.
        exchange_s = 2 * self.answer_s + 3000 / self.framing[0]
        # SDI-12 has identity, start, and ten pages with an acknowledgement each.
        questions = {"modbus": 3 * (len(device.reads()) + 1), "sdi-12": 22, "davis": 5}.get(
            device.protocol, 0
        )
        measuring_s = device.longest_measurement_s if device.protocol == "sdi-12" else 0
        return BOOT_S + measuring_s + max(questions * ATTEMPTS, 1) * exchange_s


def _clash(one: SensorSettings, other: SensorSettings) -> Reason | None:
    both = partial(Reason, one=one.name, other=other.name, port=str(one.port))
    if (protocol := one.device.protocol) != other.device.protocol:
        return both("sensors-talk-apart", protocols=[protocol, other.device.protocol])
    if protocol != "modbus" and one.framing != other.framing:
        return both("sensors-frame-apart")
    return both("sensors-share-address", address=one.bus_address) if _would_collide(one, other) else None


def _would_collide(one: SensorSettings, other: SensorSettings) -> bool:
    if not one.bus_address or one.place != other.place:
        return False
    # Two sensors may be channels of one device, such as an analog input module. No shipped profile is.
    channels = [
        {(sensor.command or sensor.device.command, value.at) for value in sensor.device.values.values()}
        for sensor in (one, other)
        if sensor.values or is_profile_file(sensor.profile)
    ]
    return len(channels) < 2 or not channels[0].isdisjoint(channels[1])
