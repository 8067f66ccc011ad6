"""The time that records are stamped with: the system's, unless that would put them out of order."""

import logging
import threading
import time
from datetime import datetime, timedelta, timezone

from pydantic import TypeAdapter

from leafwatch.base.clock import Clock
from leafwatch.base.reason import Reason
from leafwatch.base.state import State, StateKey
from leafwatch.records.notice import Notice

SMALLEST_STEP_S = 60
# An infection that went unseen while the node was off would matter for this long.
DOUBT_LASTS = timedelta(days=2)
# After a boot, the network takes a while to set the clock.
CLOCK_PATIENCE = timedelta(minutes=30)

_LAST_STAMP = StateKey[datetime | None]("last_stamp", TypeAdapter(datetime | None), lambda: None)
_WAS_SET = StateKey[bool]("network-sets-clock", TypeAdapter(bool), bool)
_Jump = tuple[datetime, datetime] | None
_WENT_BACK = StateKey[_Jump]("clock-went-back", TypeAdapter(_Jump), lambda: None)  # from, to

log = logging.getLogger(__name__)


class NodeTime:
    def __init__(self, clock: Clock, state: State, on_timer: bool = False) -> None:
        self._was_set = state.get(_WAS_SET)
        self.last_stamp = last_stamp = state.get(_LAST_STAMP)
        self._state = state
        self._on_timer = on_timer
        self._clock = clock
        self._lock = threading.Lock()
        self._wall_minus_steady_s = clock.wall_s() - clock.steady_s()
        self._is_confirmed = False
        self._stepped_s = 0.0
        self._ahead_s = 0.0
        self._started_s = clock.steady_s()
        if last_stamp and not clock.is_set():
            # With no clock battery a board wakes in the past; carry on from the last record instead.
            behind_s = last_stamp.timestamp() - clock.wall_s()
            self._ahead_s = behind_s + 1 if behind_s > 0 else 0.0
        elif last_stamp and last_stamp - self.now() > timedelta(hours=1):
            state.put(_WENT_BACK, (last_stamp, self.now()))
        self._went_back = state.get(_WENT_BACK)

    @property
    def is_trusted(self) -> bool:
        return self._ahead_s == 0 and (self._is_confirmed or self._clock.is_set())

    @property
    def is_awaited(self) -> bool:
        """Whether the clock is about to be set, as it was in the last run. What rests on it must wait."""
        is_early = self._clock.steady_s() - self._started_s < CLOCK_PATIENCE.total_seconds()
        return self._was_set and is_early and not self.is_trusted

    @property
    def knows_date(self) -> bool:
        """While the clock is awaited, the date of the last record serves."""
        return self.is_awaited or self.is_trusted

    def has_outlived(self, notice: Notice) -> bool:
        """A notice from before the clock was set may be of the wrong season."""
        return self.now() >= notice.valid_until or (self.is_trusted and not notice.time_trusted)

    def remember(self) -> None:
        """Notes what the next start needs. A node on a timer awaits the clock for one round."""
        self._state.put(_LAST_STAMP, self.now())
        self._state.put(_WAS_SET, self._clock.is_set() if self._on_timer else self.knows_date)

    def compare(self, true_time: datetime) -> None:
        self._is_confirmed = abs(true_time - self.now()) < timedelta(minutes=5)

    def now(self) -> datetime:
        return self.now_and_steps()[0].replace(microsecond=0)

    def has_lost_time(self, on_timer: bool) -> bool:
        """Whether the node was lately off for a time that it cannot tell."""
        if self.is_trusted:
            return self._gone_back_from() is not None
        is_start_recent = self._clock.steady_s() - self._started_s < DOUBT_LASTS.total_seconds()
        return on_timer or (self.last_stamp is not None and is_start_recent)

    def problem(self) -> Reason | None:
        if not self.is_trusted:
            return Reason("clock-not-set")
        last = self._gone_back_from()
        return Reason("clock-went-back", last=last) if last else None

    def _gone_back_from(self) -> datetime | None:
        """Either clock may have been the wrong one, so the doubt ends after a while."""
        if self._went_back is None:
            return None
        last, restart = self._went_back
        return last if restart <= self.now() < min(last, restart + DOUBT_LASTS) else None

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


def wait_for_clock(clock: Clock, state: State, longest_s: float) -> None:
    """A board with no clock battery gets the time some seconds after boot, if it did in its last round."""
    deadline = time.monotonic() + longest_s * state.get(_WAS_SET)
    while not clock.is_set() and time.monotonic() < deadline:
        time.sleep(0.2)


Timeline = NodeTime
