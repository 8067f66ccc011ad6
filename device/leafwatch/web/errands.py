"""The page's one way to the child process. An alert never waits behind more than one of its calls."""

import threading
from collections.abc import Callable
from concurrent import futures
from typing import TypeVar

from leafwatch.errors import DeviceError

MOST_WAITING = 6  # the connections that a browser opens for a page of photos
FORM_WAIT_S = 60

Result = TypeVar("Result")


class BusyError(DeviceError):
    def __init__(self) -> None:
        super().__init__("the node is busy with its cameras; try again in a minute")


class Errands:
    def __init__(self) -> None:
        self._runner = futures.ThreadPoolExecutor(1, "web-errands")
        self._waiting = threading.BoundedSemaphore(MOST_WAITING)

    def start(self, errand: Callable[[], Result]) -> "futures.Future[Result]":
        return self._runner.submit(errand)

    def result(self, errand: "futures.Future[Result]", wait_s: float) -> Result:
        if not errand.done() and self._waiting.acquire(blocking=False):
            futures.wait([errand], wait_s)
            self._waiting.release()
        if not errand.done() or errand.cancelled():
            raise BusyError
        return errand.result()

    def run(self, errand: Callable[[], Result], wait_s: float = FORM_WAIT_S) -> Result:
        started = self.start(errand)
        try:
            return self.result(started, wait_s)
        finally:
            started.cancel()

    def close(self) -> None:
        self._runner.shutdown(wait=False, cancel_futures=True)
