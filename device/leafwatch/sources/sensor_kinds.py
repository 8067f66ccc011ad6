"""The [[sensors]] tables of every kind. A table's `type`, or else its profile, tells its kind."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo

from leafwatch.base.errors import InputError
from leafwatch.base.reason import Reason
from leafwatch.base.settings import beside_file, plain_keys, read_toml
from leafwatch.mqtt.settings import MqttSettings
from leafwatch.sources.network.profile import NetworkProfile
from leafwatch.sources.sensor import Sensor, is_profile_file
from leafwatch.sources.source import Intake, Source, settings_class


def _of_its_kind(table: Any, info: ValidationInfo) -> Sensor:
    if isinstance(table, Sensor):
        return table
    keys = plain_keys(table) if isinstance(table, dict) else {}
    profile = str(keys.get("profile"))
    if is_profile_file(profile):
        protocol = plain_keys(read_toml(beside_file(Path(profile), info))).get("protocol")
        is_network = str(protocol).lower() in ("json", "form")
    else:
        is_network = profile.lower() in NetworkProfile.shipped() or bool(keys.keys() & {"topic", "listen"})
    type_name = keys.get("type", "network" if is_network else "serial")
    return settings_class(type_name, Sensor).model_validate(table, context=info.context)  # type: ignore[type-abstract]


AnySensor = Annotated[SerializeAsAny[Sensor], BeforeValidator(_of_its_kind)]


def check_sensors(sensors: Sequence[Sensor]) -> None:
    """Raises ValueError for sensors that cannot work side by side."""
    counts = Counter(each.name.casefold() for each in sensors)
    if twice := next((each.name for each in reversed(sensors) if counts[each.name.casefold()] > 1), None):
        raise InputError(Reason("named-twice", what="sensors", name=twice))
    for kind, group in _by_kind(sensors).items():
        kind.check_together(group)


def sensor_sources(
    sensors: Sequence[Sensor], intake: Intake, broker: MqttSettings | None
) -> Iterator[Source]:
    for kind, group in _by_kind(sensors).items():
        yield from kind.sources(group, intake, broker)


def _by_kind(sensors: Sequence[Sensor]) -> dict[type[Sensor], list[Sensor]]:
    return {kind: [each for each in sensors if type(each) is kind] for kind in map(type, sensors)}
