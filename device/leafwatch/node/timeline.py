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
# How long the node has run since its clock was last known to be set. None if it never was.
_UNSET_FOR = StateKey[timedelta | None]("clock-unset-for", TypeAdapter(timedelta | None), lambda: None)
_Jump = tuple[datetime, datetime] | None
_WENT_BACK = StateKey[_Jump]("clock-went-back", TypeAdapter(_Jump), lambda: None)  # from, to

log = logging.getLogger(__name__)


class NodeTime:
    def __init__(self, clock: Clock, state: State, on_timer: bool = False) -> None:
        self._unset_before = state.get(_UNSET_FOR)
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
        """Whether the clock, which was set until lately, is about to be set. What rests on it must wait."""
        return not self.is_trusted and self._is_unset_for_less_than(CLOCK_PATIENCE)

    @property
    def knows_date(self) -> bool:
        """After a reboot the date of the last record serves, while no risk is called low anyway."""
        return self.is_trusted or self._is_unset_for_less_than(DOUBT_LASTS)

    def has_outlived(self, notice: Notice) -> bool:
        """A notice from before the clock was set may be of the wrong season."""
        return self.now() >= notice.valid_until or (self.is_trusted and not notice.time_trusted)

    def remember(self) -> None:
        """Notes what the next start needs."""
        self._state.put(_LAST_STAMP, self.now())
        if self._clock.is_set() if self._on_timer else self.is_trusted:
            self._state.put(_UNSET_FOR, timedelta())
        elif self._unset_before is not None:
            # A timer's rounds are short, and nothing tells the time between them.
            this_run = CLOCK_PATIENCE if self._on_timer else self._uptime()
            self._state.put(_UNSET_FOR, self._unset_before + this_run)

    def compare(self, true_time: datetime) -> None:
        self._is_confirmed = abs(true_time - self.now()) < timedelta(minutes=5)

    def now(self) -> datetime:
        return self.now_and_steps()[0].replace(microsecond=0)

    def has_lost_time(self, on_timer: bool) -> bool:
        """Whether the node was lately off for a time that it cannot tell."""
        if self.is_trusted:
            return self._gone_back_from() is not None
        return on_timer or (self.last_stamp is not None and self._uptime() < DOUBT_LASTS)

    def problem(self) -> Reason | None:
        if not self.is_trusted:
            return Reason("clock-not-set")
        last = self._gone_back_from()
        return Reason("clock-went-back", last=last) if last else None

    def _uptime(self) -> timedelta:
        return timedelta(seconds=self._clock.steady_s() - self._started_s)

    def _is_unset_for_less_than(self, limit: timedelta) -> bool:
        return self._unset_before is not None and self._unset_before + self._uptime() < limit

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
    deadline = time.monotonic() + longest_s * (state.get(_UNSET_FOR) == timedelta())
    while not clock.is_set() and time.monotonic() < deadline:
        time.sleep(0.2)
