"""Finds the sensors that report on a broker or upload to a port, by trying the shipped profiles."""

import re
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from pydantic import ValidationError

from leafwatch.base.reason import Reason
from leafwatch.mqtt.settings import MqttSettings
from leafwatch.mqtt.topics import ROOT
from leafwatch.sources.found import FoundDevice, plain_name
from leafwatch.sources.network.messages import LARGEST_MESSAGE_BYTES, decode, find
from leafwatch.sources.network.profile import OWN_CHIP, OWN_TOPIC, NetworkProfile
from leafwatch.sources.network.receiver import Moment, Receiver
from leafwatch.sources.network.settings import NetworkSensor, shared_start
from leafwatch.sources.network.subscription import Subscription
from leafwatch.sources.network.uploads import UploadListener

_MOST_MESSAGES = 5000
_PROFILES = NetworkProfile.by_name()
_CHANNELS = range(1, 17)
_MOST_CHIPS = 64
_NO_NAMES = ("up", "event", "events", "loop", "SENSOR")
# Plugs, lamps and processors report a temperature too.
_OF_USE = {"rh_pct", "leaf_wetness_pct"}


class Message(NamedTuple):
    topic: str  # of an upload, its passkey
    payload: bytes
    is_retained: bool


def scan_broker(broker: MqttSettings, topic_filter: str, wait_s: float) -> list[FoundDevice]:
    """The scan only listens. Raises DeviceError."""
    heard = deque[Message](maxlen=_MOST_MESSAGES)

    def keep(topic: str, payload: bytes, is_retained: bool) -> None:
        if len(payload) <= LARGEST_MESSAGE_BYTES and not topic.startswith((f"{ROOT}/", f"{ROOT}-image/")):
            heard.append(Message(topic, payload, is_retained))

    with closing(Subscription(broker, [topic_filter], keep)) as subscription:
        subscription.open()
        with suppress(KeyboardInterrupt):
            time.sleep(wait_s)
    return recognise(list(heard))


def scan_uploads(listen: str, wait_s: float) -> list[FoundDevice]:
    """The scan ends at the first upload. Raises DeviceError."""
    heard = SimpleQueue[Message]()
    with closing(UploadListener(listen, None, lambda *upload: heard.put(Message(*upload)))) as listener:
        listener.open()
        with suppress(Empty, KeyboardInterrupt):
            return recognise([heard.get(timeout=wait_s)], listen)
    return []


def recognise(messages: list[Message], listen: str | None = None) -> list[FoundDevice]:
    tables = {repr(table): table for message in messages for table in _tables(message, listen)}
    by_topic: dict[str, list[Message]] = {}
    for message in messages:
        by_topic.setdefault("" if listen else message.topic, []).append(message)
    found: list[FoundDevice] = []
    for table in tables.values():
        with suppress(ValidationError):
            if sensor := _try(table, by_topic):
                found.append(sensor)
    # The chips of one device get their own names, since numbers would depend on which was heard first.
    chips = Counter(each.table["topic"] for each in found if "chip" in each.table)
    for table in (each.table for each in found if "chip" in each.table and chips[each.table["topic"]] > 1):
        table["name"] = plain_name(f"{table['name']}-{table['chip']}")
    return found


def _tables(heard: Message, listen: str | None) -> Iterator[dict[str, Any]]:
    """The ways in which a message might be configured."""
    topic, is_form = heard.topic, bool(listen) or b"PASSKEY=" in heard.payload
    usual = {name: each for name, each in _PROFILES.items() if re.search(each.usual_topic or "(?!)", topic)}
    fitting = {name: each for name, each in usual.items() if is_form == (each.protocol == "form")}
    for name, device in fitting.items():
        lookups = [each for several in device.values.values() for each in several]
        start = shared_start(topic, lookups)
        # ESPHome's topics have the shape of Home Assistant's.
        if (name == "esphome" and "home-assistant" in fitting) or not any(
            each.topic.replace(OWN_TOPIC, start) == topic for each in lookups
        ):
            continue
        message = decode(heard.payload, device)
        match = {key: value for key in device.identified_by if (value := find(key, message)) is not None}
        label = "-".join(map(str, match.values())) or find("deviceInfo.deviceName", message)
        label = label or next((each for each in reversed(start.split("/")) if each not in _NO_NAMES), name)
        table: dict[str, Any] = {"name": name if is_form else plain_name(str(label)), "profile": name}
        table |= {"listen": listen, "passkey": topic} if listen else {"topic": start}
        if name in ("ecowitt-air", "ecowitt-leaf"):
            # A station's own profile reads the first leaf sensor.
            channels = _CHANNELS[name == "ecowitt-leaf" and bool(find("humidity", message)) :]
            yield from (table | {"name": f"{name}-{channel}", "channel": channel} for channel in channels)
        elif any(OWN_CHIP in each.path for each in lookups):
            fields = message if isinstance(message, dict) else {}
            chips = [key for key, value in fields.items() if isinstance(value, dict)]
            yield from (table | {"chip": chip} for chip in chips[:_MOST_CHIPS])
        else:
            yield table | ({"match": match} if match else {})


def _try(table: dict[str, Any], by_topic: dict[str, list[Message]]) -> FoundDevice | None:
    sensor = NetworkSensor.model_validate(table)
    now = Moment(time.time(), 0, is_trusted=False)
    receiver = Receiver(sensor, now)
    messages = [(topic, each) for topic in receiver.topics for each in by_topic.get(topic, ())]
    for topic, message in messages:
        receiver.receive(topic, message.payload, False, now)
    values, problems = receiver.last_values(), receiver.problems(now)
    # A sensor with a wrong scale is listed too, with its cure.
    is_of_use = values.keys() & _OF_USE or any(each.code.endswith("-scale") for each in problems)
    if not is_of_use or (table["profile"] == "ecowitt" and "rh_pct" not in values):
        return None
    notes = [*problems, *receiver.hints()]
    if all(message.is_retained for _, message in messages):
        notes.append(Reason("found-retained"))
    return FoundDevice(table, values, tuple(notes))
