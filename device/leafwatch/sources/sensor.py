"""What every [[sensors]] table has, however its sensor is connected."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from leafwatch.base.errors import InputError, suggest
from leafwatch.base.quantities import QUANTITIES
from leafwatch.base.reason import Reason
from leafwatch.base.settings import InBlocks, Name, Settings, beside_file, read_settings
from leafwatch.mqtt.settings import MqttSettings
from leafwatch.sources.source import Intake, Source

# A gauge's running total, which the node turns into `rain_mm`.
RAIN_TOTAL = "rain_total_mm"
# The unit of a leaf wetness that is on Davis's scale from one station, and in per cent from another.
EITHER_SCALE = "0-15 or %"
VALUE_NAMES = [*QUANTITIES, RAIN_TOTAL]


def known_value(name: str) -> str:
    if name.lower() not in VALUE_NAMES:
        raise ValueError(f'unknown quantity "{name}"; {suggest(name, VALUE_NAMES)}')
    return name.lower()


def quantity_of(value_name: str) -> str:
    return "rain_mm" if value_name == RAIN_TOTAL else value_name


def is_profile_file(profile: str) -> bool:
    return profile.lower().endswith(".toml")


ValueName = Annotated[str, AfterValidator(known_value)]


MemoryT = TypeVar("MemoryT", bound="Remembered")


class Remembered(BaseModel):
    """What a source has learnt of a sensor, and keeps across a restart."""

    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)

    @classmethod
    def recall(cls: type[MemoryT], stored: object, **identity: object) -> MemoryT:
        """What is damaged, or was learnt under another identity, gives way to a fresh start."""
        with suppress(ValidationError):
            if (old := cls.model_validate(stored)).model_dump(include=set(identity)) == identity:
                return old
        return cls(**identity)


class Linear(Settings):
    scale: float = Field(1, description="The raw number is multiplied by this.")
    offset: float = Field(0, description="This is added after the scale.")

    @model_validator(mode="after")
    def _refuse_zero_scale(self) -> "Linear":
        if self.scale == 0:
            raise ValueError("a scale of 0 would hide every change; take it out, or give the true factor")
        return self

    def apply(self, number: float) -> float:
        return number * self.scale + self.offset


ProfileT = TypeVar("ProfileT", bound="DeviceProfile")
_read_shipped = cache(read_settings)


class DeviceProfile(Settings):
    folder: ClassVar[Path]

    title: str = Field(description="What the device is.")
    basis: str = Field("", description="What the profile rests on.")
    wet_threshold: float = Field(15, gt=0, le=100, description="The leaf is wet from this percentage.")

    @classmethod
    def shipped(cls) -> list[str]:
        return sorted(path.stem for path in cls.folder.glob("*.toml"))

    @classmethod
    def by_name(cls: type[ProfileT]) -> dict[str, ProfileT]:
        return {name: cls.load(name) for name in cls.shipped()}

    @classmethod
    def load(cls: type[ProfileT], profile: str) -> ProfileT:
        """`profile` is a shipped profile's name, or a .toml file."""
        if is_profile_file(profile):
            return read_settings(Path(profile), cls)
        if profile.lower() not in cls.shipped():
            cure = suggest(profile, cls.shipped())
            raise InputError(f'unknown profile "{profile}"; {cure} (or name a .toml file)')
        return _read_shipped(cls.folder / f"{profile.lower()}.toml", cls)  # type: ignore[no-any-return]


class Sensor(InBlocks):
    name: Name = Field(description="Appears in topics, alerts and exports.")
    type: str | None = Field(None, description="Only for a kind of sensor that another package brings.")
    profile: str = Field(description="A name from `leafwatch sensors profiles`, or a .toml file of your own.")
    wet_threshold: float | None = Field(
        None, gt=0, le=100, description="The leaf is wet from this percentage; by default, the profile's."
    )
    calibration: dict[ValueName, Linear] = Field(
        {},
        description="Corrects a quantity before the checks, as in { rh_pct = { scale = 1, offset = -2 } }.",
    )
    ignore: list[ValueName] = Field([], description="Quantities of the profile that this sensor lacks.")
    fahrenheit: bool = Field(False, description="For temperatures without a unit: true if °F, false if °C.")
    every_s: float = Field(60, gt=0, le=3600, description="Seconds between readings.")

    @field_validator("profile")
    @classmethod
    def _find_profile(cls, profile: str, info: ValidationInfo) -> str:
        return str(beside_file(Path(profile), info)) if is_profile_file(profile) else profile.lower()

    @classmethod
    @abstractmethod
    def sources(cls, sensors: Sequence[Any], intake: Intake, broker: MqttSettings | None) -> Iterable[Source]:
        """The jobs that read all the node's sensors of this class. `broker` is the node's own."""

    @classmethod
    def check_together(cls, sensors: Sequence[Any]) -> None:
        """Raises ValueError for sensors of this class that cannot work side by side."""

    @property
    @abstractmethod
    def device(self) -> DeviceProfile: ...

    @property
    @abstractmethod
    def is_optional(self) -> Mapping[str, bool]:
        """By the name of each value of the profile, whether a sound device may lack it."""

    @property
    def longest_read_s(self) -> float:
        """One read ends within this time, whatever the device does."""
        return 60

    @property
    def longest_silence_s(self) -> float:
        """A sensor that works gives its next reading within this time."""
        return 3 * self.every_s + self.longest_read_s + 60

    @property
    def repeats_dead_values(self) -> bool:
        """Whether a gateway goes on giving the last values of a sensor that has died."""
        return False

    @property
    def rain_wraps_at_mm(self) -> float | None:
        return None

    @property
    def first_rain_span_s(self) -> float | None:
        """The time that a first `rain_mm` covers, if that is known."""
        return None

    @cached_property
    def value_names(self) -> list[str]:
        """The values of the profile that are read."""
        ignored = set(map(quantity_of, self.ignore))
        return [name for name in self.is_optional if quantity_of(name) not in ignored]

    @property
    def quantities(self) -> list[str]:
        """The names that this sensor's readings can have."""
        called = ["leaf_wet_fraction"] if "leaf_wetness_pct" in self.value_names else []
        return list(dict.fromkeys([*map(quantity_of, self.value_names), *called]))

    def wet_from_pct(self, unit: str | None = None) -> float:
        """The threshold that is set, or else the custom of Davis's scale, which is 8 of 15."""
        is_davis = unit == "0-15" and "wet_threshold" not in self.device.model_fields_set
        return self.wet_threshold or (50 if is_davis else self.device.wet_threshold)

    def calibrated(self, quantity: str, number: float) -> float:
        line = next((line for name, line in self.calibration.items() if quantity_of(name) == quantity), None)
        return line.apply(number) if line else number

    def _check_keys_fit_profile(self) -> None:
        names = set(map(quantity_of, self.is_optional))
        for name in [*self.calibration, *self.ignore]:
            if quantity_of(name) not in names:
                raise ValueError(f"the profile {self.profile} gives no {name}; {suggest(name, names)}")
        if any(quantity_of(name) == "rain_mm" and line.offset for name, line in self.calibration.items()):
            raise ValueError("an offset would make rain on every reading; calibrate rain by its scale alone")
        if self.wet_threshold is not None and "leaf_wetness_pct" not in names:
            raise InputError(Reason("profile-lacks-wetness", profile=self.profile))
