"""The node as one Home Assistant device, whose entities read the topics that the node publishes anyway."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any, get_args

from leafwatch.base.quantities import QUANTITIES
from leafwatch.mqtt.topics import BUTTON_PRESS, button_topic, image_topic, node_topic
from leafwatch.records.alert import Kind, Level
from leafwatch.records.layout import Layout, SensorLayout

# A node on a timer is offline between its rounds, so only silence can tell that it has died.
TIMER_SILENCE_S = 3 * 3600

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
_ALERT_FIELDS = ("id", "time", "time_trusted", "subject", "level", "message", "valid_until")


def discovery_topic(prefix: str, node_id: str) -> str:
    return f"{prefix}/device/{_identifier('leafwatch', node_id)}/config"


def birth_topics(prefix: str) -> set[str]:
    """Home Assistant's birth topic does not follow its discovery prefix, unless it is set to."""
    return {f"{prefix}/status", "homeassistant/status"}


def components(layout: Layout) -> dict[str, Component]:
    found = {}
    device = _identifier("leafwatch", layout.node_id)
    for key, component in _Device(layout).entities():
        name = _identifier(*key)
        found[name] = {**component, "unique_id": f"{device}__{name}"}
    return found


def discovery(node_id: str, present: Mapping[str, Component], removed: Mapping[str, str]) -> str:
    """`removed` gives the platform of each entity that has left; a component with no more is deleted."""
    software = {"sw_version": version("leafwatch")}
    device = {"identifiers": [_identifier("leafwatch", node_id)], "name": node_id, "model": "Leafwatch node"}
    return json.dumps(
        {
            "device": device | software,
            "origin": {"name": "Leafwatch"} | software,
            "qos": 1,
            "components": {**{name: {"platform": each} for name, each in removed.items()}, **present},
        }
    )


def _identifier(*names: str) -> str:
    """Only letters, digits, - and _, and never the same for different names."""
    return "__".join(re.sub("[^A-Za-z0-9-]", lambda odd: f"_{odd[0].encode().hex('_')}", n) for n in names)


def _template(expression: str, otherwise: str = "None") -> str:
    """A topic that the node clears arrives empty."""
    return f"{{{{ ({expression}) if value_json is defined else {otherwise} }}}}"


def _picked(*names: str) -> str:
    return ", ".join(f"'{name}': value_json.{name}" for name in names)


def _attributes(*names: str) -> str:
    return _template(f"{{{_picked(*names)}}} | to_json", otherwise="'{}'")


def _on_or_off(name: str) -> str:
    return _template(f"None if value_json.get('{name}') is none else 'ON' if value_json.{name} else 'OFF'")


class _Device:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._node_id = layout.node_id
        self._on_timer = on_timer = layout.on_timer
        self._status = node_topic(self._node_id, "status")
        self._while_online: Component = {} if on_timer else {"availability_topic": self._status}
        self._while_current = {"expire_after": TIMER_SILENCE_S} if on_timer else self._while_online

    def entities(self) -> _Entities:
        for block in self._layout.blocks:
            place = f"{block.name}/" if block.name else ""
            for sensor in block.sensors:
                yield from self._readings(sensor)
            for name, title in block.diseases.items():
                yield ("risk", place + name), self._risk(place + name, title)
                yield ("progress", place + name), self._progress(place + name, title)
            for name in block.predictions:
                yield ("risk", place + name), self._risk(place + name, name)
            for camera in block.cameras:
                yield ("verdict", camera), self._verdict(camera)
                yield ("photo", camera), self._photo(camera)
            if block.sensors or block.diseases:
                yield ("wet",), self._wet()
        yield ("faults",), self._faults()
        yield ("alert",), self._alert()
        yield ("last-report",), self._last_report()
        if not self._on_timer:
            yield ("online",), self._online()
            yield ("test-alert",), self._button()

    def _reading_from(self, subtopic: str, platform: str, name: str, template: str, **more: Any) -> Component:
        topic = node_topic(self._node_id, subtopic)
        if "json_attributes_template" in more:
            more["json_attributes_topic"] = topic
        return {"platform": platform, "name": name, "state_topic": topic, "value_template": template, **more}

    def _readings(self, sensor: SensorLayout) -> _Entities:
        has_air = {"air_temp_c", "rh_pct"} <= set(sensor.quantities)
        silence_s = math.ceil(sensor.silence_s)
        for quantity in [*sensor.quantities, *(_DERIVED if has_air else ())]:
            label, unit = _LABELS[quantity]
            if quantity == "leaf_wet_fraction":
                platform, label, template = "binary_sensor", "Leaves", _on_or_off(quantity)
                options = {"device_class": "moisture"}
            else:
                platform, template = "sensor", _template(f"value_json.get('{quantity}')")
                options = _number_options(quantity, unit)
            component = self._reading_from(
                f"sensor/{sensor.name}", platform, f"{label} ({sensor.name})", template, **options
            )
            key = "sensor", sensor.name, quantity.replace("_", "-")
            yield key, {**component, "expire_after": silence_s, **self._while_current}

    def _risk(self, name: str, title: str) -> Component:
        is_unknown = "value_json.level == 'unknown'"
        if self._on_timer:
            # After a restart Home Assistant takes a retained message for a new one, however old it is.
            is_old = f"as_timestamp(utcnow()) - as_timestamp(value_json.time) > {TIMER_SILENCE_S}"
            is_unknown += f" or (value_json.level in ['none', 'low'] and {is_old})"
        return self._reading_from(
            f"risk/{name}",
            "sensor",
            f"{title} risk",
            _template(f"None if {is_unknown} else value_json.level"),
            device_class="enum",
            options=[level for level in get_args(Level) if level != "unknown"],
            icon="mdi:leaf",
            json_attributes_template=_attributes("reason", "time"),
            **self._while_current,
        )

    def _progress(self, name: str, title: str) -> Component:
        return self._reading_from(
            f"risk/{name}",
            "sensor",
            f"{title} progress",
            _template("None if value_json.progress is none else (100 * value_json.progress) | round(1)"),
            unit_of_measurement="%",
            state_class="measurement",
            icon="mdi:progress-alert",
            **self._while_current,
        )

    def _verdict(self, camera: str) -> Component:
        # The last "healthy" of a camera that has since failed says nothing about today.
        part, name = (json.dumps(text, ensure_ascii=False) for text in (f"camera/{camera}", camera))
        template = _template(f"None if {part} in value_json.faults else value_json.verdicts.get({name})")
        return self._reading_from(
            "summary", "sensor", f"Verdict ({camera})", template, icon="mdi:magnify", **self._while_current
        )

    def _photo(self, camera: str) -> Component:
        topic = image_topic(self._node_id, camera)
        return {"platform": "image", "name": f"Photo ({camera})", "image_topic": topic}

    def _wet(self) -> Component:
        return self._reading_from(
            "summary",
            "binary_sensor",
            "Leaves in the last hour",
            _on_or_off("wet"),
            device_class="moisture",
            json_attributes_template=_attributes("wetness_source"),
            **self._while_current,
        )

    def _faults(self) -> Component:
        return self._reading_from(
            "summary",
            "binary_sensor",
            "Faults",
            _on_or_off("faults"),
            device_class="problem",
            json_attributes_template=_attributes("faults"),
            **self._while_current,
        )

    def _alert(self) -> Component:
        # Not the evidence: Home Assistant would write its photo into the history.
        template = _template(f"{{'event_type': value_json.kind, {_picked(*_ALERT_FIELDS)}}} | to_json")
        return self._reading_from(
            "alert", "event", "Alert", template, event_types=get_args(Kind), icon="mdi:alert"
        )

    def _last_report(self) -> Component:
        template = _template("value_json.time if value_json.time_trusted else None")
        return self._reading_from(
            "summary",
            "sensor",
            "Last report",
            template,
            device_class="timestamp",
            entity_category="diagnostic",
        )

    def _online(self) -> Component:
        return {
            "platform": "binary_sensor",
            "name": "Online",
            "state_topic": self._status,
            "payload_on": "online",
            "payload_off": "offline",
            "device_class": "connectivity",
            "entity_category": "diagnostic",
        }

    def _button(self) -> Component:
        return {
            "platform": "button",
            "name": "Send a test alert",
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
