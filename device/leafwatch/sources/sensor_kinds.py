"""A [[sensors]] table is of the kind that its profile is: serial, or on the network."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import ValidationInfo, WrapValidator

from leafwatch.base.errors import suggest
from leafwatch.base.settings import beside_file, plain_keys
from leafwatch.base.toml_files import read_toml
from leafwatch.sources.network import profile as network
from leafwatch.sources.network.settings import NetworkSensor
from leafwatch.sources.sensor import is_profile_file, profiles_in
from leafwatch.sources.serial import profile as serial
from leafwatch.sources.serial.settings import SensorSettings, check_buses


def _of_its_kind(table: Any, _as_union: object, info: ValidationInfo) -> SensorSettings | NetworkSensor:
    if isinstance(table, SensorSettings | NetworkSensor):
        return table
    keys = plain_keys(table) if isinstance(table, dict) else {}
    profile = keys.get("profile")
    if not isinstance(profile, str):
        is_network = bool(keys.keys() & {"topic", "listen"})
    elif is_profile_file(profile):
        protocol = plain_keys(read_toml(beside_file(Path(profile), info))).get("protocol")
        is_network = str(protocol).lower() in ("json", "form")
    else:
        is_network = profile.lower() in profiles_in(network.SHIPPED)
        if not is_network and keys.keys() & {"topic", "listen"}:
            cure = suggest(profile, profiles_in(network.SHIPPED))
            raise ValueError(f'"{profile}" is no profile of a network sensor; {cure}')
        if not is_network and "port" not in keys and profile.lower() not in serial.shipped_names():
            cure = suggest(profile, [*serial.shipped_names(), *profiles_in(network.SHIPPED)])
            raise ValueError(f'unknown profile "{profile}"; {cure}')
    return (NetworkSensor if is_network else SensorSettings).model_validate(table, context=info.context)


AnySensor = Annotated[SensorSettings | NetworkSensor, WrapValidator(_of_its_kind)]


def on_serial_ports(sensors: Sequence[AnySensor]) -> list[SensorSettings]:
    return [each for each in sensors if isinstance(each, SensorSettings)]


def on_network(sensors: Sequence[AnySensor]) -> list[NetworkSensor]:
    return [each for each in sensors if isinstance(each, NetworkSensor)]


def check_sensors(sensors: Sequence[AnySensor]) -> None:
    """Raises ValueError for sensors that cannot work side by side."""
    counts = Counter(each.name.casefold() for each in sensors)
    if twice := next((each.name for each in reversed(sensors) if counts[each.name.casefold()] > 1), None):
        raise ValueError(f'two sensors are named "{twice}"; give each a name of its own')
    check_buses(on_serial_ports(sensors))
