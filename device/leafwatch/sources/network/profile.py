"""Profiles of network sensors: where a message keeps each value, and in which unit, as TOML data."""

from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from leafwatch.base.settings import read_settings
from leafwatch.sources.network.units import in_own_unit
from leafwatch.sources.sensor import DeviceProfile, Linear, ValueName, is_profile_file

SHIPPED = Path(__file__).parent / "profiles"
OWN_TOPIC, OWN_CHIP = "{topic}", "{chip}"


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
        raise ValueError("give the sensor's own topic, without + or #; `leafwatch sensors scan` lists them")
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


def load_profile(profile: str) -> NetworkProfile:
    """`profile` is a shipped profile's name, or a .toml file."""
    return read_settings(Path(profile), NetworkProfile) if is_profile_file(profile) else _shipped(profile)


@cache
def _shipped(name: str) -> NetworkProfile:
    return read_settings(SHIPPED / f"{name}.toml", NetworkProfile)
