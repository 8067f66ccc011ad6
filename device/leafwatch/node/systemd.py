"""Tells systemd that the service is ready, and that it is still alive."""

import os
import socket
from contextlib import suppress


def notify(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd, suppress(OSError):
            systemd.sendto(state.encode(), "\0" + address[1:] if address.startswith("@") else address)


def watchdog_interval_s() -> float:
    """A third of the unit's WatchdogSec, so that one late round does no harm."""
    return int(os.environ.get("WATCHDOG_USEC", 90_000_000)) / 3e6
