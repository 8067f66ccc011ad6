"""A clock that jumps to the next thing due as soon as every worker sleeps."""

import math
import threading
import time
from datetime import datetime, timezone


class FastClock:
    """Stands still until `run_until` moves it. `speed` caps its pace, in simulated seconds per second."""

    def __init__(self, start: datetime, speed: float = math.inf, is_set: bool = True) -> None:
        self.changed = threading.Condition()
        self._start_s = start.timestamp()
        self._speed = speed
        self._is_set = is_set
        self._steady_s = 0.0
        self.timers: list[FastTimer] = []

    def wall_s(self) -> float:
        return self._start_s + self._steady_s

    def steady_s(self) -> float:
        return self._steady_s

    def is_set(self) -> bool:
        return self._is_set

    def timer(self) -> "FastTimer":
        self.timers.append(FastTimer(self))
        return self.timers[-1]

    def now(self) -> datetime:
        return datetime.fromtimestamp(self.wall_s(), timezone.utc)

    def set_to(self, wall: datetime) -> None:
        """As NTP does: the wall time jumps, and no time passes."""
        self._start_s, self._is_set = wall.timestamp() - self._steady_s, True

    def run_until(self, wall: datetime) -> None:
        """Returns when all that is due by then, or just then, has been done."""
        end_s = wall.timestamp() - self._start_s
        while True:
            with self.changed:
                self.changed.wait_for(lambda: all(timer.due_s is not None for timer in self.timers))
                due = [(timer.due_s, timer) for timer in self.timers if timer.due_s is not None]
                next_s, timer = min(due, key=lambda pair: pair[0], default=(math.inf, None))
            passing_s = max(0, min(next_s, end_s) - self._steady_s)
            if passing_s and self._speed < math.inf:
                time.sleep(passing_s / self._speed)
            self._steady_s += passing_s
            if timer is None or next_s > end_s:
                return
            timer.wake()


class FastTimer:
    def __init__(self, clock: FastClock) -> None:
        self.due_s: float | None = None  # None while its worker is at work
        self._clock = clock
        self._woken = threading.Event()

    def sleep(self, seconds: float) -> None:
        with self._clock.changed:
            if not self._woken.is_set():
                self.due_s = self._clock.steady_s() + seconds
                self._clock.changed.notify()
        self._woken.wait()
        self._woken.clear()

    def wake(self) -> None:
        with self._clock.changed:
            self.due_s = None
            self._woken.set()

    def close(self) -> None:
        with self._clock.changed:
            self._clock.timers.remove(self)
            self._clock.changed.notify()
