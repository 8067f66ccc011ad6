"""Home Assistant's discovery: a device for the node, and one for each block that has a name."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from leafwatch.records.layout import NodeLayout
from leafwatch.sinks.mqtt.entities import Component, Entities
from leafwatch.text.wording import Wording


@dataclass(frozen=True)
class Device:
    node_id: str
    block: str | None = None

    @property
    def identifier(self) -> str:
        return _identifier("leafwatch", self.node_id, *(("block", self.block) if self.block else ()))

    def topic(self, prefix: str) -> str:
        return f"{prefix}/device/{self.identifier}/config"

    def discovery(self, present: Mapping[str, Component], removed: Mapping[str, str]) -> str:
        """`removed` gives the platform of each entity that has left; a component with no more is deleted."""
        software = {"sw_version": version("leafwatch")}
        device: dict[str, Any] = {"name": self.node_id, "model": "Leafwatch node", **software}
        if self.block:
            node = Device(self.node_id).identifier
            device = {
                "name": f"{self.block} ({self.node_id})",
                "model": "Leafwatch block",
                "via_device": node,
            }
        return json.dumps(
            {
                "device": {"identifiers": [self.identifier], **device},
                "origin": {"name": "Leafwatch", **software},
                "qos": 1,
                "components": {**{name: {"platform": each} for name, each in removed.items()}, **present},
            }
        )


def devices(layout: NodeLayout, words: Wording) -> dict[Device, dict[str, Component]]:
    """Each with its components by name, and the node's first."""
    entities, found = Entities(layout, words), dict[Device, dict[str, Component]]()
    for block, keyed in [
        (None, entities.of_node()),
        *((each.name, entities.of(each)) for each in layout.blocks),
    ]:
        components = found.setdefault(device := Device(layout.node_id, block), {})
        for key, component in keyed:
            name = _identifier(*key)
            components[name] = {**component, "unique_id": f"{device.identifier}__{name}"}
    return found


def birth_topics(prefix: str) -> set[str]:
    """Home Assistant's birth topic does not follow its discovery prefix, unless it is set to."""
    return {f"{prefix}/status", "homeassistant/status"}


def _identifier(*names: str) -> str:
    """Only letters, digits, - and _, and never the same for different names."""
    return "__".join(re.sub("[^A-Za-z0-9-]", lambda odd: f"_{odd[0].encode().hex('_')}", n) for n in names)
