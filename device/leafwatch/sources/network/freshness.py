"""Tells a new message from one that is repeated or late."""

import zlib
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from leafwatch.sources.network.messages import Stamp

# Radios send each message several times over, and a broker may deliver one twice.
_ECHO_S = 5


@dataclass
class Lag:
    """A run of messages that were all old when they arrived. Its times are on the steady clock."""

    first_age_s: float
    first_s: float
    age_s: float
    last_s: float

    @staticmethod
    def after(lag: "Lag | None", age_s: float, now_s: float) -> "Lag":
        """A backlog catches up, and so keeps starting anew. A slow clock stays as far behind as it was."""
        if lag is None or lag.first_age_s - age_s > (now_s - lag.first_s) / 2:
            return Lag(age_s, now_s, age_s, now_s)
        return Lag(lag.first_age_s, lag.first_s, age_s, now_s)

    @property
    def lasted_s(self) -> float:
        return self.last_s - self.first_s


class Sequence(BaseModel):
    """What came last on one topic."""

    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)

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
