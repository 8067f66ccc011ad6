"""The numbers and the time in a sensor's message. Whatever cannot be read is no number."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timezone
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

import jmespath
from pydantic import TypeAdapter, ValidationError

from leafwatch.sources.network.profile import Lookup, NetworkProfile
from leafwatch.sources.network.settings import NetworkSensor
from leafwatch.sources.network.units import in_own_unit
from leafwatch.sources.sensor import RAIN_TOTAL

LARGEST_MESSAGE_BYTES = 65_536
_DECIMAL = re.compile(r"\s*[-+]?([0-9]{1,20}\.?[0-9]{0,20}|\.[0-9]{1,20})([eE][-+]?[0-9]{1,2})?\s*")
_WET_WORDS = {"true": 1.0, "on": 1.0, "wet": 1.0, "false": 0.0, "off": 0.0, "dry": 0.0}
_TIME = TypeAdapter(datetime)

_compiled = cache(jmespath.compile)


class Stamp(NamedTuple):
    seconds: float
    # A time without a zone, from a clock that may never have been set, only puts messages in order.
    is_absolute: bool


def decode(payload: bytes, device: NetworkProfile) -> Any:
    """None for a message that is too large or cut off. Text that is not JSON stays text."""
    if not 0 < len(payload) <= LARGEST_MESSAGE_BYTES:
        return None
    text = payload.decode(errors="replace").strip()
    if device.protocol == "form":
        return dict(parse_qsl(text, keep_blank_values=True))
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None if text.startswith(("{", "[")) else text


def find(path: str, message: Any) -> Any:
    if path == "@":
        return message
    with suppress(ValueError, TypeError):
        return _compiled(path).search(message)
    return None


def is_from(sensor: NetworkSensor, message: Any) -> bool:
    fields = message if isinstance(message, dict) else {}
    return all(str(fields.get(key)).lower() == str(value).lower() for key, value in sensor.match.items())


def numbers_in(
    message: Any, topic: str, sensor: NetworkSensor, units_by_topic: Mapping[str, str]
) -> dict[str, float | None]:
    """By value name, in the node's units. None is a value that has failed; one not mentioned is left out."""
    device = sensor.device
    body = find(device.envelope, message)
    numbers: dict[str, float | None] = {}
    for name, lookups in sensor.lookups.items():
        if first := next(_found(name, body, topic, sensor, units_by_topic), None):
            numbers[name] = first[1]
        elif device.cached and isinstance(body, dict) and any(each.topic == topic for each in lookups):
            numbers[name] = None
    if RAIN_TOTAL in numbers and numbers[RAIN_TOTAL] is None:
        numbers[RAIN_TOTAL] = next(
            iter(rain_totals_in(message, topic, sensor, units_by_topic).values()), None
        )
    if numbers.get(RAIN_TOTAL) is not None:
        numbers.pop("rain_mm", None)  # a total loses nothing with a lost message
    return numbers


def rain_totals_in(
    message: Any, topic: str, sensor: NetworkSensor, units_by_topic: Mapping[str, str]
) -> dict[int, float]:
    """By gauge, of those that work."""
    found = _found(RAIN_TOTAL, find(sensor.device.envelope, message), topic, sensor, units_by_topic)
    return {gauge: total for gauge, total in found if total is not None}


def explain_no_numbers(message: Any, sensor: NetworkSensor) -> str:
    device = sensor.device
    if device.undecoded and find(device.undecoded, message) and not find(device.envelope, message):
        return (
            "its uplinks are not decoded; enable the maker's decoder, as the payload formatter in "
            "The Things Stack or the codec in ChirpStack"
        )
    if sensor.chip:
        return f"its messages hold no value from {sensor.chip}; check that chip's wiring, and `chip`"
    return "its messages hold none of the profile's values; check `profile`"


def stamp_of(message: Any, device: NetworkProfile) -> Stamp | None:
    raw = find(device.time, message) if device.time else None
    if raw is None or isinstance(raw, bool):
        return None
    try:
        time = _TIME.validate_python(raw)
    except ValidationError:
        return None
    return Stamp(time.replace(tzinfo=time.tzinfo or timezone.utc).timestamp(), time.tzinfo is not None)


def _found(
    name: str, body: Any, topic: str, sensor: NetworkSensor, units_by_topic: Mapping[str, str]
) -> Iterator[tuple[int, float | None]]:
    """The place and the number of each of a value's lookups that the message has."""
    for place, lookup in enumerate(sensor.lookups.get(name, ())):
        if lookup.topic == topic and (raw := find(lookup.path, body)) is not None:
            unit = find(lookup.unit_path, body) if lookup.unit_path else None
            unit = unit or units_by_topic.get(lookup.unit_topic or "") or lookup.unit
            yield place, _measured(name, raw, unit, lookup, sensor)


def _measured(name: str, raw: Any, unit: Any, lookup: Lookup, sensor: NetworkSensor) -> float | None:
    if isinstance(raw, dict | list):
        return None
    text = str(raw)
    if name == "leaf_wet_fraction" and text.lower() in _WET_WORDS:
        return lookup.apply(_WET_WORDS[text.lower()])
    if not _DECIMAL.fullmatch(text) or float(text) in sensor.device.missing:
        return None
    number = lookup.apply(float(text))
    unit = unit or ("F" if sensor.fahrenheit and name.endswith("_temp_c") else None)
    with suppress(ValueError):
        number = in_own_unit(name, number, str(unit)) if unit else number
        return number if math.isfinite(number) else None
    return None
