"""A thread that repeats one job, and outlives that job's failures."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import TypeVar

from leafwatch.base.clock import Timer
from leafwatch.base.job import Job
from leafwatch.base.reason import Reason
from leafwatch.node.faults import FaultList
from leafwatch.records.fault import part_name

RETRY_S = 60

Result = TypeVar("Result")

log = logging.getLogger(__name__)


class Worker(threading.Thread):
    def __init__(self, job: Job, timer: Timer, faults: FaultList) -> None:
        super().__init__(name=job.name, daemon=True)
        self.job = job
        self.turn = threading.Lock()  # whoever holds it keeps the job from its next step
        self._timer = job.timer = timer
        self._faults = faults
        self._stopping = self._is_left_behind = False
        self._busy_since: float | None = None
        self._awaiting_step: SimpleQueue[threading.Event] = SimpleQueue()

    def run(self) -> None:
        while not self._stopping:
            with self.turn:
                self._busy_since = time.monotonic()
                awaiting = self._take_awaiting()
                wait_s = None if self._stopping else safely(self.job, self.job.step, self._faults)
            for done in awaiting:
                done.set()
            self._busy_since = None
            if not self._stopping:
                self._timer.sleep(RETRY_S if wait_s is None else wait_s)
        for done in self._take_awaiting():
            done.set()
        self._timer.close()
        if self._is_left_behind:
            self.job.close()  # its last step may have opened a port or a connection

    def step_now(self) -> threading.Event:
        """The event is set when a step that began after this call has ended, or none will come."""
        self._awaiting_step.put(done := threading.Event())
        if self._stopping:
            done.set()
        self.job.wake()
        return done

    def stop(self) -> None:
        self._stopping = True
        self.job.wake()
        self._timer.wake()

    def await_end(self, within_s: float) -> None:
        self.join(max(0, within_s))
        self._is_left_behind = True

    def makes_progress(self) -> bool:
        since = self._busy_since
        return self.is_alive() and (since is None or time.monotonic() - since < self.job.longest_step_s)

    def _take_awaiting(self) -> list[threading.Event]:
        return [self._awaiting_step.get() for _ in range(self._awaiting_step.qsize())]


def safely(job: Job, work: Callable[[], Result], faults: FaultList) -> Result | None:
    """An exception becomes a fault of the job."""
    part = f"{job.name}/software"
    try:
        result = work()
        faults.report(part, None)
    except Exception as error:
        log.exception("%s failed", job.name)
        # The error's own text could hold a password, and this message leaves the node.
        problem = Reason("software-failed", part=part_name(part), error=type(error).__name__)
        # At once: a job whose every other step fails never fails for long, and may yet miss a disease.
        with suppress(Exception):  # a garbled store can fail the report too, which must not end the worker
            faults.report(part, problem)
        return None
    return result
