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
from leafwatch.records.case import ASKED_FOR, Answer, Case, Mark
from leafwatch.records.diary import Sighting
from leafwatch.records.messages import PhotoMessage
from leafwatch.records.scan import WHOLE_PHOTO
from leafwatch.records.verdict import DISEASED
from leafwatch.store.entries import add_entry
from leafwatch.vision.memory import Memory, Report
from leafwatch.vision.suspects import Suspect, suspects
from leafwatch.vision.symptoms import answered_alert

CASES = StateKey[list[Case]]("cases", TypeAdapter(list[Case]), list)
_MOST_CASES = 100
_SEARCHED_ALERTS = 500


def suspects_in(node: Services, block: str | None, seen: datetime) -> list[Suspect]:
    site = next(each.site for each in node.config.all_blocks if each.name == block)
    return suspects(site, node.status.current.block(block).assessment.infections, seen)


def open_case(node: Services, photo: PhotoMessage, reports: Sequence[Report]) -> None:
    """An alert goes into the diary as well. A question joins its camera's open one, so that it asks once."""
    now, marks = node.timeline.now(), [Mark(each.label, each.box) for each in reports]
    is_alert, is_doubt = any(each.is_alert for each in reports), reports[0].kind == "doubt"
    case = Case(
        photo_id=photo.id,
        time=now,
        camera=photo.camera,
        block=photo.block,
        kind="alert" if is_alert else "doubt" if is_doubt else "first_day",
        marks=marks,
    )
    for asked in node.store.get(CASES):
        if asked.question(now) and (asked.camera, asked.kind) == (case.camera, case.kind):
            case = asked.model_copy(update={"marks": [*asked.marks, *marks]})
    _keep(node.store, case)
    _enter_in_diary(node, case, photo, None)


def case_of(cases: Sequence[Case], photo: PhotoMessage) -> Case | None:
    """The photo's own case, or one of that week which is about the same spots, or else a new one.

    It is None if the photo shows nothing to answer.
    """
    if own := next((each for each in cases if each.photo_id == photo.id), None):
        return own
    if not photo.symptoms:
        return None
    marks = [Mark(label, WHOLE_PHOTO) for label in photo.symptoms]
    if photo.aim:
        marks = [Mark(DISEASED, each.box) for each in photo.leaves if each.status == "ok" and each.box]
    for case in reversed(cases):
        # What a camera shows after a dismissal has grown since, or it would have been passed over.
        is_over = case.answer == "dismissed" and case.answered_at and photo.time > case.answered_at
        is_of_then = case.camera == photo.camera and abs(photo.time - case.time) < ASKED_FOR and not is_over
        if is_of_then and marks and all(mark.box != WHOLE_PHOTO and case.covers(mark.box) for mark in marks):
            return case
    return Case(
        photo_id=photo.id,
        time=photo.time,
        camera=photo.camera,
        block=photo.block,
        kind="unasked",
        marks=marks,
    )


def as_answered(cases: Sequence[Case], photo: PhotoMessage) -> PhotoMessage:
    """The stored verdict stays as it was. This copy shows no symptoms that the grower has dismissed."""
    case = case_of(cases, photo)
    if case is None or case.answer != "dismissed":
        return photo
    cause = Reason("spots-dismissed")
    cleared = {"status": "uncertain", "cause": cause, "symptoms": {}, "next_step": None, "advice": None}
    return photo.model_copy(update=cleared)


def answer_case(
    node: Services, photo: PhotoMessage, answer: Answer | None, block: str | None, suspect: Suspect | None
) -> None:
    """With None, the answer is taken back. A confirmed `suspect` is one of `block`."""
    store, now = node.store, node.timeline.now()
    with store.lock:
        old = case_of(store.get(CASES), photo)
        key = suspect.key if suspect else None
        if old is None or (old.answer, old.suspect, old.block) == (answer, key, block):
            return
        case = old.model_copy(update={"answer": answer, "answered_at": now, "suspect": key, "block": block})
        _keep(store, case)
        _enter_in_diary(node, case, photo, suspect)
        for record in store.records("photo", last=1, subject=case.camera):
            last = as_answered(store.get(CASES), PhotoMessage.model_validate_json(record.payload))
            node.status.update(photos={**node.status.current.photos, case.camera: last})
        alerts = _alerts_of(node, case)
        first_ones = (each for each in alerts if "alert_id" not in each.evidence)
        title = suspect.title if suspect else ""
        node.journal.save(
            alerts=[answered_alert(each, len(alerts), now, answer, title) for each in first_ones]
        )


def teach(state: State, camera: str, memory: Memory) -> None:
    """Brings the camera's memory up to date with the answers. Store it in the same transaction."""
    for case in state.get(CASES):
        is_dismissed = case.answer == "dismissed"
        if case.camera == camera and case.camera_passes_over != is_dismissed:
            for label, box in case.marks:
                memory.answer(label, box, is_disease=not is_dismissed)
            _keep(state, case.model_copy(update={"camera_passes_over": is_dismissed}))


def _keep(state: State, case: Case) -> None:
    cases = {each.photo_id: each for each in [*state.get(CASES), case]}
    state.put(CASES, list(cases.values())[-_MOST_CASES:])


def _enter_in_diary(node: Services, case: Case, photo: PhotoMessage, suspect: Suspect | None) -> None:
    """A question is no sighting until it is answered."""
    entry_id = f"sighting/{sha256(case.photo_id.encode()).hexdigest()[:16]}/0"
    if case.answer is None and case.kind != "alert":
        node.store.remove(entry_id)
        return
    if suspect is None and case.answer is None:
        label = case.marks[0].label
        suspect = next(
            (each for each in suspects_in(node, case.block, photo.time) if each.is_called(label)), None
        )
    time, disease = min(photo.time, node.timeline.now()), suspect.disease if suspect else None
    add_entry(node.store, case.block, Sighting(time, case.camera, disease, case.answer, id=entry_id))


def _alerts_of(node: Services, case: Case) -> list[Alert]:
    records = islice(node.store.newest_first("alert"), _SEARCHED_ALERTS)
    alerts = (Alert.model_validate_json(record.payload) for record in records)
    return [each for each in alerts if each.evidence.get("photo_id") == case.photo_id]
