"""Puts the node together from its configuration, and runs it."""

import fcntl
import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from leafwatch.base.clock import Clock, SystemClock, SystemTimer
from leafwatch.base.errors import DeviceError, InputError, LeafwatchError, ModelError
from leafwatch.config.root import Config
from leafwatch.node import systemd
from leafwatch.node.announcing import Announcer
from leafwatch.node.forecasting import ForecastJob
from leafwatch.node.hourly import HourJob
from leafwatch.node.inference import Inference
from leafwatch.node.open_hour import OpenHour
from leafwatch.node.polling import BusJob
from leafwatch.node.reporter import Reporter
from leafwatch.node.upkeep import BrokerJob, StorageJob
from leafwatch.node.watching import CameraJob
from leafwatch.node.worker import Job, Worker, step_safely
from leafwatch.sources.serial.bus import group_by_port
from leafwatch.store.store import Store, make_data_dir

STOP_WITHIN_S = 5
DRAIN_WITHIN_S = 300

log = logging.getLogger(__name__)


class Node:
    """A context manager. Within it, call `start` (or `run`), or else `run_once`."""

    def __init__(self, config: Config, clock: Clock | None = None) -> None:
        self.config = config
        self._clock = clock or SystemClock()
        self._workers: list[Worker] = []

    def __enter__(self) -> "Node":
        config = self.config
        with ExitStack() as stack:
            stack.enter_context(_sole_use_of(config.node.data_dir))
            self.store = Store(config.node.data_dir, repair=True)
            stack.callback(self.store.close)
            self.reporter = Reporter(config, self.store, self._clock)
            if self.reporter.publisher:
                stack.callback(self.reporter.publisher.close)
            self.inference = Inference(config)
            stack.enter_context(self.inference.child)
            self._refuse_if_useless()
            self._jobs = self._make_jobs(stack)
            stack.callback(self._stop_workers)
            self._exit = stack.pop_all()
        for note in config.notes:
            log.info("%s", note)
        return self

    def __exit__(self, *error: object) -> None:
        self._exit.close()

    def start(self) -> None:
        self._announce(on_timer=False)
        self._workers = [Worker(job, self._clock.timer(), self.reporter) for job in self._jobs]
        if publisher := self.reporter.publisher:
            self._workers.append(Worker(BrokerJob(publisher), SystemTimer(), self.reporter))
        for worker in self._workers:
            worker.start()
        log.info("Node %s is running; its data are in %s", self.config.node.id, self.config.node.data_dir)

    def run(self, stop: threading.Event) -> None:
        """Until `stop`. The watchdog is fed only while every worker makes progress."""
        self.start()
        systemd.notify("READY=1")
        while not stop.wait(systemd.watchdog_interval_s()):
            if stalled := [worker.name for worker in self._workers if not worker.makes_progress()]:
                log.error("No progress in %s", ", ".join(stalled))
            else:
                systemd.notify("WATCHDOG=1")
        systemd.notify("STOPPING=1")

    def run_once(self, stop: threading.Event) -> None:
        """One round of every job, then as much of the outbox as the broker takes."""
        self._announce(on_timer=True)
        for job in self._jobs:
            while not stop.is_set() and step_safely(job, self.reporter) == 0 and isinstance(job, CameraJob):
                pass
            self.store.commit()  # the next job may outlast the battery
        if self.reporter.publisher:
            self.reporter.publisher.drain(DRAIN_WITHIN_S, stop)
        if not self.store.commit():
            raise LeafwatchError(f"{self.store.write_error}. This round is not stored; check the card.")

    def recompute(self) -> None:
        """Has the risks take up a new spray or scouting record at once."""
        for worker in self._workers:
            if isinstance(worker.job, HourJob | ForecastJob):
                worker.timer.wake()

    def _announce(self, on_timer: bool) -> None:
        if self.reporter.publisher and self.config.mqtt:
            Announcer(self.reporter, self.reporter.publisher, self.config.mqtt, on_timer)

    def _make_jobs(self, stack: ExitStack) -> list[Job]:
        config, reporter, inference = self.config, self.reporter, self.inference
        jobs: list[Job] = []
        if config.sensors or config.watched:
            open_hour = OpenHour(reporter)
            for sensors in group_by_port(config.sensors):
                jobs.append(bus := BusJob(sensors, open_hour, reporter, self._clock))
                stack.callback(bus.close)
            jobs.append(HourJob(open_hour, inference, reporter))
        jobs += [CameraJob(camera, inference, reporter, self._clock) for camera in config.cameras]
        jobs += [ForecastJob(each, inference, reporter) for each in config.predicted]
        return [*jobs, StorageJob(reporter)]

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
        self.reporter.is_stopping = True
        for worker in self._workers:
            worker.stop()
        if self.reporter.publisher:
            self.reporter.publisher.wake()
        self.inference.child.close()
        deadline = time.monotonic() + STOP_WITHIN_S
        for worker in self._workers:
            worker.join(max(0, deadline - time.monotonic()))
        self.store.commit()  # a dead link can hold up the goodbye to the broker until we are killed


@contextmanager
def _sole_use_of(data_dir: Path) -> Iterator[None]:
    make_data_dir(data_dir)
    folder = os.open(data_dir, os.O_RDONLY)
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{data_dir}: another node is running on this folder; stop it first") from None
        yield
    finally:
        os.close(folder)
