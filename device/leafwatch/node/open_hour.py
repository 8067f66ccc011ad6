"""The samples of the hour in progress. They are stored too, so a restart does not break a wet period."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from leafwatch.agronomy.condensation import CondensationWatch
from leafwatch.agronomy.settings import CONDENSATION
from leafwatch.agronomy.site import Site
from leafwatch.node.reporter import Reporter
from leafwatch.records.hour import HOUR, Hour, Sample, gather_hour, hour_start
from leafwatch.store.history import pack_sample, stored_alerts, stored_samples


class OpenHour:
    """Any thread may `add`; the rest belongs to the one that closes hours.

    When the clock is set, the open hour moves along with it by whole hours: no time has really passed.
    Samples from before the start stay behind when it is set forward, since the board was off meanwhile.
    """

    def __init__(self, reporter: Reporter) -> None:
        config = reporter.config
        self._reporter = reporter
        self._store = reporter.store
        self._followed = timedelta()  # how much of the clock's jumps `start` has been moved by
        self._samples = stored_samples(self._store)
        self._from_before_start = len(self._samples)
        site = Site(config.node.id, None, config.zone, config.setting, config.watched)
        self._condensation = CondensationWatch(site, *stored_alerts(self._store, 1, CONDENSATION))
        current = hour_start(reporter.now(), config.zone)
        stored_start = self._store.state("open_hour")
        self.start = datetime.fromisoformat(stored_start) if stored_start else current
        # Only the hours of one run follow the clock, but those that have followed it stay where they went.
        self.follows_previous: bool = self._store.state("moved_along", False) and self.moved_at == self.start
        if current < self.start:
            self._move(current - self.start)
        self._store.add(state={"open_hour": self.start.isoformat()})

    @property
    def moved_at(self) -> datetime | None:
        """The start of the hour in which the clock was last set."""
        stored = self._store.state("clock_moved_at")
        return datetime.fromisoformat(stored) if stored else None

    def add(self, sensor: str, values: Mapping[str, float]) -> None:
        with self._store.lock:
            sample = Sample(max(self.start, self._now()), sensor, values)
            self._samples.append(sample)
            self._store.add_sample(pack_sample(sample))
            if alert := self._condensation.see(sample):
                self._reporter.save(alerts=[alert])

    def follow_clock(self) -> bool:
        """True if the clock has been set by an hour or more."""
        with self._store.lock:
            shift = self._whole_hours(self._reporter.timeline.now_and_steps()[1]) - self._followed
            if shift:
                self._followed += shift
                self._move(shift)
            return bool(shift)

    def remaining_s(self) -> float:
        return (self.start + HOUR - self._now()).total_seconds()

    def gather(self) -> Hour:
        with self._store.lock:
            return gather_hour(self.start, self._samples)

    def open_next(self) -> None:
        """Belongs in the transaction that stores the gathered hour. Hours slept through are skipped."""
        with self._store.lock:
            end = self.start + HOUR
            self._samples = [sample for sample in self._samples if sample.time >= end]
            first = min([self._now(), *(sample.time for sample in self._samples)])
            self.start = max(end, hour_start(first, self._reporter.config.zone))
            self.follows_previous, self._from_before_start = self.start == end, 0
            self._rewrite()

    def _now(self) -> datetime:
        now, steps = self._reporter.timeline.now_and_steps()
        return now - (self._whole_hours(steps) - self._followed)

    def _move(self, shift: timedelta) -> None:
        staying = self._from_before_start if shift > timedelta() else 0
        if not staying:
            self.start += shift
            state = {"clock_moved_at": self.start.isoformat(), "moved_along": self.follows_previous}
            self._store.add(state=state)
        self._samples[staying:] = [replace(each, time=each.time + shift) for each in self._samples[staying:]]
        self._rewrite()

    def _rewrite(self) -> None:
        self._store.drop_samples()
        for sample in self._samples:
            self._store.add_sample(pack_sample(sample))
        self._store.add(state={"open_hour": self.start.isoformat()})

    @staticmethod
    def _whole_hours(steps: timedelta) -> timedelta:
        return round(steps / HOUR) * HOUR
