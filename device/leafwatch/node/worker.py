"""A thread that repeats one job, and outlives that job's failures."""

import logging
import threading
import time
from contextlib import suppress
from typing import Protocol

from leafwatch.base.clock import Timer
from leafwatch.node.reporter import Reporter

RETRY_S = 60

log = logging.getLogger(__name__)


class Job(Protocol):
    name: str
    longest_step_s: float

    def step(self) -> float:
        """Does what is due, and returns the seconds until more is."""


class Worker(threading.Thread):
    def __init__(self, job: Job, timer: Timer, reporter: Reporter) -> None:
        super().__init__(name=job.name, daemon=True)
        self.job = job
        self.timer = timer
        self._reporter = reporter
        self._stopping = False
        self._busy_since: float | None = None

    def run(self) -> None:
        while not self._stopping:
            self._busy_since = time.monotonic()
            wait_s = step_safely(self.job, self._reporter)
            self._busy_since = None
            if not self._stopping:
                self.timer.sleep(wait_s)

    def stop(self) -> None:
        self._stopping = True
        self.timer.wake()

    def makes_progress(self) -> bool:
        since = self._busy_since
        return self.is_alive() and (since is None or time.monotonic() - since < self.job.longest_step_s)


def step_safely(job: Job, reporter: Reporter) -> float:
    part = f"{job.name}/software"
    try:
        wait_s = job.step()
        reporter.worked(part)
    except Exception as error:
        log.exception("%s failed", job.name)
        # The error's own text could hold a password, and this message leaves the node.
        message = f"{job.name} has failed with {type(error).__name__}; the node's log has the details."
        # At once: a job whose every other step fails never fails for long, and may yet be blind.
        with suppress(Exception):  # a garbled store can fail the report too, which must not end the worker
            reporter.failed(part, message)
        return RETRY_S
    return wait_s
