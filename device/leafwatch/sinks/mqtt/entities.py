"""Home Assistant's entities. They read the topics that the node publishes anyway."""

import json
import math
from collections.abc import Iterator
from typing import Any, get_args

from leafwatch.base.quantities import QUANTITIES
from leafwatch.mqtt.topics import BUTTON_PRESS, block_topic, button_topic, image_topic, node_topic
from leafwatch.records.alert import Kind, Level
from leafwatch.records.layout import BlockLayout, NodeLayout, SensorLayout
from leafwatch.records.plan import Action
from leafwatch.text.wording import Wording

# A node on a timer is offline between its rounds, so only silence can tell that it has died.
TIMER_SILENCE_S = 3 * 3600

# After a restart Home Assistant takes a retained message for a new one, however old it is.
_IS_OLD = f"as_timestamp(utcnow()) - as_timestamp(value_json.time) > {TIMER_SILENCE_S}"

Component = dict[str, Any]
_Entities = Iterator[tuple[tuple[str, ...], Component]]

_DEVICE_CLASSES = {
    "air_temp_c": "temperature",
    "dew_point_c": "temperature",
    "leaf_temp_c": "temperature",
    "rh_pct": "humidity",
    "leaf_wetness_pct": "moisture",
    "rain_mm": "precipitation",
    "wind_ms": "wind_speed",
    "wind_direction_deg": "wind_direction",
    "solar_wm2": "irradiance",
    "pressure_hpa": "atmospheric_pressure",
}
# VPD has no class: as a pressure, it would be turned into the units of a barometer.
_DERIVED = {"dew_point_c": ("Dew point", "°C"), "vpd_kpa": ("VPD", "kPa")}
_LABELS = {name: (each.label, each.unit) for name, each in QUANTITIES.items()} | _DERIVED
_ALERT_FIELDS = ("id", "time", "time_trusted", "block", "subject", "level", "message", "valid_until")
_ADVICE_FIELDS = ("headline", "reason", "deadline", "window_start", "window_end", "time")


def _template(expression: str, otherwise: str = "None") -> str:
    """A topic that the node clears arrives empty."""
    return f"{{{{ ({expression}) if value_json is defined else {otherwise} }}}}"


def _picked(*names: str, of: str = "value_json") -> str:
    return ", ".join(f"'{name}': {of}.get('{name}')" for name in names)


def _attributes(*names: str, of: str = "value_json") -> str:
    return _template(f"{{{_picked(*names, of=of)}}} | to_json", otherwise="'{}'")


def _on_or_off(name: str, of: str = "value_json") -> str:
    return _template(f"None if {of}.get('{name}') is none else 'ON' if {of}.{name} else 'OFF'")


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


class Entities:
    """Each comes with a key, which is part of its unique id and so must never change."""

    def __init__(self, layout: NodeLayout, words: Wording) -> None:
        self._words = words
        self._has_outlook = layout.has_outlook
        self._node_id = layout.node_id
        self._on_timer = on_timer = layout.on_timer
        self._status = node_topic(self._node_id, "status")
        self._summary = node_topic(self._node_id, "summary")
        self._while_online: Component = {} if on_timer else {"availability_topic": self._status}
        self._while_current = {"expire_after": TIMER_SILENCE_S} if on_timer else self._while_online

    def of(self, block: BlockLayout) -> _Entities:
        def topic(kind: str, *names: str) -> str:
            return block_topic(self._node_id, kind, block.name, *names)

        for sensor in block.sensors:
            yield from self._readings(sensor)
        for name, english in block.diseases.items():
            title = self._words.title(english)
            yield ("risk", name), self._risk(topic("risk", name), title)
            yield ("progress", name), self._progress(topic("risk", name), title)
            yield (
                ("advice", name),
                self._advice(
                    topic("advice", name),
                    self._words.text("{disease} advice", disease=title),
                    "protected_until",
                ),
            )
        for name in block.predictions:
            yield ("risk", name), self._risk(topic("risk", name), name)
        for crop in block.crops:
            yield ("growth", crop), self._growth(topic("growth", crop), crop)
        for camera in block.cameras:
            yield ("verdict", camera), self._verdict(camera)
            yield ("photo", camera), self._photo(camera)
        if block.sensors or block.diseases:
            yield ("wet",), self._wet(block.name)
        yield from self._of_plan(block) if block.diseases else ()
        if block.watches_condensation:
            yield ("condensation",), self._condensation(topic("condensation"))
            yield ("humidity-deficit",), self._deficit(topic("condensation"))

    def _of_plan(self, block: BlockLayout) -> _Entities:
        plan, outlook = (block_topic(self._node_id, kind, block.name) for kind in ("plan", "outlook"))
        yield ("plan",), self._advice(plan, self._words.text("Spray plan"), "enter_from", "pick_from")
        if self._has_outlook:
            yield ("outlook",), self._outlook(outlook)

    def of_node(self) -> _Entities:
        yield ("notice",), self._notice()
        yield ("faults",), self._faults()
        yield ("alert",), self._alert()
        yield ("last-report",), self._last_report()
        if not self._on_timer:
            yield ("online",), self._online()
            yield ("test-alert",), self._button()

    def _reading_from(self, topic: str, platform: str, name: str, template: str, **more: Any) -> Component:
        if "json_attributes_template" in more:
            more["json_attributes_topic"] = topic
        return {"platform": platform, "name": name, "state_topic": topic, "value_template": template, **more}

    def _readings(self, sensor: SensorLayout) -> _Entities:
        has_air = {"air_temp_c", "rh_pct"} <= set(sensor.quantities)
        topic = node_topic(self._node_id, f"sensor/{sensor.name}")
        silence_s = math.ceil(sensor.silence_s)
        for quantity in [*sensor.quantities, *(_DERIVED if has_air else ())]:
            label, unit = self._words.title(_LABELS[quantity][0]), _LABELS[quantity][1]
            if quantity == "leaf_wet_fraction":
                platform, label, template = "binary_sensor", self._words.text("Leaves"), _on_or_off(quantity)
                options = {"device_class": "moisture"}
            else:
                platform, template = "sensor", _template(f"value_json.get('{quantity}')")
                options = _number_options(quantity, unit)
            component = self._reading_from(topic, platform, f"{label} ({sensor.name})", template, **options)
            key = "sensor", sensor.name, quantity.replace("_", "-")
            yield key, {**component, "expire_after": silence_s, **self._while_current}

    def _known(self, field: str, calm: list[str]) -> str:
        """The template of a field that may say "unknown"."""
        is_unknown = f"value_json.{field} == 'unknown'"
        if self._on_timer:
            is_unknown += f" or (value_json.{field} in {calm} and {_IS_OLD})"
        return _template(f"None if {is_unknown} else value_json.{field}")

    def _risk(self, topic: str, title: str) -> Component:
        return self._reading_from(
            topic,
            "sensor",
            self._words.text("{disease} risk", disease=title),
            self._known("level", ["none", "low"]),
            device_class="enum",
            options=[level for level in get_args(Level) if level != "unknown"],
            icon="mdi:leaf",
            json_attributes_template=_attributes("reason", "time"),
            **self._while_current,
        )

    def _progress(self, topic: str, title: str) -> Component:
        return self._reading_from(
            topic,
            "sensor",
            self._words.text("{disease} progress", disease=title),
            _template("None if value_json.progress is none else (100 * value_json.progress) | round(1)"),
            unit_of_measurement="%",
            state_class="measurement",
            icon="mdi:progress-alert",
            **self._while_current,
        )

    def _advice(self, topic: str, name: str, *attributes: str) -> Component:
        return self._reading_from(
            topic,
            "sensor",
            name,
            self._known("action", ["none"]),
            device_class="enum",
            options=[action for action in get_args(Action) if action != "unknown"],
            icon="mdi:clipboard-check",
            json_attributes_template=_attributes(*_ADVICE_FIELDS, *attributes),
            **self._while_current,
        )

    def _growth(self, topic: str, crop: str) -> Component:
        return self._reading_from(
            topic,
            "sensor",
            self._words.text("{crop:Term} growth stage", crop=crop),
            _template("None if value_json.source == 'guessed' else value_json.name"),
            icon="mdi:sprout",
            json_attributes_template=_attributes("stage", "source", "description", "question"),
            **self._while_current,
        )

    def _outlook(self, topic: str) -> Component:
        is_fresh = "value_json.state == 'fresh'" + (f" and not ({_IS_OLD})" if self._on_timer else "")
        attributes = (
            f"{{{_picked('summary', 'until')}, "
            "'diseases': value_json.infections | map(attribute='disease') | unique | list, "
            "'first': value_json.infections | map(attribute='time') | min | default(None)} | to_json"
        )
        return self._reading_from(
            topic,
            "binary_sensor",
            self._words.text("Infection expected"),
            _template(f"'ON' if value_json.infections else 'OFF' if {is_fresh} else None"),
            icon="mdi:weather-rainy",
            json_attributes_template=_template(attributes, otherwise="'{}'"),
            **self._while_current,
        )

    def _condensation(self, topic: str) -> Component:
        template = _on_or_off("at_risk")
        return self._reading_from(
            topic,
            "binary_sensor",
            self._words.text("Condensation risk"),
            template,
            device_class="problem",
            **self._while_current,
        )

    def _deficit(self, topic: str) -> Component:
        template, options = (
            _template("value_json.get('deficit_g_m3')"),
            _number_options("deficit_g_m3", "g/m³"),
        )
        return self._reading_from(
            topic, "sensor", self._words.text("Humidity deficit"), template, **options, **self._while_current
        )

    def _verdict(self, camera: str) -> Component:
        # The last "healthy" of a camera that has since failed says nothing about today.
        part, name = _quoted(f"camera/{camera}"), _quoted(camera)
        template = _template(f"None if {part} in value_json.faults else value_json.verdicts.get({name})")
        return self._reading_from(
            self._summary,
            "sensor",
            self._words.text("Verdict ({camera})", camera=camera),
            template,
            icon="mdi:magnify",
            **self._while_current,
        )

    def _photo(self, camera: str) -> Component:
        topic = image_topic(self._node_id, camera)
        return {
            "platform": "image",
            "name": self._words.text("Photo ({camera})", camera=camera),
            "image_topic": topic,
        }

    def _wet(self, block: str | None) -> Component:
        summary = f"value_json.get('blocks', {{}}).get({_quoted(block)}, {{}})" if block else "value_json"
        return self._reading_from(
            self._summary,
            "binary_sensor",
            self._words.text("Leaves in the last hour"),
            _on_or_off("wet", of=summary),
            device_class="moisture",
            json_attributes_template=_attributes("wetness_source", of=summary),
            **self._while_current,
        )

    def _faults(self) -> Component:
        return self._reading_from(
            self._summary,
            "binary_sensor",
            self._words.text("Faults"),
            _on_or_off("faults"),
            device_class="problem",
            json_attributes_template=_attributes("faults"),
            **self._while_current,
        )

    def _alert(self) -> Component:
        # Not the evidence: Home Assistant would write its photo into the history.
        template = _template(f"{{'event_type': value_json.kind, {_picked(*_ALERT_FIELDS)}}} | to_json")
        return self._reading_from(
            node_topic(self._node_id, "alert"),
            "event",
            self._words.text("Alert"),
            template,
            event_types=get_args(Kind),
            icon="mdi:alert",
        )

    def _notice(self) -> Component:
        kind = "'urgent' if value_json.urgent else 'morning'"
        fields = _picked("id", "time", "title", "message", "valid_until")
        return self._reading_from(
            node_topic(self._node_id, "notice"),
            "event",
            self._words.text("Notice"),
            _template(f"{{'event_type': {kind}, {fields}}} | to_json"),
            event_types=["morning", "urgent"],
            icon="mdi:message-text",
        )

    def _last_report(self) -> Component:
        template = _template("value_json.time if value_json.time_trusted else None")
        return self._reading_from(
            self._summary,
            "sensor",
            self._words.text("Last report"),
            template,
            device_class="timestamp",
            entity_category="diagnostic",
        )

    def _online(self) -> Component:
        return {
            "platform": "binary_sensor",
            "name": self._words.text("Online"),
            "state_topic": self._status,
            "payload_on": "online",
            "payload_off": "offline",
            "device_class": "connectivity",
            "entity_category": "diagnostic",
        }

    def _button(self) -> Component:
        return {
            "platform": "button",
            "name": self._words.text("Send a test alert"),
            "command_topic": button_topic(self._node_id),
            "payload_press": BUTTON_PRESS,
            "entity_category": "diagnostic",
            **self._while_online,
        }


def _number_options(quantity: str, unit: str) -> Component:
    options: Component = {"unit_of_measurement": unit, "state_class": "measurement"}
    if quantity in _DEVICE_CLASSES:
        options["device_class"] = _DEVICE_CLASSES[quantity]
    if quantity == "wind_direction_deg":
        options["state_class"] = "measurement_angle"
    if quantity == "rain_mm":
        # Each reading is the rain since the one before. Home Assistant adds them up, and a repeat only once.
        options |= {"state_class": "total", "last_reset_value_template": "{{ value_json.time }}"}
    return options
