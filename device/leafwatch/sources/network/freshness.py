"""Tells a new message from one that is repeated or late, and paces a flood."""

import zlib
from datetime import datetime, timezone
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from leafwatch.sources.network.messages import find
from leafwatch.sources.network.profile import NetworkProfile
from leafwatch.sources.sensor import Remembered

# Radios send each message several times over, and a broker may deliver one twice.
_ECHO_S = 5
_TIME = TypeAdapter(datetime)


class Stamp(NamedTuple):
    seconds: float
    # A time without a zone, from a clock that may never have been set, only puts messages in order.
    is_absolute: bool


def stamp_of(message: Any, device: NetworkProfile) -> Stamp | None:
    raw = find(device.time, message) if device.time else None
    if raw is None or isinstance(raw, bool):
        return None
    try:
        time = _TIME.validate_python(raw)
    except ValidationError:
        return None
    return Stamp(time.replace(tzinfo=time.tzinfo or timezone.utc).timestamp(), time.tzinfo is not None)


class Allowance:
    """A token bucket: so many at once, and then one every so many seconds."""

    def __init__(self, at_once: int, every_s: float) -> None:
        self._burst_s = (at_once - 1) * every_s
        self._every_s = every_s
        self._full_at_s = -float("inf")

    def wait_s(self, steady_s: float) -> float:
        return max(0, self._full_at_s - self._burst_s - steady_s)

    def take(self, steady_s: float) -> bool:
        if self.wait_s(steady_s):
            return False
        self._full_at_s = max(self._full_at_s, steady_s) + self._every_s
        return True


class Sequence(Remembered):
    """What came last on one topic."""

    stamp_s: float | None = None
    checksum: int | None = None
    arrived_s: float = 0
    # A message from before `stamp_s`, and when it arrived.
    behind: tuple[float, float] | None = None

    def is_new_by_stamp(self, stamp: Stamp, now_s: float, is_unchanged: bool) -> bool:
        if self.stamp_s is not None and stamp.seconds <= self.stamp_s:
            if stamp.seconds == self.stamp_s:
                return not is_unchanged
            # Late messages come in a rush. Those of a clock that was set back keep their pace.
            earlier, self.behind = self.behind, (stamp.seconds, now_s)
            if not earlier or not 0.5 < (now_s - earlier[1]) / max(stamp.seconds - earlier[0], 1e-9) < 2:
                return False
        self.stamp_s, self.behind = stamp.seconds, None
        return True

    def is_new_by_content(self, payload: bytes, now_s: float, is_cached: bool) -> bool:
        """A device that sends the same again is alive; a gateway that does may only have restarted."""
        checksum = zlib.crc32(payload)
        if checksum == self.checksum and (is_cached or abs(now_s - self.arrived_s) < _ECHO_S):
            return False
        self.checksum, self.arrived_s = checksum, now_s
        return True
