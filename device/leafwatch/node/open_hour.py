"""The samples of the hour in progress. They are stored too, so a restart does not break a wet period."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo

from pydantic import TypeAdapter

from leafwatch.base.state import StateKey
from leafwatch.node.timeline import NodeTime
from leafwatch.records.hour import HOUR, Sample, hour_start
from leafwatch.store.history import pack_sample, stored_samples
from leafwatch.store.store import Store

_TIME = TypeAdapter[datetime | None](datetime | None)
_START = StateKey("open_hour", _TIME, lambda: None)
_MOVED_AT = StateKey("clock_moved_at", _TIME, lambda: None)
_MOVED_ALONG = StateKey[bool]("moved_along", TypeAdapter(bool), bool)


class OpenHour:
    """Any thread may `add`; the rest belongs to the one that closes hours.

    When the clock is set, the open hour moves along with it by whole hours: no time has really passed.
    Samples from before the start stay behind when it is set forward, since the board was off meanwhile.
    """

    def __init__(self, store: Store, timeline: NodeTime, zone: tzinfo) -> None:
        self._store = store
        self._timeline = timeline
        self._zone = zone
        # How much of the clock's jumps `start` has been moved by.
        self._followed = self._whole_hours(timeline.now_and_steps()[1])
        self._samples = stored_samples(store)
        self._from_before_start = len(self._samples)
        current, stored = hour_start(timeline.now(), zone), store.get(_START)
        self.start = hour_start(stored, zone) if stored else current
        # Only the hours of one run follow the clock, but those that have followed it stay where they went.
        self.follows_previous = store.get(_MOVED_ALONG) and self.moved_at == self.start
        if current < self.start:
            self._move(current - self.start)
        store.put(_START, self.start)

    def fits(self, zone: tzinfo) -> bool:
        """Whether hours begin in that zone when they do here."""
        return hour_start(self.start, zone) == self.start

    @property
    def moved_at(self) -> datetime | None:
        """The start of the hour in which the clock was last set."""
        return self._store.get(_MOVED_AT)

    def add(self, sensor: str, values: Mapping[str, float]) -> Sample:
        with self._store.lock:
            sample = Sample(max(self.start, self._now()), sensor, values)
            self._samples.append(sample)
            self._store.add_sample(pack_sample(sample))
            return sample

    def follow_clock(self) -> bool:
        """True if the clock has been set by an hour or more."""
        with self._store.lock:
            shift = self._whole_hours(self._timeline.now_and_steps()[1]) - self._followed
            if shift:
                self._followed += shift
                self._move(shift)
            return bool(shift)

    def remaining_s(self) -> float:
        return (self.start + HOUR - self._now()).total_seconds()

    def samples(self) -> list[Sample]:
        with self._store.lock:
            return [sample for sample in self._samples if self.start <= sample.time < self.start + HOUR]

    def open_next(self) -> None:
        """Belongs in the transaction that stores the gathered hour. Hours slept through are skipped."""
        with self._store.lock:
            end = self.start + HOUR
            self._samples = [sample for sample in self._samples if sample.time >= end]
            first = min([self._now(), *(sample.time for sample in self._samples)])
            self.start = max(end, hour_start(first, self._zone))
            self.follows_previous, self._from_before_start = self.start == end, 0
            self._rewrite()

    def _now(self) -> datetime:
        now, steps = self._timeline.now_and_steps()
        return now - (self._whole_hours(steps) - self._followed)

    def _move(self, shift: timedelta) -> None:
        staying = self._from_before_start if shift > timedelta() else 0
        if not staying:
            self.start += shift
            self._store.put(_MOVED_AT, self.start)
            self._store.put(_MOVED_ALONG, self.follows_previous)
        self._samples[staying:] = [replace(each, time=each.time + shift) for each in self._samples[staying:]]
        self._rewrite()

    def _rewrite(self) -> None:
        self._store.drop_samples()
        for sample in self._samples:
            self._store.add_sample(pack_sample(sample))
        self._store.put(_START, self.start)

    @staticmethod
    def _whole_hours(steps: timedelta) -> timedelta:
        return round(steps / HOUR) * HOUR
