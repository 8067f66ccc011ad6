"""Which alerts stand now. The node's status decides, since an alert's own `valid_until` was a guess."""

from collections.abc import Sequence
from datetime import datetime
from itertools import islice
from typing import Literal

from leafwatch.agronomy.settings import CONDENSATION
from leafwatch.base.class_names import everyday_name
from leafwatch.base.reason import Reason
from leafwatch.config.root import Config
from leafwatch.records.alert import Alert, Level
from leafwatch.records.fault import fault_key, part_name
from leafwatch.records.status import Status
from leafwatch.records.verdict import DISEASED
from leafwatch.store.store import Store

RECENT_ALERTS = 500  # many more than a few days bring; a survey's, which stands a year, shows as its risk
URGENCY: dict[Level, int] = {"none": 0, "low": 1, "unknown": 2, "moderate": 3, "high": 4}


def standing_alerts(status: Status, store: Store, now: datetime) -> list[Alert]:
    """The most pressing first, and then the newest."""
    latest: dict[object, Alert] = {}
    for record in islice(store.newest_first("alert"), RECENT_ALERTS):
        alert = Alert.model_validate_json(record.payload)
        latest.setdefault(_matter(alert), alert)
    standing = [alert for block in status.blocks for alert in block.assessment.standing_alerts]
    standing += [alert for alert in latest.values() if _stands(alert, status, now)]
    return sorted(standing, key=lambda alert: (URGENCY[alert.level], alert.time), reverse=True)


def how_it_ended(alert: Alert, standing: Sequence[Alert], now: datetime) -> Literal["Ended", "Replaced"]:
    successors = (each for each in standing if _matter(each) == _matter(alert))
    return "Replaced" if now < alert.valid_until and alert.kind != "fault" and any(successors) else "Ended"


def alert_title(alert: Alert, config: Config) -> str:
    words = config.words
    if alert.kind == "fault":
        return words.text("Test alert") if alert.subject == "test" else words.say(part_name(alert.subject))
    if alert.kind == "symptom":
        if answer := alert.evidence.get("answer"):
            return words.text("Not a disease") if answer == "dismissed" else words.text("Disease confirmed")
        code = "title-symptoms" if alert.subject == DISEASED else "title-disease-seen"
        return words.say(Reason(code, disease=everyday_name(alert.subject)))
    return words.text("Dew") if alert.subject == CONDENSATION else risk_title(alert.subject, config)


def risk_title(name: str, config: Config) -> str:
    titles = (disease.title for disease in config.watched if disease.name == name)
    return config.words.title(next(titles, name.replace("-", " ")))


def _matter(alert: Alert) -> tuple[object, ...]:
    """A later alert on the same matter takes an earlier one's place."""
    return alert.kind, alert.subject, alert.block, str(alert.evidence.get("photo_id"))


def _stands(alert: Alert, status: Status, now: datetime) -> bool:
    if alert.level == "none" or alert.kind == "infection":
        return False
    if alert.kind == "fault" and alert.subject != "test":
        return fault_key(alert.subject, alert.block) in status.faults
    if alert.subject == CONDENSATION:
        return any(
            block.name == alert.block and block.condensation and block.condensation.at_risk
            for block in status.blocks
        )
    return now < alert.valid_until
