"""One field or compartment: hours go in; wetness, alerts, risks and faults come out.

The live node, a restart, a replay and the charts all step a `Block`, so they cannot disagree.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from leafwatch.agronomy.site import Site
from leafwatch.agronomy.tracker import MEMORY, RiskTracker
from leafwatch.agronomy.wetness import Estimator, WetnessJudge, rule_estimator
from leafwatch.records.alert import Alert, Risk
from leafwatch.records.fault import Fault
from leafwatch.records.hour import HOUR, Hour
from leafwatch.records.spray import Spray

__all__ = ["MEMORY", "Block", "Site", "Step"]


@dataclass(frozen=True, slots=True)
class Step:
    """An hour with its wetness judged, and what it brought."""

    hour: Hour
    alerts: list[Alert]


class Block:
    """Takes hours in order. Absent ones count as unrecorded. Without an estimator, humidity decides."""

    def __init__(
        self,
        site: Site,
        estimator: Estimator | None = None,
        sprays: Iterable[Spray] = (),
        stages: Iterable[object] = (),
    ) -> None:
        self.site = site
        self._judge = WetnessJudge(site.node_id, site.setting, estimator or rule_estimator(site.setting))
        self._tracker = RiskTracker(site.node_id, site.diseases, site.zone, site.setting, sprays, site.block)

    def step(self, hour: Hour) -> Step:
        return self.step_all([hour])[0]

    def step_all(self, hours: Sequence[Hour], ignore_sensor: bool = False) -> list[Step]:
        """The same as `step` for each, with one call of the estimator."""
        judged, faults = self._judge.judge(hours, ignore_sensor)
        steps = [Step(hour, self._tracker.step(hour)) for hour in judged]
        by_start = {step.hour.start: step for step in steps}
        for fault in faults:
            by_start[fault.time - HOUR].alerts.append(self._in_block(fault))
        return steps

    def restore(self, hour: Hour) -> Step:
        """Steps an hour that was judged before, as a stored one was. The estimator is not called."""
        self._judge.restore([hour])
        return Step(hour, self._tracker.step(hour))

    def risks(self, now: datetime | None = None) -> dict[str, Risk]:
        """By disease, as of the last hour's end. Given `now`, a record that lags gives `unknown`."""
        return self._tracker.risks(now)

    def progress(self) -> dict[str, float | None]:
        """The `progress` of each risk, cheap enough to ask for after every hour."""
        return self._tracker.progress()

    def faults(self) -> dict[str, Fault]:
        """Those that stand after the last hour, by subject."""
        return self._judge.faults()

    def _in_block(self, alert: Alert) -> Alert:
        site = self.site
        if not site.block:
            return alert
        in_block = f"{site.node_id}/{site.block}{alert.id.removeprefix(site.node_id)}"
        return alert.model_copy(update={"id": in_block, "block": site.block})
