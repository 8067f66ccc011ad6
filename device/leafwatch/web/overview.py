"""The first screen, for the page and for `leafwatch status`: what to do, the most pressing first.

Calm is never claimed while a part is at fault or a risk is unknown.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import islice
from typing import Literal

from leafwatch.agronomy.settings import CONDENSATION, DiseaseSettings
from leafwatch.base.class_names import everyday_name
from leafwatch.base.reason import Reason
from leafwatch.config.root import Config
from leafwatch.node.photos import MEMORY
from leafwatch.node.suspicions import SUSPICIONS, suspicion_of
from leafwatch.records.alert import Alert, Level
from leafwatch.records.assessment import Assessment, CropStage
from leafwatch.records.climate import Climate
from leafwatch.records.fault import part_name
from leafwatch.records.messages import PhotoMessage
from leafwatch.records.plan import Advice, SprayPass
from leafwatch.records.status import BlockStatus, Status
from leafwatch.records.verdict import DISEASED
from leafwatch.store.store import Store
from leafwatch.text.wording import Wording
from leafwatch.vision.symptoms import VALID_FOR as SYMPTOMS_STAND_FOR
from leafwatch.web.alerts import URGENCY, alert_title, standing_alerts
from leafwatch.web.conditions import Tile, conditions
from leafwatch.web.wording import capital, sentence

ADVICE_LASTS = timedelta(hours=2, minutes=15)
DAILY_RISK_LASTS = timedelta(days=2)
RECENT_SYMPTOMS = 50  # photos
PRESSING_WITHIN = timedelta(days=1)
_LEVELS: dict[Level, str] = {
    "unknown": "no-prediction-title",
    "none": "no-risk",
    "low": "low-risk",
    "moderate": "moderate-risk",
    "high": "high-risk",
}
_CLIMATE_LEVELS: dict[str, Level] = {
    "unknown": "unknown",
    "dry": "none",
    "near": "low",
    "humid": "moderate",
    "dew": "moderate",
}
_WAITS = ("wait-to-enter", "wait-to-pick")
_QUESTIONS = ("is-block-renamed", "is-product-renamed")


@dataclass(frozen=True)
class Card:
    """One thing to know. `subject` is a disease, and `title` is what to do about it."""

    level: Level
    title: str
    message: str
    block: str | None = None
    subject: str | None = None
    spray: SprayPass | None = None
    lines: Sequence[str] = ()  # why each disease is in the pass
    count_of: str | None = None  # the disease whose finds can be logged
    progress: float | None = None  # of a wet spell or a sum toward infection
    time_left: timedelta = timedelta()  # to protect
    alert: Alert | None = None
    see: Literal["health", "climate", "log"] | None = None
    photo_id: str | None = None  # of symptoms
    with_subject: str | None = None  # the subject and the title as one line

    @property
    def heading(self) -> str:
        return self.with_subject or self.title


@dataclass(frozen=True)
class BlockOverview:
    name: str | None
    tiles: Sequence[Tile]
    outlook: str | None
    diseases: Sequence[Card]
    growth: Mapping[str, CropStage]
    passes: Sequence[Card]
    waits: str  # until the block may be entered and picked
    first: Card  # what it most needs
    climate: Card | None


@dataclass(frozen=True)
class Overview:
    headline: Card
    also: Sequence[Card]  # as pressing as to be named beside the headline
    others: Sequence[Card]  # what neither the headline nor a block's diseases tell
    blocks: Sequence[BlockOverview]


def overview(config: Config, status: Status, store: Store, now: datetime) -> Overview:
    words, alerts = config.words, standing_alerts(status, store, now)
    statuses = {block.name: block for block in status.blocks}
    others = _ranked([*_seen(config, store, alerts, now), *_dew(alerts, words), *_faults(status, words)])
    blocks, pressing, calm = [], list(others), list[Reason]()
    for block in config.all_blocks:
        current = up_to_date(statuses.get(block.name) or BlockStatus(block.name), now)
        plan, outlook = current.assessment.plan, current.assessment.outlook
        hourly = [_headed(_advice(disease, current, words, now), words) for disease in block.site.diseases]
        daily = [_headed(_prediction(each.name, current, words, now), words) for each in block.predicted]
        passes = [_pass(each, block.name, words, now) for each in plan.passes] if plan else []
        in_a_pass = {words.title(need.title) for card in passes if card.spray for need in card.spray.needs}
        # A severity model is unknown all the time out of season. If it is at fault, that is told as well.
        own = passes + [card for card in hourly if card.subject not in in_a_pass]
        own += [card for card in daily if card.level != "unknown"]
        report = current.assessment.climate
        climate = climate_card(report, block.name, words) if report else None
        # Under cover, the climate comes before a look for what it may have brought.
        own = [climate, *own] if climate and climate.level in ("low", "moderate") else own
        pressing += own
        calm += plan.reasons if plan else ()
        calm += [Reason("no-prediction-for", name=card.subject) for card in daily if card.level == "unknown"]
        first = _ranked([*own, *(card for card in others if card.block == block.name)])[:1]
        blocks.append(
            BlockOverview(
                block.name,
                conditions(block, status, now, words),
                words.say(outlook.reasons, now) if outlook and plan else None,
                _ranked(hourly + daily),
                current.assessment.growth,
                passes,
                words.say([each for each in plan.reasons if each.code in _WAITS], now) if plan else "",
                first[0] if first and first[0].level != "none" else _calm(words, now, [], bool(own)),
                climate,
            )
        )
    ranked = _ranked([card for card in pressing if card.level != "none"])
    is_watching = any(card not in others for card in pressing)
    calm = [each for each in calm if len(blocks) == 1 or each.code not in (*_WAITS, "next-spray-about")]
    headline = ranked[0] if ranked else _calm(words, now, calm, is_watching)
    also = [card for card in ranked[1:] if card.level in ("high", "moderate")]
    return Overview(headline, also, [card for card in others if card is not headline], blocks)


def climate_card(climate: Climate, block: str | None, words: Wording) -> Card:
    night = climate.last_night
    message = [climate.remedy or climate.trend]
    if night:
        hours = {"humid_h": night.humid_h, "dew_h": night.dew_h}
        message.insert(0, Reason("last-night", **hours, deficit_kpa=night.least_deficit_kpa))
    level = "low" if climate.is_mending else _CLIMATE_LEVELS[climate.pattern]
    return Card(level, words.say(climate.summary), words.say(message), block, see="climate")


def up_to_date(block: BlockStatus, now: datetime) -> BlockStatus:
    """The block without an assessment that the node has failed to renew, as when it has stopped."""
    plan = block.assessment.plan
    if plan and abs(now - plan.time) > ADVICE_LASTS:
        return replace(block, assessment=Assessment(growth=block.assessment.growth))
    return block


def _headed(card: Card, words: Wording) -> Card:
    line = words.labelled(card.subject, words.continuing(card.title))
    return replace(card, with_subject=line)


def _ranked(cards: Sequence[Card]) -> list[Card]:
    """A spray that cannot wait comes before symptoms, which have been there for days."""
    return sorted(
        cards,
        key=lambda card: (
            -URGENCY[card.level],
            card.level == "high" and not card.spray,
            card.time_left,
        ),
    )


def _pass(spray: SprayPass, block: str | None, words: Wording, now: datetime) -> Card:
    time_left = max(spray.deadline - now, timedelta()) if spray.deadline else timedelta()
    return Card(
        "high" if spray.action == "cure" or time_left <= PRESSING_WITHIN else "moderate",
        words.say(spray.summary, now),
        words.say(spray.reasons, now),
        block,
        spray=spray,
        lines=[words.say(each, now) for each in spray.causes],
        time_left=time_left,
    )


def _advice(disease: DiseaseSettings, block: BlockStatus, words: Wording, now: datetime) -> Card:
    advice, title = block.assessment.advice.get(disease.name), words.title(disease.title)
    if advice is None:
        return _not_worked_out(title, block, words)
    risk, time_left = block.risks[disease.name], advice.deadline - now if advice.deadline else timedelta()
    return Card(
        _level(advice, risk.level, time_left),
        words.say(advice.summary, now),
        words.say(advice.reasons, now),
        block.name,
        title,
        count_of=disease.name
        if advice.action == "scout" or advice.scouting or advice.count_request
        else None,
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
    return "low" if risk in ("moderate", "high") and advice.protected_until is None else "none"


def _prediction(name: str, block: BlockStatus, words: Wording, now: datetime) -> Card:
    risk = block.risks.get(name)
    if risk is None or abs(now - risk.time) > DAILY_RISK_LASTS:
        return _not_worked_out(capital(name), block, words)
    return Card(
        risk.level, words.say(Reason(_LEVELS[risk.level])), words.say(risk.reasons), block.name, capital(name)
    )


def _not_worked_out(subject: str, block: BlockStatus, words: Wording) -> Card:
    why = Reason("not-worked-out-lately" if block.hour else "not-worked-out-yet")
    return Card("unknown", words.say(Reason("risk-not-known")), words.say(why), block.name, subject)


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


def _dew(alerts: Sequence[Alert], words: Wording) -> Iterator[Card]:
    """Without the alert's temperatures, which may be hours old."""
    for block in dict.fromkeys(alert.block for alert in alerts if alert.subject == CONDENSATION):
        yield Card("moderate", words.say(Reason("dew-headline")), words.say(Reason("dew-vent-now")), block)


def _faults(status: Status, words: Wording) -> Iterator[Card]:
    for key, fault in sorted(status.faults.items(), key=lambda item: item[1].since):
        title = Reason("check-part", part=part_name(key.removesuffix(f"/{fault.block}")))
        message, asks = sentence(words.say(fault.reason)), fault.reason.code in _QUESTIONS
        yield Card("unknown", words.say(title), message, fault.block, see="log" if asks else "health")


def _calm(words: Wording, now: datetime, reasons: Sequence[Reason], is_watching: bool) -> Card:
    message = words.say(dict.fromkeys(reasons), now)
    if is_watching:
        return Card("none", words.say(Reason("nothing-today")), message)
    if reasons:
        return Card("unknown", words.say(Reason("no-prediction-title")), message)
    return Card("none", words.say(Reason("no-alerts")), words.say(Reason("weather-not-watched")))
