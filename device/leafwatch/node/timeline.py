"""The time that records are stamped with: the system's, unless that would put them out of order."""

import logging
import threading
from datetime import datetime, timedelta, timezone

from pydantic import TypeAdapter

from leafwatch.base.clock import Clock
from leafwatch.base.state import StateKey

SMALLEST_STEP_S = 60
# An infection that went unseen while the node was off would matter for this long.
DOUBT_LASTS_S = 2 * 86400

LAST_STAMP = StateKey[datetime | None]("last_stamp", TypeAdapter(datetime | None), lambda: None)

log = logging.getLogger(__name__)


class Timeline:
    def __init__(self, clock: Clock, last_stamp: datetime | None) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._wall_minus_steady_s = clock.wall_s() - clock.steady_s()
        self._stepped_s = 0.0
        self._ahead_s = 0.0
        self._last_stamp = last_stamp
        self._started_s = clock.steady_s()
        if last_stamp and not clock.is_set():
            # With no clock battery a board wakes in the past; carry on from the last record instead.
            behind_s = last_stamp.timestamp() - clock.wall_s()
            self._ahead_s = behind_s + 1 if behind_s > 0 else 0.0

    @property
    def is_trusted(self) -> bool:
        return self._ahead_s == 0 and self._clock.is_set()

    def now(self) -> datetime:
        return self.now_and_steps()[0].replace(microsecond=0)

    def has_lost_time(self, on_timer: bool) -> bool:
        """Whether the node was lately off for a time that it cannot tell."""
        return not self.is_trusted and (
            on_timer or (self._last_stamp is not None and self._is_start_recent())
        )

    def problem(self) -> str | None:
        if not self.is_trusted:
            return (
                "The node's clock is not set, so it knows neither the date nor how long it was off. "
                "Give it a network or a clock battery."
            )
        last = self._last_stamp
        if last and self._is_start_recent() and (days := (last - self.now()).days) > 0:
            return f"The node's clock is {days} days behind its last record. If its date is wrong, set it."
        return None

    def _is_start_recent(self) -> bool:
        return self._clock.steady_s() - self._started_s < DOUBT_LASTS_S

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
