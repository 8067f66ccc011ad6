"""The first screen, for the page and for `leafwatch status`: what to do, the most pressing first.

Calm is never claimed while a part is at fault or a risk is unknown.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from typing import Literal

from leafwatch.agronomy.settings import CONDENSATION, DiseaseSettings
from leafwatch.base.class_names import everyday_name
from leafwatch.base.reason import Reason
from leafwatch.config.blocks import BlockConfig
from leafwatch.config.root import Config
from leafwatch.node.photos import MEMORY
from leafwatch.node.suspicions import SUSPICIONS, suspicion_of
from leafwatch.records.alert import Alert, Level
from leafwatch.records.assessment import CropStage
from leafwatch.records.fault import part_title
from leafwatch.records.messages import PhotoMessage
from leafwatch.records.plan import Advice
from leafwatch.records.status import BlockStatus, Status
from leafwatch.records.verdict import DISEASED
from leafwatch.store.store import Store
from leafwatch.text.wording import Wording, in_sentence
from leafwatch.vision.symptoms import VALID_FOR as SYMPTOMS_STAND_FOR
from leafwatch.web.alerts import URGENCY, alert_title, standing_alerts
from leafwatch.web.conditions import Tile, conditions
from leafwatch.web.wording import capital, sentence

ADVICE_LASTS = timedelta(hours=2, minutes=15)
DAILY_RISK_LASTS = timedelta(days=2)
RECENT_SYMPTOMS = 50  # photos
PRESSING_WITHIN = timedelta(days=1)


@dataclass(frozen=True)
class Card:
    """One thing to know. `subject` is a disease, and `title` is what to do about it."""

    level: Level
    title: str
    message: str
    block: str | None = None
    subject: str | None = None
    spray_against: str | None = None
    progress: float | None = None  # of a wet spell or a sum toward infection
    time_left: timedelta = timedelta()  # to protect
    alert: Alert | None = None
    see: Literal["health"] | None = None
    photo_id: str | None = None  # of symptoms

    @property
    def heading(self) -> str:
        return f"{self.subject}: {in_sentence(self.title)}" if self.subject else self.title


@dataclass(frozen=True)
class BlockOverview:
    name: str | None
    tiles: Sequence[Tile]
    outlook: str | None
    diseases: Sequence[Card]
    growth: Mapping[str, CropStage]


@dataclass(frozen=True)
class Overview:
    headline: Card
    also: Sequence[Card]  # as pressing as to be named beside the headline
    others: Sequence[Card]  # what neither the headline nor a block's diseases tell
    blocks: Sequence[BlockOverview]


def overview(config: Config, status: Status, store: Store, now: datetime) -> Overview:
    alerts = standing_alerts(status, store, now)
    statuses = {block.name: block for block in status.blocks}
    blocks, of_diseases, idle = [], list[Card](), list[Card]()
    for block in config.all_blocks:
        current = statuses.get(block.name) or BlockStatus(block.name)
        hourly = [_advice(disease, current, config.words, now) for disease in block.site.diseases]
        daily = [_prediction(each.name, current, config.words, now) for each in block.predicted]
        # A forecast is unknown all the time out of season. If its model is at fault, that is told as well.
        idle += [card for card in daily if card.level == "unknown"]
        of_diseases += hourly + [card for card in daily if card.level != "unknown"]
        ahead = current.assessment.outlook
        outlook = (
            config.words.say(ahead.reasons, now)
            if ahead and hourly and abs(now - ahead.time) <= ADVICE_LASTS
            else None
        )
        tiles, cards = conditions(block, status, now), _ranked(hourly + daily)
        blocks.append(BlockOverview(block.name, tiles, outlook, cards, current.assessment.growth))
    others = _ranked([*_seen(config, store, alerts, now), *_dew(alerts), *_faults(status, config.words)])
    ranked = _ranked([card for card in others + of_diseases if card.level != "none"])
    headline = ranked[0] if ranked else _calm(config.all_blocks, blocks, idle, bool(of_diseases))
    also = [card for card in ranked[1:] if card.level in ("high", "moderate")]
    return Overview(headline, also, [card for card in others if card is not headline], blocks)


def coverage(config: Config) -> list[str]:
    """What is and is not watched, with each disease under its title."""
    titles = {disease.name: in_sentence(disease.title) for disease in config.watched}
    return [re.sub(r"[\w-]+", lambda word: titles.get(word[0], word[0]), note) for note in config.notes]


def _ranked(cards: Sequence[Card]) -> list[Card]:
    """A spray that cannot wait comes before symptoms, which have been there for days."""
    return sorted(
        cards,
        key=lambda card: (
            -URGENCY[card.level],
            card.level == "high" and not card.spray_against,
            card.time_left,
        ),
    )


def _advice(disease: DiseaseSettings, block: BlockStatus, words: Wording, now: datetime) -> Card:
    advice, risk = block.assessment.advice.get(disease.name), block.risks.get(disease.name)
    if advice is None or risk is None or abs(now - advice.time) > ADVICE_LASTS:
        return _not_worked_out(capital(disease.title), block, was_once=advice is not None)
    time_left = advice.deadline - now if advice.action == "protect" and advice.deadline else timedelta()
    return Card(
        _level(advice, risk.level, time_left),
        words.say(advice.summary, now),
        words.say(advice.reasons, now),
        block.name,
        capital(disease.title),
        spray_against=disease.name if advice.action in ("cure", "protect") else None,
        progress=risk.progress if risk.progress and risk.progress < 1 else None,
        time_left=time_left,
    )


def _level(advice: Advice, risk: Level, time_left: timedelta) -> Level:
    """The colour is of what is to be done, so an infection that a spray has met is not red."""
    match advice.action:
        case "cure":
            return "high"
        case "protect":
            return "high" if time_left <= PRESSING_WITHIN else "moderate"
        case "scout":
            return "moderate" if advice.scouting else "low"
        case "unknown":
            return "unknown"
    return "low" if risk == "moderate" and advice.protected_until is None else "none"


def _prediction(name: str, block: BlockStatus, words: Wording, now: datetime) -> Card:
    risk = block.risks.get(name)
    if risk is None or abs(now - risk.time) > DAILY_RISK_LASTS:
        return _not_worked_out(capital(name), block, was_once=risk is not None)
    title = {"unknown": "No forecast", "none": "No risk"}.get(risk.level, f"{risk.level.title()} risk")
    return Card(risk.level, title, words.say(risk.reasons), block.name, capital(name))


def _not_worked_out(subject: str, block: BlockStatus, was_once: bool) -> Card:
    message = "It has not been worked out " + ("lately; check that the node runs." if was_once else "yet.")
    return Card("unknown", "The risk is not known", message, block.name, subject)


def _seen(config: Config, store: Store, alerts: Sequence[Alert], now: datetime) -> Iterator[Card]:
    """Symptoms may outlast their alert, and those on one photo may raise none."""
    words, suspicions, told = config.words, store.get(SUSPICIONS), set()
    for alert in (each for each in alerts if each.kind == "symptom"):
        told.add(alert.evidence.get("camera"))
        message = words.say(each for each in alert.reasons if each.code != "answer-on-page") or alert.message
        title, photo_id = alert_title(alert, config), str(alert.evidence["photo_id"])
        yield Card(alert.level, title, message, alert.block, alert=alert, photo_id=photo_id)
    for asked in suspicions:
        if question := asked.question(now):
            told.add(asked.camera)
            title = words.say(Reason("is-it-a-disease"))
            yield Card("low", title, words.say(question), asked.block, photo_id=asked.photo_id)
    for record in islice(store.newest_first("photo", only="symptoms"), RECENT_SYMPTOMS):
        photo = PhotoMessage.model_validate_json(record.payload)
        is_current = photo.camera not in told and abs(now - photo.time) < SYMPTOMS_STAND_FOR
        told.add(photo.camera)
        if not is_current or not (suspicion := suspicion_of(suspicions, photo)):
            continue
        # A fixed camera has no outbreaks: its spot means nothing until it has stayed for some frames.
        outbreak = store.get(MEMORY.of(photo.camera)).outbreaks.get(photo.label or DISEASED)
        is_known = suspicion.kind == "alert" or suspicion.answer or (outbreak and outbreak.is_told)
        if suspicion.answer != "dismissed" and (is_known or outbreak):
            name = everyday_name(photo.label) if photo.label and photo.label != DISEASED else "disease"
            title = words.say(Reason("still-on-leaves" if is_known else "photo-may-show", disease=name))
            message = words.say(Reason("symptoms-remain", camera=photo.camera, time=photo.time), now)
            yield Card("moderate" if is_known else "low", title, message, photo.block, photo_id=photo.id)


def _dew(alerts: Sequence[Alert]) -> Iterator[Card]:
    """Without the alert's temperatures, which may be hours old."""
    for block in dict.fromkeys(alert.block for alert in alerts if alert.subject == CONDENSATION):
        message = "The leaves are close to the dew point. Vent or heat now to keep them dry."
        yield Card("moderate", "Dew is near: vent or heat", message, block)


def _faults(status: Status, words: Wording) -> Iterator[Card]:
    for key, fault in sorted(status.faults.items(), key=lambda item: item[1].since):
        title = part_title(key.removesuffix(f"/{fault.block}"))
        yield Card(
            "unknown", f"Check {_the(title)}", sentence(words.say(fault.reason)), fault.block, see="health"
        )


def _calm(
    configs: Sequence[BlockConfig], blocks: Sequence[BlockOverview], idle: Sequence[Card], is_watching: bool
) -> Card:
    unknown = [f"There is no forecast for {in_sentence(card.subject or '')}." for card in idle]
    if not is_watching:
        if idle:
            return Card("unknown", "No forecast", " ".join(dict.fromkeys(unknown)))
        return Card("none", "No alerts", "This node does not watch the weather for infections.")
    outlooks = [block.outlook for block in blocks if block.outlook]
    if not outlooks and any(each.site.setting == "field" and each.site.diseases for each in configs):
        outlooks = ["The node has no weather forecast, so look at yours before rain."]
    said = ["No disease that this node watches calls for a spray.", *outlooks * (len(set(outlooks)) == 1)]
    return Card("none", "Nothing to do today", " ".join(dict.fromkeys(said + unknown)))


def _the(part: str) -> str:
    """As "sensor leaf" or "the clock"."""
    return in_sentence(part) if part.startswith(("Sensor ", "Camera ")) else f"the {in_sentence(part)}"
