"""The node's only source of time, so that tests and the demo can run it faster."""

import ctypes
import sys
import threading
import time
from functools import cache
from pathlib import Path
from typing import Protocol

_TIME_ERROR = 5  # adjtimex's answer while nothing keeps the clock in step
# Unlike CLOCK_MONOTONIC, Linux's CLOCK_BOOTTIME runs on while the board is suspended.
_STEADY = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


class Timer(Protocol):
    """What one worker sleeps on."""

    def sleep(self, seconds: float) -> None: ...

    def wake(self) -> None: ...

    def close(self) -> None:
        """Its worker has ended."""


class Clock(Protocol):
    def wall_s(self) -> float:
        """Unix time as the system believes it. It can jump either way."""

    def steady_s(self) -> float:
        """Seconds since some start. It never jumps."""

    def is_set(self) -> bool:
        """Whether the wall time came from the network or a battery-backed clock."""

    def timer(self) -> Timer: ...


class SystemTimer:
    def __init__(self) -> None:
        self._woken = threading.Event()

    def sleep(self, seconds: float) -> None:
        if self._woken.wait(seconds):
            self._woken.clear()

    def wake(self) -> None:
        self._woken.set()

    def close(self) -> None:
        pass


class SystemClock:
    def __init__(self) -> None:
        self._was_set = False

    def wall_s(self) -> float:
        return time.time()

    def steady_s(self) -> float:
        return time.clock_gettime(_STEADY)

    def is_set(self) -> bool:
        # Once set it stays good enough, though the kernel gives up on it after hours without a network.
        self._was_set = self._was_set or _has_clock_battery() or _is_synchronised()
        return self._was_set

    def timer(self) -> Timer:
        return SystemTimer()


def _is_synchronised() -> bool:
    if sys.platform != "linux":
        return True
    read_only_request = ctypes.create_string_buffer(512)
    return ctypes.CDLL(None).adjtimex(read_only_request) not in (-1, _TIME_ERROR)


@cache
def _has_clock_battery() -> bool:
    """A Pi 5 has a hardware clock even with no battery; it then starts in 1970, and the system moves on."""
    try:
        hardware_s = int(Path("/sys/class/rtc/rtc0/since_epoch").read_text())
    except (OSError, ValueError):
        return False
    return hardware_s > 1_700_000_000 and abs(hardware_s - time.time()) < 600
