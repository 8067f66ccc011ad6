"""The search for sensors. It outlasts a request, and what it found outlasts a change of the settings."""

import secrets
import threading
from contextlib import nullcontext, suppress
from pathlib import Path

from leafwatch.base.errors import DeviceError, LeafwatchError
from leafwatch.base.reason import Reason
from leafwatch.config.root import Config
from leafwatch.node.node import Node
from leafwatch.sources.found import USUAL_LISTEN, FoundDevice, with_distinct_names
from leafwatch.sources.serial.adapters import socket_name, usb_adapters

BROKER, ECOWITT = "broker", "ecowitt"
LISTEN_S = 70


def ports_to_scan(config: Config) -> list[str]:
    """An adapter that is in use goes by its name in the settings, so that its sensors share one bus."""
    ports = {port.resolve(): str(port) for each in config.sensors if (port := getattr(each, "port", None))}
    with suppress(DeviceError):
        ports = {Path(device): socket_name(device) or device for device in sorted(usb_adapters())} | ports
    return list(ports.values())


class Scan(threading.Thread):
    """`place` is a port, BROKER or ECOWITT."""

    def __init__(self, node: Node, place: str) -> None:
        super().__init__(name="scan", daemon=True)
        self.place = place
        self.key = secrets.token_hex(4)  # so that a link from an earlier search takes no other sensor
        self.found: list[FoundDevice] = []
        self.problems: list[Reason] = []
        self._node = node

    def run(self) -> None:
        try:
            self.found = list(with_distinct_names(self._find()))
            if not (self.found or self.problems):
                self.problems = [Reason("scan-unheard" if self.place in (BROKER, ECOWITT) else "scan-silent")]
        except LeafwatchError as error:
            self.problems = [error.reason]

    def _find(self) -> list[FoundDevice]:
        from leafwatch.sources.network.discovery import scan_broker, scan_uploads
        from leafwatch.sources.serial.scan import find_sensors

        config, port = self._node.config, Path(self.place)
        if self.place == BROKER and config.mqtt:
            return scan_broker(config.mqtt, "#", LISTEN_S)
        if self.place == ECOWITT:
            return scan_uploads(USUAL_LISTEN, LISTEN_S)
        with self._node.pausing(
            [f"sensor/{each.name}" for each in config.sensors if getattr(each, "port", None) == port]
        ):
            found, self.problems = find_sensors(port, nullcontext)
        return found
