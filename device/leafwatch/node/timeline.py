"""The time that records are stamped with: the system's, unless that would put them out of order."""

import logging
import threading
from datetime import datetime, timedelta, timezone

from leafwatch.base.clock import Clock

SMALLEST_STEP_S = 60

log = logging.getLogger(__name__)


class Timeline:
    def __init__(self, clock: Clock, last_stamp: datetime | None) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._wall_minus_steady_s = clock.wall_s() - clock.steady_s()
        self._stepped_s = 0.0
        self._ahead_s = 0.0
        if last_stamp and not clock.is_set():
            # With no clock battery a board wakes in the past; carry on from the last record instead.
            behind_s = last_stamp.timestamp() - clock.wall_s()
            self._ahead_s = behind_s + 1 if behind_s > 0 else 0.0

    @property
    def is_trusted(self) -> bool:
        return self._ahead_s == 0 and self._clock.is_set()

    def now(self) -> datetime:
        return self.now_and_steps()[0]

    def now_and_steps(self) -> tuple[datetime, timedelta]:
        """The second is the sum of the clock's jumps since the start: time that did not really pass."""
        with self._lock:
            wall_s = self._clock.wall_s()
            difference_s = wall_s - self._clock.steady_s()
            step_s = difference_s - self._wall_minus_steady_s
            self._wall_minus_steady_s = difference_s
            if abs(step_s) >= SMALLEST_STEP_S or (self._ahead_s and self._clock.is_set()):
                log.warning("The clock was set, by %+.0f s", step_s - self._ahead_s)
                self._stepped_s += step_s - self._ahead_s
                self._ahead_s = 0.0
            now = datetime.fromtimestamp(wall_s + self._ahead_s, timezone.utc)
            return now, timedelta(seconds=self._stepped_s)
