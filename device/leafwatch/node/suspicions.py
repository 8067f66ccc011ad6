"""Keeps what the cameras have put to the grower, and takes each answer to the diary and the alerts."""

from collections.abc import Sequence
from datetime import datetime
from hashlib import sha256
from itertools import islice

from pydantic import TypeAdapter

from leafwatch.base.reason import Reason
from leafwatch.base.state import State, StateKey
from leafwatch.node.services import Services
from leafwatch.records.alert import Alert
from leafwatch.records.diary import Sighting
from leafwatch.records.messages import PhotoMessage
from leafwatch.records.scan import WHOLE_PHOTO
from leafwatch.records.suspicion import ASKED_FOR, Answer, Mark, Suspicion
from leafwatch.records.verdict import DISEASED
from leafwatch.store.entries import add_entry
from leafwatch.vision.memory import Memory, Report
from leafwatch.vision.suspects import Suspect, suspects
from leafwatch.vision.symptoms import answered_alert

SUSPICIONS = StateKey[list[Suspicion]]("suspicions", TypeAdapter(list[Suspicion]), list)
_MOST_SUSPICIONS = 100
_SEARCHED_ALERTS = 500


def suspects_in(node: Services, block: str | None, seen: datetime) -> list[Suspect]:
    site = next(each.site for each in node.config.all_blocks if each.name == block)
    return suspects(site, node.status.current.block(block).assessment.infections, seen)


def open_suspicion(node: Services, photo: PhotoMessage, reports: Sequence[Report]) -> None:
    """An alert goes into the diary as well. A question joins its camera's open one, so that it asks once."""
    now, marks = node.timeline.now(), [Mark(each.label, each.box) for each in reports]
    is_alert, is_doubt = any(each.is_alert for each in reports), reports[0].kind == "doubt"
    suspicion = Suspicion(
        photo_id=photo.id,
        time=now,
        camera=photo.camera,
        block=photo.block,
        kind="alert" if is_alert else "doubt" if is_doubt else "first_day",
        marks=marks,
    )
    for asked in node.store.get(SUSPICIONS):
        if asked.question(now) and (asked.camera, asked.kind) == (suspicion.camera, suspicion.kind):
            suspicion = asked.model_copy(update={"marks": [*asked.marks, *marks]})
    _keep(node.store, suspicion)
    _enter_in_diary(node, suspicion, photo, None)


def suspicion_of(suspicions: Sequence[Suspicion], photo: PhotoMessage) -> Suspicion | None:
    """The photo's own suspicion, or one of that week which is about the same spots, or else a new one.

    It is None if the photo shows nothing to answer.
    """
    if own := next((each for each in suspicions if each.photo_id == photo.id), None):
        return own
    if not photo.symptoms:
        return None
    marks = [Mark(label, WHOLE_PHOTO) for label in photo.symptoms]
    if photo.aim:
        marks = [Mark(DISEASED, each.box) for each in photo.leaves if each.status == "ok" and each.box]
    for suspicion in reversed(suspicions):
        # What a camera shows after a dismissal has grown since, or it would have been passed over.
        is_over = (
            suspicion.answer == "dismissed" and suspicion.answered_at and photo.time > suspicion.answered_at
        )
        is_of_then = (
            suspicion.camera == photo.camera and abs(photo.time - suspicion.time) < ASKED_FOR and not is_over
        )
        if (
            is_of_then
            and marks
            and all(mark.box != WHOLE_PHOTO and suspicion.covers(mark.box) for mark in marks)
        ):
            return suspicion
    return Suspicion(
        photo_id=photo.id,
        time=photo.time,
        camera=photo.camera,
        block=photo.block,
        kind="unasked",
        marks=marks,
    )


def as_answered(suspicions: Sequence[Suspicion], photo: PhotoMessage) -> PhotoMessage:
    """The stored verdict stays as it was. This copy shows no symptoms that the grower has dismissed."""
    suspicion = suspicion_of(suspicions, photo)
    if suspicion is None or suspicion.answer != "dismissed":
        return photo
    cause = Reason("spots-dismissed")
    cleared = {"status": "uncertain", "cause": cause, "symptoms": {}, "next_step": None, "advice": None}
    return photo.model_copy(update=cleared)


def answer_suspicion(
    node: Services, photo: PhotoMessage, answer: Answer | None, block: str | None, suspect: Suspect | None
) -> None:
    """With None, the answer is taken back. A confirmed `suspect` is one of `block`."""
    store, now = node.store, node.timeline.now()
    with store.lock:
        old = suspicion_of(store.get(SUSPICIONS), photo)
        key = suspect.key if suspect else None
        if old is None or (old.answer, old.suspect, old.block) == (answer, key, block):
            return
        suspicion = old.model_copy(
            update={"answer": answer, "answered_at": now, "suspect": key, "block": block}
        )
        _keep(store, suspicion)
        _enter_in_diary(node, suspicion, photo, suspect)
        for record in store.records("photo", last=1, subject=suspicion.camera):
            last = as_answered(store.get(SUSPICIONS), PhotoMessage.model_validate_json(record.payload))
            node.status.update(photos={**node.status.current.photos, suspicion.camera: last})
        alerts = _alerts_of(node, suspicion)
        first_ones = (each for each in alerts if "alert_id" not in each.evidence)
        title = suspect.title if suspect else ""
        node.journal.save(
            alerts=[answered_alert(each, len(alerts), now, answer, title) for each in first_ones]
        )


def teach(state: State, camera: str, memory: Memory) -> None:
    """Brings the camera's memory up to date with the answers. Store it in the same transaction."""
    for suspicion in state.get(SUSPICIONS):
        is_dismissed = suspicion.answer == "dismissed"
        if suspicion.camera == camera and suspicion.camera_passes_over != is_dismissed:
            for label, box in suspicion.marks:
                memory.answer(label, box, is_disease=not is_dismissed)
            _keep(state, suspicion.model_copy(update={"camera_passes_over": is_dismissed}))


def _keep(state: State, suspicion: Suspicion) -> None:
    suspicions = {each.photo_id: each for each in [*state.get(SUSPICIONS), suspicion]}
    state.put(SUSPICIONS, list(suspicions.values())[-_MOST_SUSPICIONS:])


def _enter_in_diary(
    node: Services, suspicion: Suspicion, photo: PhotoMessage, suspect: Suspect | None
) -> None:
    """A question is no sighting until it is answered."""
    entry_id = f"sighting/{sha256(suspicion.photo_id.encode()).hexdigest()[:16]}/0"
    if suspicion.answer is None and suspicion.kind != "alert":
        node.store.remove(entry_id)
        return
    if suspect is None and suspicion.answer is None:
        label = suspicion.marks[0].label
        suspect = next(
            (each for each in suspects_in(node, suspicion.block, photo.time) if each.is_called(label)), None
        )
    time, disease = min(photo.time, node.timeline.now()), suspect.disease if suspect else None
    add_entry(
        node.store, suspicion.block, Sighting(time, suspicion.camera, disease, suspicion.answer, id=entry_id)
    )


def _alerts_of(node: Services, suspicion: Suspicion) -> list[Alert]:
    records = islice(node.store.newest_first("alert"), _SEARCHED_ALERTS)
    alerts = (Alert.model_validate_json(record.payload) for record in records)
    return [each for each in alerts if each.evidence.get("photo_id") == suspicion.photo_id]
