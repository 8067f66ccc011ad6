"""The [[sensors]] table of a sensor that reports over MQTT or HTTP."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from pydantic import Field, SecretStr, field_validator, model_validator

from leafwatch.base.errors import InputError, translatable
from leafwatch.base.reason import Reason
from leafwatch.mqtt.settings import MqttSettings
from leafwatch.sources.network.profile import OWN_CHIP, OWN_TOPIC, Lookup, NetworkProfile, Topic, Values
from leafwatch.sources.sensor import Sensor
from leafwatch.sources.source import Intake, Source

# A sensor that reports every 20 minutes may lose a message, whatever its profile expects.
_SHORTEST_SILENCE_S = 50 * 60
# Slower than this, and one lost message would leave an hour without a reading.
_SLOWEST_UNHELD_S = 25 * 60


def parse_listen(text: str) -> tuple[str, int]:
    host, _, port = text.strip().rpartition(":")
    if not (
        re.fullmatch(r"[\w.:\[\]-]*", host) and re.fullmatch(r"[0-9]{1,5}", port) and 0 < int(port) < 2**16
    ):
        raise ValueError('give an address of this computer and a port, as in "0.0.0.0:8199"')
    return host.strip("[]") or "0.0.0.0", int(port)


class NetworkSensor(Sensor):
    topic: Topic | None = Field(None, description="Its MQTT topic, or the start that its topics share.")
    broker: MqttSettings | None = Field(
        None, description="With the keys of [mqtt]. By default the node's, or else localhost."
    )
    listen: str | None = Field(None, description="Ecowitt: the address and port that the gateway uploads to.")
    passkey: SecretStr | None = Field(
        None,
        description="Ecowitt: the PASSKEY in the gateway's uploads, or the password in Weather "
        "Underground's format.",
    )
    channel: int = Field(1, ge=1, le=16, description="Ecowitt: which of several sensors of one kind.")
    chip: str | None = Field(
        None, min_length=1, description='Tasmota: the name above its values in a message, such as "AM2301".'
    )
    match: dict[str, str | int] = Field(
        {},
        description='Picks its messages from a shared topic, as in { model = "Fineoffset-WH65B", id = 183 }.',
    )
    values: Values = Field(
        {}, description="A path, a unit or a topic for a value, in place of the profile's."
    )
    every_s: float = Field(
        900,
        gt=0,
        le=86400,
        description="The longest usual time between two reports; by default, the profile's.",
    )
    timeout_s: float | None = Field(
        None,
        gt=0,
        le=7 * 86400,
        description="Longer silence is a fault; by default twice `every_s` plus ten minutes, and at least "
        "50 minutes.",
    )
    on_change: bool | None = Field(
        None,
        description="True if it sends each value only when that changes; by default, as the profile says.",
    )

    @field_validator("listen", mode="before")
    @classmethod
    def _address_and_port(cls, listen: Any) -> str:
        return "{}:{}".format(*parse_listen(str(listen)))

    @model_validator(mode="after")
    def _check_against_profile(self) -> "NetworkSensor":
        device = self.device
        if "every_s" not in self.model_fields_set:
            self.__dict__["every_s"] = device.every_s
        if not self.value_names:
            raise ValueError('this sensor gives nothing; say where, as in values.air_temp_c = { path = "t" }')
        self._check_keys_fit_profile()
        if device.identified_by and not self.match:
            raise InputError(
                Reason("topic-of-every-device", example='match = { model = "Fineoffset-WH65B", id = 183 }')
            )
        if any(OWN_CHIP in each.path for each in self._templates) != bool(self.chip):
            raise ValueError(
                translatable("none of this sensor's values is read by `chip`; take it out")
                if self.chip
                else translatable(
                    'several chips can share this topic; name yours, as in chip = "AM2301", '
                    "which `leafwatch sensors scan` prints"
                )
            )
        if not (self.listen or self.topic) and any(OWN_TOPIC in each.topic for each in self._templates):
            raise ValueError(
                translatable("say where this sensor reports: add `listen` and `passkey`, or `topic`")
                if device.protocol == "form"
                else translatable("say where this sensor reports: add its MQTT `topic`")
            )
        if self.listen and (self.topic or self.broker or device.protocol != "form"):
            raise ValueError(
                translatable("`listen` is for an Ecowitt gateway's uploads, and `topic` for MQTT; keep one")
            )
        if self.listen and not (self.passkey and self.passkey.get_secret_value().strip()):
            raise ValueError(
                f"add the gateway's `passkey`, which `leafwatch sensors scan --listen {self.listen}` prints"
            )
        return self

    @classmethod
    def sources(
        cls, sensors: Sequence["NetworkSensor"], intake: Intake, broker: MqttSettings | None
    ) -> Iterable[Source]:
        from leafwatch.sources.network.source import NetworkSource

        groups: dict[str | MqttSettings, list[NetworkSensor]] = {}
        for sensor in sensors:
            place = sensor.listen or sensor.broker or broker or MqttSettings(host="localhost")
            groups.setdefault(place, []).append(sensor)
        return (NetworkSource(place, group, intake) for place, group in groups.items())

    @cached_property
    def device(self) -> NetworkProfile:
        return NetworkProfile.load(self.profile)

    @cached_property
    def is_optional(self) -> dict[str, bool]:
        names = self.device.values | self.values
        return {name: name in self.device.optional and name not in self.values for name in names}

    @property
    def longest_silence_s(self) -> float:
        return self.timeout_s or max(2 * self.every_s + 600, _SHORTEST_SILENCE_S)

    @property
    def repeats_dead_values(self) -> bool:
        return self.device.cached or self.reports_on_change

    @property
    def first_rain_span_s(self) -> float:
        return self.every_s

    @property
    def reports_on_change(self) -> bool:
        return self.device.on_change if self.on_change is None else self.on_change

    @property
    def is_held(self) -> bool:
        """Whether its last values stand in for it between two reports."""
        return self.reports_on_change or self.every_s > _SLOWEST_UNHELD_S

    @cached_property
    def lookups(self) -> dict[str, list[Lookup]]:
        """The lookups by value name, with this sensor's topic, channel and chip filled in."""

        def filled(lookup: Lookup) -> Lookup:
            path, topic = lookup.path.replace("{channel}", str(self.channel)), self.fill(lookup.topic)
            path = path.replace(OWN_CHIP, json.dumps(self.chip))
            unit_topic = lookup.unit_topic and self.fill(lookup.unit_topic)
            return lookup.model_copy(update={"path": path, "topic": topic, "unit_topic": unit_topic})

        return {name: [filled(each) for each in self._unfilled(name)] for name in self.value_names}

    def fill(self, template: str) -> str:
        return template.replace(OWN_TOPIC, self._shared_start)

    @property
    def _templates(self) -> list[Lookup]:
        return [each for name in self.value_names for each in self._unfilled(name)]

    def _unfilled(self, name: str) -> list[Lookup]:
        """The user's lookups, or the profile's. One that names no place changes the profile's unit, say."""
        own, shipped = self.values.get(name), self.device.values.get(name)
        if not (own and shipped) or any(each.model_fields_set & {"path", "topic"} for each in own):
            return own or shipped or []
        changes = own[0].model_dump(exclude_unset=True)
        unit_sources = {"unit_path": None, "unit_topic": None} if "unit" in changes else {}
        return [each.model_copy(update=unit_sources | changes) for each in shipped]

    @cached_property
    def _shared_start(self) -> str:
        """Users paste one of a device's several topics, and that will do."""
        return shared_start(self.topic, self._templates) if self.topic else ""


def shared_start(topic: str, lookups: list[Lookup]) -> str:
    """What {topic} stands for, if `topic` is that of one of the lookups."""
    ends = [each.topic.removeprefix(OWN_TOPIC) for each in lookups if each.topic.startswith(OWN_TOPIC)]
    return topic.removesuffix(max((end for end in ends if topic.endswith(end)), key=len, default=""))
