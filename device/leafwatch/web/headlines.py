"""What a grower should hear first. Calm is never claimed while a part is at fault or the weather unknown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from typing import Literal

from leafwatch.agronomy.settings import CONDENSATION
from leafwatch.agronomy.sprays import Spray, is_against
from leafwatch.agronomy.symptoms import VALID_FOR as SYMPTOMS_STAND_FOR
from leafwatch.config.root import Config
from leafwatch.node.photos import SYMPTOMS
from leafwatch.node.services import Services
from leafwatch.records.alert import Alert, Level, Risk
from leafwatch.store.entries import stored_entries
from leafwatch.web.health import Part, open_faults, part_title
from leafwatch.web.wording import capital, moment, plain_name

RECENT_ALERTS = 500  # many more than a few days bring; a survey's, which stands a year, shows as its risk
HOURLY_RISK_LASTS = timedelta(hours=2, minutes=15)
DAILY_RISK_LASTS = timedelta(days=2)
_URGENCY: dict[Level, int] = {"none": 0, "low": 1, "unknown": 2, "moderate": 3, "high": 4}

Standing = Literal["current", "expired", "replaced", "ended"]


@dataclass(frozen=True)
class Notice:
    level: Level
    title: str
    message: str
    alert: Alert | None = None
    see: Literal["health", "photos"] | None = None


@dataclass(frozen=True)
class Outlook:
    """One disease. The leaves may have dried while the night's infection still wants a spray."""

    name: str
    title: str
    risk: Risk
    is_hourly: bool
    alert: Alert | None
    spray: Spray | None

    @property
    def level(self) -> Level:
        return max(self.risk.level, self.alert.level if self.alert else "none", key=_URGENCY.__getitem__)


@dataclass(frozen=True)
class Headlines:
    headline: Notice
    also: list[Notice]  # as urgent as to be named in the headline's box
    notices: list[Notice]  # what neither the headline nor an outlook tells
    outlooks: list[Outlook]


def gather_headlines(node: Services, parts: Sequence[Part], now: datetime) -> Headlines:
    config = node.config
    alerts = [alert for alert in current_alerts(node, now) if alert.kind != "fault"]
    alerts.sort(key=lambda alert: -_URGENCY[alert.level])
    outlooks = sorted(
        _outlooks(node, alerts, now), key=lambda each: (-_URGENCY[each.level], -(each.risk.progress or 0))
    )
    others = [
        Notice(alert.level, alert_title(alert, config), alert.message, alert)
        for alert in alerts
        if alert.kind == "symptom" or alert.subject not in config.all_blocks[0].risk_names
    ]
    others += _sightings(node, alerts, now)
    others += [
        Notice("unknown", f"{part.title} needs attention", part.message, see="health")
        for part in parts
        if part.state == "fault"
    ]
    # A forecast is unknown all the time out of season. If its model is at fault, that is told above.
    idle = [each for each in outlooks if each.level == "unknown" and not each.is_hourly]
    of_diseases = [_notice(each) for each in outlooks if each.level != "none" and each not in idle]
    ranked = sorted(others + of_diseases, key=lambda notice: -_URGENCY[notice.level])
    headline = ranked[0] if ranked else _calm(outlooks, idle)
    also = [notice for notice in ranked[1:] if notice.level in ("high", "moderate")]
    return Headlines(headline, also, [notice for notice in others if notice is not headline], outlooks)


def current_alerts(node: Services, now: datetime) -> list[Alert]:
    """Newest first."""
    records = islice(node.store.newest_first("alert"), RECENT_ALERTS)
    faults, current = open_faults(node), list[Alert]()
    for alert in (Alert.model_validate_json(record.payload) for record in records):
        has_ended = alert.kind == "fault" and alert.subject != "test" and alert.subject not in faults
        has_expired = now >= alert.valid_until and alert.subject not in faults
        is_over = has_expired or alert.level == "none" or has_ended
        if not is_over and not any(_replaces(later, alert) for later in current):
            current.append(alert)
    return current


def standing(alert: Alert, current: Sequence[Alert], now: datetime) -> Standing:
    if any(alert.id == each.id for each in current):
        return "current"
    return "expired" if now >= alert.valid_until else "ended" if alert.kind == "fault" else "replaced"


def alert_title(alert: Alert, config: Config) -> str:
    if alert.kind == "fault":
        return "Test alert" if alert.subject == "test" else part_title(alert.subject)
    if alert.kind == "symptom":
        return f"{plain_name(alert.subject)} seen on the leaves"
    return "Dew is near: vent or heat" if alert.subject == CONDENSATION else risk_title(alert.subject, config)


def risk_title(name: str, config: Config) -> str:
    return capital(next((disease.title for disease in config.watched if disease.name == name), name))


def _replaces(later: Alert, earlier: Alert) -> bool:
    """An early warning of the next infection does not cancel the alert of the last one."""
    one, other = ((each.kind, each.subject, each.evidence.get("camera")) for each in (later, earlier))
    return one == other and _URGENCY[later.level] >= _URGENCY[earlier.level]


def _outlooks(node: Services, alerts: Sequence[Alert], now: datetime) -> Iterator[Outlook]:
    config, sprays = node.config, stored_entries(node.store, Spray)
    hourly = {disease.name: disease for disease in config.watched}
    for name in config.all_blocks[0].risk_names:
        risk, disease = node.status.current.blocks[0].risks.get(name), hourly.get(name)
        if risk is None or now - risk.time > (HOURLY_RISK_LASTS if disease else DAILY_RISK_LASTS):
            reason = "It has not been worked out " + ("lately; see the node's health." if risk else "yet.")
            risk = Risk(time=now, level="unknown", progress=None, reason=reason)
        covering = [
            each for each in sprays if disease and is_against(each, disease) and now < each.protects_until
        ]
        yield Outlook(
            name,
            risk_title(name, config),
            risk,
            is_hourly=disease is not None,
            alert=next((each for each in alerts if each.subject == name and each.kind != "symptom"), None),
            spray=covering[-1] if covering else None,
        )


def _notice(outlook: Outlook) -> Notice:
    level, alert = outlook.level, outlook.alert
    title = f"{outlook.title}: " + ("risk unknown" if level == "unknown" else f"{level} risk")
    if alert and level != outlook.risk.level:
        return Notice(level, title, alert.message, alert)
    return Notice(level, title, outlook.risk.reason)


def _sightings(node: Services, alerts: Sequence[Alert], now: datetime) -> Iterator[Notice]:
    """An outbreak is alerted once, and may outlast its alert; one weak sighting raises none."""
    told = [(alert.evidence.get("camera"), alert.subject) for alert in alerts if alert.kind == "symptom"]
    for camera in node.config.cameras:
        symptoms = node.store.get(SYMPTOMS.of(camera.name))
        for label, outbreak in symptoms.outbreaks.items():
            if (camera.name, label) in told or now - outbreak.last_seen >= SYMPTOMS_STAND_FOR:
                continue
            name, seen = plain_name(label), moment(outbreak.last_seen, now, node.config.zone)
            message = f"Camera {camera.name} last saw it {seen}."
            if outbreak.alerted:
                yield Notice("moderate", f"{name} is still on the leaves", message, see="photos")
            else:
                yield Notice("low", f"One photo may show {name.lower()}", message, see="photos")


def _calm(outlooks: Sequence[Outlook], idle: Sequence[Outlook]) -> Notice:
    unknown = "".join(f" There is no forecast for {outlook.title}." for outlook in idle)
    if any(outlook.is_hourly for outlook in outlooks):
        return Notice(
            "none", "No warnings", f"All is quiet for the diseases that this node watches.{unknown}"
        )
    if idle:
        return Notice("unknown", "No forecast", unknown.strip())
    return Notice("none", "No alerts", "This node does not watch the weather for infections.")
