"""Runs a weather record through a block, as a node would have."""

from dataclasses import dataclass
from datetime import tzinfo

from leafwatch.agronomy.block import Block, Site
from leafwatch.agronomy.condensation import CondensationWatch
from leafwatch.agronomy.wetness import Estimator
from leafwatch.records.alert import Alert, Risk
from leafwatch.records.hour import Hour
from leafwatch.tables.weather import WeatherRecord


@dataclass(frozen=True)
class Replay:
    """`alerts` are in order of time. `risks` are those after the last hour."""

    site: Site
    zone: tzinfo
    hours: list[Hour]
    alerts: list[Alert]
    risks: dict[str, Risk]


def replay_record(record: WeatherRecord, site: Site, estimator: Estimator, ignore_sensor: bool) -> Replay:
    block = Block(site, estimator)
    steps = block.step_all(record.hours(), ignore_sensor)
    hours, alerts = [step.hour for step in steps], [alert for step in steps for alert in step.alerts]
    condensation = CondensationWatch(site)
    if condensation.is_watched:
        alerts += filter(None, map(condensation.see, record.samples()))
    alerts.sort(key=lambda alert: alert.time)
    return Replay(site, record.zone, hours, alerts, block.risks())
