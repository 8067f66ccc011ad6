"""How messages reach the node: from a broker, or as uploads."""

from collections.abc import Callable
from typing import Protocol

# Takes a topic or an upload's passkey, the payload, and whether it was retained. Called on the link's thread.
Deliver = Callable[[str, bytes, bool], None]


class Link(Protocol):
    @property
    def is_open(self) -> bool: ...

    def open(self) -> None:
        """Raises DeviceError."""

    def close(self) -> None: ...

    def obstacle_to(self, address: str) -> str | None:
        """Why nothing may be arriving from this topic or passkey, if the link knows."""
