"""Runs under Home Assistant's own Python: its core, its MQTT integration and the example package.

Arguments: a configuration folder, the broker's port, the package, and YAML to add. Each line of input is a
JSON request, and is answered with one line that describes all that it knows.
"""

import asyncio
import json
import logging
import sys
from pathlib import Path

from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.auth import auth_manager_from_config
from homeassistant.components import image
from homeassistant.config import async_hass_config_yaml
from homeassistant.helpers import device_registry, entity_registry
from homeassistant.helpers.json import json_dumps
from homeassistant.setup import async_setup_component


class Complaints(logging.Handler):
    def __init__(self):
        super().__init__(logging.WARNING)
        self.lines = []

    def emit(self, record):
        if not record.name.startswith(("asyncio", "aiohttp", "py.warnings")):
            self.lines.append(f"{record.name}: {self.format(record)}")


async def start(folder, port, package, more, notifications, moves):
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth_manager_from_config(hass, [], [])
    hass.services.async_register("notify", "notify", lambda call: notifications.append(dict(call.data)))
    for service in ("open_cover", "close_cover"):
        hass.services.async_register("cover", service, lambda call: moves.append(call.service))
    Path(folder, "configuration.yaml").write_text(
        f"homeassistant:\n  packages:\n    leafwatch: !include {package}\n{more}"
    )
    config = await async_hass_config_yaml(hass)
    assert await async_setup_component(hass, "homeassistant", config)
    # Its web server is never needed, and would listen on every address.
    hass.http = type("NoServer", (), {"register_view": lambda *_: None})()
    hass.config.components.add("http")
    if not hass.config_entries.async_entries("mqtt"):
        entry = {"broker": "127.0.0.1", "port": port, "protocol": "5"}
        await hass.config_entries.async_add(
            config_entries.ConfigEntry(
                domain="mqtt",
                title="broker",
                data=entry,
                options={},
                version=2,
                minor_version=1,
                source="user",
                unique_id=None,
                discovery_keys={},
                subentries_data=None,
            )
        )
    for domain in ("mqtt", "template", "automation"):
        assert await async_setup_component(hass, domain, config), domain
    await hass.async_start()
    return hass


async def describe(hass):
    """An entity of a block's device is named "device: entity"."""
    devices = {
        device.id: device
        for device in device_registry.async_entries_for_config_entry(
            device_registry.async_get(hass), hass.config_entries.async_entries("mqtt")[0].entry_id
        )
    }
    entities = {}
    for entry in list(entity_registry.async_get(hass).entities.values()):
        if entry.platform == "mqtt" and (state := hass.states.get(entry.entity_id)):
            device = devices.get(entry.device_id)
            name = (f"{device.name}: " if device and device.via_device_id else "") + entry.original_name
            entities[name] = {"id": entry.entity_id, "state": state.state, **state.attributes}
            if entry.domain == "image" and state.state not in ("unknown", "unavailable"):
                photo = await image.async_get_image(hass, entry.entity_id)
                entities[name]["starts"] = photo.content[:2].hex()
    parents = {each.name: getattr(devices.get(each.via_device_id), "name", None) for each in devices.values()}
    return {"entities": entities, "devices": parents}


async def main(folder, port, package, more):
    complaints, notifications, moves = Complaints(), [], []
    logging.basicConfig(level=logging.WARNING)
    logging.getLogger().addHandler(complaints)
    hass = await start(folder, int(port), Path(package), more, notifications, moves)
    while line := await asyncio.to_thread(sys.stdin.readline):
        if button := json.loads(line).get("press"):
            await hass.services.async_call("button", "press", {"entity_id": button}, blocking=True)
        answer = {
            **await describe(hass),
            "notifications": notifications,
            "moves": moves,
            "complaints": complaints.lines,
        }
        print(json_dumps(answer), flush=True)
    await hass.async_stop()


asyncio.run(main(*sys.argv[1:]))
