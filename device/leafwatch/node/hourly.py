"""Closes each hour, and moves every block on by it."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from leafwatch.agronomy.catalog import broken_models
from leafwatch.base.job import Check, Job, attempt
from leafwatch.node.live_block import LiveBlock
from leafwatch.node.logbook import questions
from leafwatch.node.open_hour import OpenHour
from leafwatch.node.services import Services
from leafwatch.node.timeline import CLOCK_PATIENCE
from leafwatch.node.weather_import import last_import
from leafwatch.records.fault import fault_key
from leafwatch.records.status import Status
from leafwatch.store.blocks import names_of
from leafwatch.store.status import store_status

LOOK_FOR_ENTRIES_S = 60
LOOK_FOR_CLOCK_S = 5
RECOMPUTE_EVERY_DAYS = 30  # so that a node that never restarts forgets its oldest infections too


class HourJob(Job):
    name = "hours"
    longest_step_s = 900.0

    def __init__(self, node: Services, open_hour: OpenHour, blocks: Sequence[LiveBlock]) -> None:
        self.faults = ["clock", "model", "product-name", *(key for block in blocks for key in block.faults)]
        self._node = node
        self._open_hour = open_hour
        self._blocks = blocks
        self._basis: object = None
        self._shown_by_clock: object = None
        self._repairs = len(node.store.file.set_aside)
        self._forecasts = node.status.current.forecasts
        self._readings = node.status.current.readings
        node.status.listen(self._wake_on_news)

    def step(self) -> float:
        node, store, open_hour = self._node, self._node.store, self._open_hour
        # After a failure part-way, the models' state is not to be trusted either.
        old_basis, self._basis = self._basis, None
        if self._repairs != len(store.file.set_aside):
            self._repairs, old_basis = len(store.file.set_aside), None
            open_hour.follows_previous = False  # the last hours may be among the lost
        clock, is_awaited = self._clock_state(), node.timeline.is_awaited
        basis = (
            store.records("imported", last=1),
            [names_of(store, block.name) for block in self._blocks],
            (node.timeline.is_trusted, node.timeline.knows_date, is_awaited),
            open_hour.start.toordinal() // RECOMPUTE_EVERY_DAYS,
        )
        if is_changed := open_hour.follow_clock() or basis != old_basis:
            self._recompute(self._blocks)
        else:
            is_changed = bool([block for block in self._blocks if block.take_new_entries(open_hour)])
        has_closed, first_closed = False, open_hour.start
        while not is_awaited and open_hour.remaining_s() <= 0:
            self._close_hour()
            has_closed = True
        if has_closed and not open_hour.follows_previous:
            # Only now do the hours before a jump get their dates, and imported ones within it their place.
            may_be_filled = (last_import(store) or first_closed) > first_closed
            self._recompute([block for block in self._blocks if may_be_filled or block.has_moved_hours])
        self._report_clock()
        self._report_questions()
        node.faults.report("model", broken_models(), steady_for=timedelta())
        old_forecasts, self._forecasts = self._forecasts, node.status.current.forecasts
        for block in self._blocks:
            if is_changed or has_closed or self._forecasts is not old_forecasts or block.has_new_present():
                block.assess(open_hour.start, self._forecasts)
                is_changed = True
        with store.lock:  # so that a notice never has the new advice of one block and the old of the next
            self._shown_by_clock = clock, open_hour.start
            for block in self._blocks:
                block.show()
            if is_changed or has_closed:
                store_status(store, node.status.current)
                store.commit()
        for block in self._blocks if has_closed else ():
            block.report_missing_weather()
        self._basis = basis
        return LOOK_FOR_CLOCK_S if is_awaited else min(LOOK_FOR_ENTRIES_S, max(0, open_hour.remaining_s()))

    def is_up_to_date(self) -> bool:
        """Whether the status has every block's last hour, by the clock as it now stands."""
        shown = self._clock_state(), self._open_hour.start
        return shown == self._shown_by_clock and self._open_hour.remaining_s() > 0

    def check(self) -> Iterator[Check]:
        if problem := broken_models():
            yield Check("model", "fault", problem)
        yield from (attempt(fault_key("diseases", block.name), block.check) for block in self._blocks)

    def _clock_state(self) -> object:
        timeline = self._node.timeline
        return timeline.now_and_steps()[1], timeline.is_trusted, timeline.is_awaited

    def _wake_on_news(self, status: Status) -> None:
        has_new_readings, self._readings = status.readings is not self._readings, status.readings
        if status.forecasts is not self._forecasts or (
            has_new_readings and any(block.has_new_present() for block in self._blocks)
        ):
            self.wake()

    def _recompute(self, blocks: Sequence[LiveBlock]) -> None:
        for block in blocks:
            block.recompute(self._open_hour)

    def _close_hour(self) -> None:
        closed = [block.close_hour(self._open_hour) for block in self._blocks]
        with self._node.store.lock:
            self._open_hour.open_next()
            self._node.journal.save(
                [record for record, _ in closed], [each for _, alerts in closed for each in alerts]
            )

    def _report_questions(self) -> None:
        report, asked = self._node.faults.report, questions(self._node.config, self._node.store)
        of_blocks = {each.name or None: asked[each] for each in asked if each.what == "block"}
        for block in self._blocks:
            report("new-name", of_blocks.get(block.name), block=block.name, steady_for=timedelta())
        of_product = next((asked[each] for each in asked if each.what == "product"), None)
        report("product-name", of_product, steady_for=timedelta())

    def _report_clock(self) -> None:
        node = self._node
        problem = node.timeline.problem() if node.config.watched else None
        can_wait = node.timeline.is_awaited or not (node.on_timer or node.timeline.is_trusted)
        node.faults.report("clock", problem, CLOCK_PATIENCE if can_wait else timedelta())
