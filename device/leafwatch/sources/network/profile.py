"""Profiles of network sensors: where a message keeps each value, and in which unit, as TOML data."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from leafwatch.base.errors import translatable
from leafwatch.sources.sensor import EITHER_SCALE, RAIN_TOTAL, DeviceProfile, Linear, ValueName

OWN_TOPIC, OWN_CHIP = "{topic}", "{chip}"

# Each unit's factor and offset.
_Lines = dict[str, tuple[float, float]]
_TEMPERATURE: _Lines = {"C": (1, 0), "F": (1 / 1.8, -32 / 1.8), "K": (1, -273.15)}
_PERCENT: _Lines = {"%": (1, 0), "fraction": (100, 0)}
_RAIN: _Lines = {"mm": (1, 0), "cm": (10, 0), "in": (25.4, 0)}
_UNITS: dict[str, _Lines] = {
    "air_temp_c": _TEMPERATURE,
    "leaf_temp_c": _TEMPERATURE,
    "rh_pct": _PERCENT,
    "leaf_wetness_pct": {**_PERCENT, "0-15": (100 / 15, 0), EITHER_SCALE: (1, 0)},
    "leaf_wet_fraction": {"fraction": (1, 0), "%": (0.01, 0)},
    "rain_mm": _RAIN,
    RAIN_TOTAL: _RAIN,
    "wind_ms": {"m/s": (1, 0), "km/h": (1 / 3.6, 0), "mph": (0.44704, 0), "kn": (0.514444, 0)},
    "wind_direction_deg": {"deg": (1, 0), "": (1, 0)},
    "solar_wm2": {"W/m2": (1, 0)},
    "pressure_hpa": {"hPa": (1, 0), "mbar": (1, 0), "kPa": (10, 0), "Pa": (0.01, 0), "inHg": (33.8639, 0)},
}
_BY_SPELLING = {name: {unit.lower(): line for unit, line in units.items()} for name, units in _UNITS.items()}


def in_own_unit(value_name: str, number: float, unit: str) -> float:
    """Raises ValueError for a unit that is not one of that value's."""
    line = _BY_SPELLING[value_name].get(unit.strip().lower().replace("°", "").replace("²", "2"))
    if line is None:
        raise ValueError(f"the unit of {value_name} must be {' or '.join(filter(None, _UNITS[value_name]))}")
    return number * line[0] + line[1]


def _checked_path(path: str) -> str:
    import jmespath

    try:
        jmespath.compile(path.replace("{channel}", "1").replace(OWN_CHIP, "chip"))
    except ValueError:
        raise ValueError(
            """this is no JMESPath; put dots between keys, and quotes around odd ones: '"SHT-1".Humidity'"""
        ) from None
    return path


def _checked_topic(topic: str) -> str:
    if not topic or len(topic) > 1000 or any(sign in topic for sign in "+#\0"):
        raise ValueError(
            translatable("give the sensor's own topic, without + or #; `leafwatch sensors scan` lists them")
        )
    return topic


JmesPath = Annotated[str, AfterValidator(_checked_path)]
Topic = Annotated[str, AfterValidator(_checked_topic)]


class Lookup(Linear):
    """One place where a value may be."""

    path: JmesPath = Field(
        "@",
        description="A JMESPath into the message, in which {channel} and {chip} stand for the sensor's; by "
        "default, the message is a bare number.",
    )
    topic: Topic = Field(
        OWN_TOPIC, description="The value's own topic, in which {topic} stands for the sensor's."
    )
    unit: str | None = Field(
        None,
        description="C, F, K; %, fraction, 0-15; mm, cm, in; m/s, km/h, mph, kn; hPa, kPa, Pa or inHg. By "
        "default, the one in its name.",
    )
    unit_path: JmesPath | None = Field(None, description="Where the message names the unit.")
    unit_topic: Topic | None = Field(None, description="A topic that names the unit.")
    steady_s: float = Field(
        0, ge=0, exclude=True, description="How long its topic may be silent while the air is steady."
    )


def _as_lookups(given: object) -> object:
    several = given if isinstance(given, list) else [given]
    return [{"path": each} if isinstance(each, str) else each for each in several]


def _with_known_units(values: dict[str, list[Lookup]]) -> dict[str, list[Lookup]]:
    for name, lookups in values.items():
        for lookup in lookups:
            if lookup.unit is not None:
                in_own_unit(name, 0, lookup.unit)
    return values


# Of a value's lookups, the first that a message has is used; but each of a rain total's is a gauge.
Values = Annotated[
    dict[ValueName, Annotated[list[Lookup], BeforeValidator(_as_lookups), Field(min_length=1)]],
    AfterValidator(_with_known_units),
]


class NetworkProfile(DeviceProfile):
    folder = Path(__file__).parent / "profiles"

    protocol: Literal["json", "form"] = Field(description="json includes a bare number; form is a=1&b=2.")
    every_s: float = Field(900, gt=0, le=86400, description="The longest usual time between two reports.")
    values: Values = Field({}, description="What it gives; none if each sensor lists them.")
    optional: list[ValueName] = Field([], description="Values that a sound device may lack.")
    missing: list[float] = Field([], description="Raw numbers by which the device says that it has no value.")
    envelope: JmesPath = Field("@", description="The part of a message in which the values' paths start.")
    undecoded: JmesPath | None = Field(
        None, description="Where a LoRaWAN uplink has the bytes from which a decoder makes the envelope."
    )
    time: JmesPath | None = Field(None, description="Where a message says when it was measured.")
    on_change: bool = Field(False, description="Each value is sent only when it changes.")
    cached: bool = Field(False, description="A gateway sends all that it knows, and again when it restarts.")
    rival_topics: bool = Field(False, description="Two topics of one value come from different chips.")
    availability: Topic | None = Field(None, description='A topic that says "offline" of a dead device.')
    identified_by: list[str] = Field([], description="Keys that tell apart the devices that share a topic.")
    usual_topic: str | None = Field(
        None, description="A regular expression by which `scan` knows its topics."
    )
