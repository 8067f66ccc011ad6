"""The page's one way to the child process. An alert never waits behind more than one of its calls."""

import threading
from collections.abc import Callable
from concurrent import futures
from typing import Any, TypeVar

from leafwatch.base.errors import DeviceError, translatable

MOST_WAITING = 6  # the connections that a browser opens for a page of photos
FORM_WAIT_S = 60

Result = TypeVar("Result")


class BusyError(DeviceError):
    def __init__(self) -> None:
        super().__init__(translatable("the node is busy with its cameras; try again in a minute"))


class ModelCalls:
    def __init__(self) -> None:
        self._runner = futures.ThreadPoolExecutor(1, "web-model_calls")
        self._waiting = threading.BoundedSemaphore(MOST_WAITING)
        self._closed: futures.Future[Any] = futures.Future()  # lets go of those who wait

    def start(self, call: Callable[[], Result]) -> "futures.Future[Result]":
        return self._runner.submit(call)

    def result(self, call: "futures.Future[Result]", wait_s: float) -> Result:
        if not call.done() and self._waiting.acquire(blocking=False):
            futures.wait([call, self._closed], wait_s, futures.FIRST_COMPLETED)
            self._waiting.release()
        if not call.done() or call.cancelled():
            raise BusyError
        return call.result()

    def run(self, call: Callable[[], Result], wait_s: float = FORM_WAIT_S) -> Result:
        started = self.start(call)
        try:
            return self.result(started, wait_s)
        finally:
            started.cancel()

    def close(self) -> None:
        self._closed.set_result(None)
        self._runner.shutdown(wait=False, cancel_futures=True)
