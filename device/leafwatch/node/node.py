"""The running node: its jobs, each on a thread, or one round of them."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

from leafwatch.base.clock import Clock, SystemClock, SystemTimer
from leafwatch.base.errors import DeviceError, LeafwatchError, ModelError
from leafwatch.base.job import Job
from leafwatch.config.root import Config
from leafwatch.node import systemd
from leafwatch.node.hourly import HourJob
from leafwatch.node.predictions import PredictionJob
from leafwatch.node.services import Services
from leafwatch.node.timeline import wait_for_clock
from leafwatch.node.wiring import make_jobs
from leafwatch.node.worker import Worker, safely
from leafwatch.store.folder import sole_use_of
from leafwatch.store.store import Store

STOP_WITHIN_S = RECOMPUTE_WITHIN_S = 5
TRY_PARTS_WITHIN_S = 10  # before a test alert, which tells their faults

log = logging.getLogger(__name__)


class Node(Services):
    """A context manager. Within it, call `start` or `run`; or, if it is `on_timer`, `run_once`."""

    def __init__(self, config: Config, clock: Clock | None = None, on_timer: bool = False) -> None:
        self._workers: list[Worker] = []
        with ExitStack() as stack:
            stack.enter_context(sole_use_of(config.node.data_dir))
            store = Store(config.node.data_dir, "node")
            stack.callback(store.close)
            clock = clock or SystemClock()
            if on_timer:
                wait_for_clock(clock, store, config.node.network_wait_s)
            super().__init__(config, store, clock, on_timer)
            stack.enter_context(self.inference.child)
            self._refuse_if_useless()
            self.jobs = make_jobs(self)
            for job in self.jobs:
                stack.callback(job.close)
            stack.callback(self._stop_workers)
            self._exit = stack.pop_all()
        for note in config.notes:
            log.info("%s", note)

    def __enter__(self) -> "Node":
        return self

    def __exit__(self, *error: object) -> None:
        self._exit.close()

    def start(self) -> None:
        self._workers = [
            Worker(job, SystemTimer() if job.keeps_real_time else self.clock.timer(), self.faults)
            for job in self.jobs
        ]
        for worker in self._workers:
            worker.start()
        log.info("Node %s is running; its data are in %s", self.config.node.id, self.config.node.data_dir)

    def run(self, stop: threading.Event, with_test_alert: bool = False) -> None:
        """Until `stop`. The watchdog is fed only while every worker makes progress."""
        self.start()
        systemd.notify("READY=1")
        if with_test_alert:
            self._step_now(lambda job: job not in self.journal.sinks, TRY_PARTS_WITHIN_S)
            self.journal.send_test_alert()
        while not stop.wait(systemd.watchdog_interval_s()):
            if stalled := [worker.name for worker in self._workers if not worker.makes_progress()]:
                log.error("No progress in %s", ", ".join(stalled))
            else:
                systemd.notify("WATCHDOG=1")
        systemd.notify("STOPPING=1")

    def run_once(self, stop: threading.Event, with_test_alert: bool = False) -> None:
        """One round of every job. The sinks come last, side by side, so that a slow one holds up no other."""

        def run(job: Job) -> None:
            safely(job, partial(job.run_once, stop.is_set), self.faults)
            self.store.commit()  # the next job may outlast the battery

        for job in self.jobs:
            if job not in self.journal.sinks:
                run(job)
        if with_test_alert:
            self.journal.send_test_alert()
        with ThreadPoolExecutor(len(self.jobs)) as threads:
            threads.map(run, self.journal.sinks)
        self.timeline.remember()
        if not self.store.commit():
            raise LeafwatchError(self.store.write_error)

    def recompute(self) -> None:
        """Returns when the risks have taken up a new entry in the log, or after some seconds."""
        self._step_now(lambda job: isinstance(job, HourJob | PredictionJob), RECOMPUTE_WITHIN_S)

    def _step_now(self, is_wanted: Callable[[Job], bool], within_s: float) -> None:
        steps = [each.step_now() for each in self._workers if is_wanted(each.job)]
        deadline = time.monotonic() + within_s
        for step in steps:
            step.wait(deadline - time.monotonic())

    def _refuse_if_useless(self) -> None:
        """A bad model is a fault of its camera alone, unless the node has nothing else to do."""
        config = self.config
        if config.sensors or config.predicted:
            return
        errors = []
        for camera in config.cameras:
            try:
                self.inference.load(camera)
            except ModelError as error:
                errors.append(error)
            except DeviceError:
                pass  # the camera's worker reports it, and tries again
        if errors and len(errors) == len(config.cameras):
            raise errors[0]

    def _stop_workers(self) -> None:
        self.faults.is_stopping = True
        for worker in self._workers:
            worker.stop()
        self.inference.child.close()
        deadline = time.monotonic() + STOP_WITHIN_S
        for worker in self._workers:
            worker.join(max(0, deadline - time.monotonic()))
        self.journal.save()  # a dead link can hold up the goodbye to the broker until we are killed
