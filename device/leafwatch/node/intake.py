"""Takes what the sources get to the open hour, the blocks and the status."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime, timedelta

from leafwatch.agronomy.place import is_frost_season
from leafwatch.base.reason import Reason
from leafwatch.base.state import State
from leafwatch.node.live_block import LiveBlock
from leafwatch.node.open_hour import OpenHour
from leafwatch.node.services import Services
from leafwatch.records.fault import Report
from leafwatch.records.forecast import Forecast
from leafwatch.records.status import Reading


class NodeIntake:
    """The node's `Intake`."""

    def __init__(self, node: Services, open_hour: OpenHour, blocks: Sequence[LiveBlock]) -> None:
        self.clock = node.clock
        self.state: State = node.store
        self.report: Report = self._report
        self._node = node
        self._open_hour = open_hour
        self._blocks = blocks
        self._sites = {
            sensor.name: [each.site for each in node.config.all_blocks if sensor in each.sensors]
            for sensor in node.config.sensors
        }
        self._unheard = {f"sensor/{name}": name for name in node.status.current.readings}

    def now(self) -> datetime:
        return self._node.timeline.now()

    def is_time_trusted(self) -> bool:
        return self._node.timeline.is_trusted

    def may_freeze(self, sensor: str) -> bool:
        today = self.now().date()
        return all(is_frost_season(site, today) for site in self._sites[sensor])

    def compare_clock(self, true_time: datetime) -> None:
        self._node.timeline.compare(true_time)

    def together(self) -> AbstractContextManager[object]:
        return self._node.store.lock

    def add_reading(self, sensor: str, values: Mapping[str, float], valid_for: timedelta) -> None:
        status, now = self._node.status, self.now()
        with self.together():
            self._unheard.pop(f"sensor/{sensor}", None)
            reading = Reading(now, self.is_time_trusted(), values, now + valid_for)
            last = status.current.readings.get(sensor)
            status.update(readings={**status.current.readings, sensor: reading})
            self.hold_reading(sensor, values)
            if not ((last and last.is_fresh(now)) or self._node.on_timer):
                self._node.journal.save()  # for `leafwatch status`

    def hold_reading(self, sensor: str, values: Mapping[str, float]) -> None:
        with self.together():
            sample = self._open_hour.add(sensor, values)
            for block in self._blocks:
                if sensor in block.sensors:
                    block.see(sample)

    def set_forecasts(self, runs: Sequence[Forecast]) -> None:
        self._node.status.update(forecasts=tuple(runs))

    def _report(self, part: str, problem: Reason | None, patience: timedelta | None = timedelta()) -> None:
        status = self._node.status
        with self.together():
            self._node.faults.report(part, problem, patience)
            # A reading from before the restart says nothing for a sensor that has only failed since.
            if problem and (sensor := self._unheard.pop(part, None)):
                status.update(
                    readings={name: each for name, each in status.current.readings.items() if name != sensor}
                )
