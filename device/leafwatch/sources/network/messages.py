"""The numbers in a sensor's message. Whatever cannot be read is no number."""

import json
import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import parse_qsl

import jmespath

from leafwatch.base.reason import Reason
from leafwatch.sources.checks import Numbers
from leafwatch.sources.network.profile import Lookup, NetworkProfile, in_own_unit
from leafwatch.sources.network.settings import NetworkSensor
from leafwatch.sources.sensor import RAIN_TOTAL

LARGEST_MESSAGE_BYTES = 65_536
_DECIMAL = re.compile(r"\s*[-+]?([0-9]{1,20}\.?[0-9]{0,20}|\.[0-9]{1,20})([eE][-+]?[0-9]{1,2})?\s*")
_WET_WORDS = {"true": 1.0, "on": 1.0, "wet": 1.0, "false": 0.0, "off": 0.0, "dry": 0.0}

_compiled = cache(jmespath.compile)

# Takes a topic or an upload's passkey, the payload, and whether it was retained. Any thread may call it.
Deliver = Callable[[str, bytes, bool], None]


def decode(payload: bytes, device: NetworkProfile) -> Any:
    """The message; None for one that is too large or cut off. Text that is not JSON stays text."""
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


def numbers_in(message: Any, topic: str, sensor: NetworkSensor, units_by_topic: Mapping[str, str]) -> Numbers:
    """The message's numbers, in the node's units. A value that it does not mention is left out."""
    body, numbers = find(sensor.device.envelope, message), Numbers({})
    for name, lookups in sensor.lookups.items():
        for place, lookup in enumerate(lookups):
            if lookup.topic != topic or (name in numbers.units and name != RAIN_TOTAL):
                continue
            if (raw := find(lookup.path, body)) is not None:
                unit = find(lookup.unit_path, body) if lookup.unit_path else None
                unit = str(unit or units_by_topic.get(lookup.unit_topic or "") or lookup.unit or "")[:20]
                number = _measured(name, raw, unit, lookup, sensor)
                numbers.values[name], numbers.units[name] = number, unit
                if name == RAIN_TOTAL and number is not None:
                    numbers.rain_totals[place] = number
            elif sensor.device.cached and isinstance(body, dict):
                numbers.values.setdefault(name, None)
    if numbers.rain_totals:
        numbers.values[RAIN_TOTAL] = max(numbers.rain_totals.values())
        numbers.values.pop("rain_mm", None)  # a total loses nothing with a lost message
    return numbers


def explain_no_numbers(message: Any, sensor: NetworkSensor) -> Reason:
    device = sensor.device
    if device.undecoded and find(device.undecoded, message) and not find(device.envelope, message):
        return Reason("messages-undecoded")
    return Reason("messages-lack-chip", chip=sensor.chip) if sensor.chip else Reason("messages-lack-values")


def _measured(name: str, raw: Any, unit: str, lookup: Lookup, sensor: NetworkSensor) -> float | None:
    if isinstance(raw, dict | list):
        return None
    text = str(raw)
    if name == "leaf_wet_fraction" and text.lower() in _WET_WORDS:
        return lookup.apply(_WET_WORDS[text.lower()])
    if not _DECIMAL.fullmatch(text) or float(text) in sensor.device.missing:
        return None
    number = lookup.apply(float(text))
    unit = unit or ("F" if sensor.fahrenheit and name.endswith("_temp_c") else "")
    with suppress(ValueError):
        number = in_own_unit(name, number, unit) if unit else number
        return number if math.isfinite(number) else None
    return None
