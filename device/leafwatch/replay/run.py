"""Judges a record's wetness and runs the infection models over it, as a node would have."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo

from leafwatch.agronomy.condensation import CondensationWatch
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.agronomy.tracker import RiskTracker
from leafwatch.agronomy.wetness import Estimator, WetnessJudge
from leafwatch.base.settings import Cultivation
from leafwatch.records.alert import Alert, Risk
from leafwatch.records.hour import Hour
from leafwatch.tables.weather import WeatherRecord


@dataclass(frozen=True)
class Site:
    node_id: str
    setting: Cultivation
    diseases: Sequence[DiseaseSettings]


@dataclass(frozen=True)
class Replay:
    """`alerts` are in order of time. `risks` are those after the last hour."""

    site: Site
    zone: tzinfo
    hours: list[Hour]
    alerts: list[Alert]
    risks: dict[str, Risk]


def replay_record(record: WeatherRecord, site: Site, estimator: Estimator, ignore_sensor: bool) -> Replay:
    hours, alerts = WetnessJudge(site.node_id, site.setting, estimator).judge(record.hours(), ignore_sensor)
    tracker = RiskTracker(site.node_id, site.diseases, record.zone, site.setting)
    for hour in hours:
        alerts += tracker.step(hour)
    condensation = CondensationWatch(site.node_id, site.diseases, record.zone, site.setting)
    if condensation.diseases:
        alerts += filter(None, map(condensation.see, record.samples()))
    alerts.sort(key=lambda alert: alert.time)
    return Replay(site, record.zone, hours, alerts, tracker.risks())
