"""The node that one configuration describes: its jobs, each on a thread, or one round of them."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from leafwatch.agronomy.block import MEMORY
from leafwatch.agronomy.season import Season, trace_season
from leafwatch.agronomy.site import Site
from leafwatch.base.clock import Clock, SystemClock, SystemTimer
from leafwatch.base.errors import DeviceError, LeafwatchError, ModelError
from leafwatch.base.job import Job
from leafwatch.config.root import Config
from leafwatch.node.hourly import HourJob
from leafwatch.node.inference import Inference
from leafwatch.node.notices import NoticeJob
from leafwatch.node.predictions import PredictionJob
from leafwatch.node.services import Services
from leafwatch.node.timeline import wait_for_clock
from leafwatch.node.wiring import make_jobs
from leafwatch.node.worker import Worker, safely
from leafwatch.store.entries import read_diary
from leafwatch.store.folder import sole_use_of
from leafwatch.store.hours import stored_hours
from leafwatch.store.store import Store

if TYPE_CHECKING:
    from leafwatch.node.daemon import Daemon

STOP_WITHIN_S = RECOMPUTE_WITHIN_S = 5
TRY_PARTS_WITHIN_S = 10
PHOTO_WITHIN_S = 20
FINISH_HOUR_WITHIN_S = 60

log = logging.getLogger(__name__)


class Node(Services):
    """A context manager. Within it, call `start`; or, if it is `on_timer`, `run_once`.

    It takes over the store, the time and the open hour of a `previous` node, which must have been stopped.
    """

    reload_settings: Callable[[], None] | None = None  # in a daemon; see `Daemon.reload`
    daemon: "Daemon | None" = None

    def __init__(
        self,
        config: Config,
        clock: Clock | None = None,
        on_timer: bool = False,
        previous: "Node | None" = None,
    ) -> None:
        self._workers: list[Worker] = []
        self._between_rounds: threading.Lock | None = None
        with ExitStack() as folder, ExitStack() as parts:
            if previous:
                store, clock = previous.store, previous.clock
            else:
                folder.enter_context(sole_use_of(config.node.data_dir))
                store = folder.enter_context(closing(Store(config.node.data_dir, "node")))
                clock = clock or SystemClock()
            if on_timer:
                wait_for_clock(clock, store, config.node.network_wait_s)
            super().__init__(config, store, clock, on_timer, previous)
            parts.enter_context(self.inference.child)
            if not previous:
                refuse_if_useless(config, self.inference)
            self.jobs = make_jobs(self)
            for job in self.jobs:
                parts.callback(job.close)
            self._parts = parts.pop_all()
            self._folder: ExitStack = (previous._folder if previous else folder).pop_all()
        for note in config.notes:
            log.info("%s", note)

    def __enter__(self) -> "Node":
        return self

    def __exit__(self, *error: object) -> None:
        with self._folder:
            self.stop(STOP_WITHIN_S)

    def start(self) -> None:
        self._workers = [
            Worker(job, SystemTimer() if job.keeps_real_time else self.clock.timer(), self.faults)
            for job in self.jobs
        ]
        for worker in self._workers:
            worker.start()
        log.info("Node %s is running; its data are in %s", self.config.node.id, self.config.node.data_dir)

    def stop(self, within_s: float) -> None:
        """Ends the jobs, and leaves the store open."""
        with self._parts:
            self.faults.is_stopping = True
            workers, self._workers = self._workers, []
            for worker in workers:
                worker.stop()
            self.inference.child.close()
            started = time.monotonic()
            for worker in workers:
                # Beside their successors, these two could close one hour or tell one notice twice.
                is_vital = isinstance(worker.job, HourJob | NoticeJob)
                worker.await_end(
                    started + (FINISH_HOUR_WITHIN_S if is_vital else within_s) - time.monotonic()
                )
            self.journal.save()  # a dead link can hold up the goodbye to the broker until we are killed

    @contextmanager
    def pausing(self, parts: Collection[str]) -> Iterator[None]:
        """The jobs of these parts close their ports meanwhile, and open them again at their next step."""
        with ExitStack() as turns:
            for worker in (each for each in self._workers if set(each.job.faults) & set(parts)):
                turns.enter_context(worker.turn)
                worker.job.close()
            yield

    def stalled_jobs(self) -> list[str]:
        return [worker.name for worker in self._workers if not worker.makes_progress()]

    def send_test_alert(self) -> None:
        """Each part is tried first, so that the alert can tell its faults."""
        self._step_now(lambda job: job not in self.journal.sinks, TRY_PARTS_WITHIN_S)
        self.journal.send_test_alert()

    def run_once(self, stop: threading.Event, with_test_alert: bool = False) -> None:
        """One round of every job. The sinks come last, side by side, so that a slow one holds up no other."""

        def run(job: Job) -> None:
            safely(job, partial(job.run_once, stop.is_set), self.faults)
            self.store.commit()  # the next job may outlast the battery

        for job in self.jobs:
            if job not in self.journal.sinks:
                run(job)
        if with_test_alert:
            self.send_test_alert()
        with ThreadPoolExecutor(len(self.jobs)) as threads:
            threads.map(run, self.journal.sinks)
        self.timeline.remember()
        self._between_rounds = threading.Lock()
        if not self.store.commit():
            raise LeafwatchError(self.store.write_error)

    def recompute(self) -> None:
        """Returns when the risks have taken up a new entry in the log, or after some seconds."""
        self._step_now(lambda job: isinstance(job, HourJob | PredictionJob), RECOMPUTE_WITHIN_S)

    def current_seasons(self) -> Mapping[str | None, Season]:
        """Waits until the blocks have been worked out, with whatever a command has just logged."""
        self._step_now(lambda job: isinstance(job, HourJob), FINISH_HOUR_WITHIN_S)
        return self.seasons

    def season_of(self, site: Site) -> Season:
        """The page is up before the jobs are, so a block that they have yet to work out is traced here."""
        if season := self.current_seasons().get(site.block):
            return season
        site = replace(site, date_known=self.timeline.knows_date)
        hours = stored_hours(self.store, site.block, MEMORY.days)
        return trace_season(site, read_diary(self.store, site), hours, ())

    def take_photo(self, camera: str) -> None:
        """The camera's own round comes early, so the photo is judged and kept like any other."""
        self._step_now(lambda job: job.name == f"camera/{camera}", PHOTO_WITHIN_S)

    def _step_now(self, is_wanted: Callable[[Job], bool], within_s: float) -> None:
        deadline = time.monotonic() + within_s
        if self._between_rounds:  # a node on a timer serves its page with no workers
            with self._between_rounds:
                for job in filter(is_wanted, self.jobs):
                    safely(job, partial(job.run_once, lambda: time.monotonic() > deadline), self.faults)
                self.store.commit()
        steps = [each.step_now() for each in self._workers if is_wanted(each.job)]
        for step in steps:
            step.wait(deadline - time.monotonic())


def refuse_if_useless(config: Config, inference: Inference) -> None:
    """A bad model is a fault of its camera alone, unless the node has nothing else to do."""
    if config.sensors or config.predicted:
        return
    errors = []
    for camera in config.cameras:
        try:
            inference.load(camera)
        except ModelError as error:
            errors.append(error)
        except DeviceError:
            pass  # the camera's worker reports it, and tries again
    if errors and len(errors) == len(config.cameras):
        raise errors[0]
