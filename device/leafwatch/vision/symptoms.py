"""The alert that a camera's reports amount to, and the one that follows the grower's answer."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from pydantic import JsonValue

from leafwatch.base.class_names import everyday_name
from leafwatch.base.reason import Reason
from leafwatch.records.alert import Alert, Level, record_id
from leafwatch.records.messages import PhotoMessage
from leafwatch.records.scan import WHOLE_PHOTO, Box
from leafwatch.records.suspicion import Answer
from leafwatch.records.verdict import DISEASED
from leafwatch.vision.memory import Report
from leafwatch.vision.suspects import Suspect

VALID_FOR = timedelta(days=3)
_PLACES = (
    ("at-top-left", "at-top", "at-top-right"),
    ("at-left", "at-centre", "at-right"),
    ("at-bottom-left", "at-bottom", "at-bottom-right"),
)
_LEVELS: dict[Answer | None, Level] = {"dismissed": "none", "confirmed": "moderate", None: "high"}


def symptom_alert(
    node_id: str,
    now: datetime,
    photo: PhotoMessage,
    reports: Sequence[Report],
    suspects: Sequence[Suspect],
    more_evidence: Mapping[str, JsonValue],
    next_step: Reason | None,
) -> Alert:
    """The `reports` are of one label, the worst first."""
    label, camera = reports[0].label, photo.camera
    boxes = [each.box for each in reports if each.box != WHOLE_PHOTO]
    evidence: dict[str, JsonValue] = {
        "camera": camera,
        "confidence": reports[0].confidence,
        "photo_id": photo.id,
        "file": photo.file,
        "kept_as": photo.kept_as,
        "taken": photo.time.isoformat(),
        **more_evidence,
    }
    if label != DISEASED:
        reasons = [Reason("disease-seen", camera=camera, disease=everyday_name(label))]
    elif boxes:
        places = list(dict.fromkeys(map(_place, boxes)))[:3]
        is_new = reports[0].kind == "new"
        reasons = [Reason("symptoms-new" if is_new else "symptoms-growing", camera=camera, places=places)]
    else:
        reasons = [Reason("symptoms-seen", camera=camera)]
    if boxes:
        evidence["new_spots"] = [list(box) for box in boxes]
    likeliest = next((each for each in suspects if label == DISEASED or each.is_called(label)), None)
    if likeliest and (infection := likeliest.due_from):
        code = "symptoms-due" if label == DISEASED else "symptoms-stem-from"
        reasons.append(Reason(code, disease=likeliest.title, infected=infection.time))
        evidence["infection_id"] = infection.id
    return Alert(
        # A folder's backlog may bring two alerts in one second.
        id=record_id(node_id, label, now, "symptom", camera, photo.id[-8:]),
        time=now,
        node=node_id,
        kind="symptom",
        subject=label,
        level="high",
        reasons=[*reasons, *([next_step] if next_step else [])],
        evidence=evidence,
        valid_until=now + VALID_FOR,
    ).in_block(photo.block)


def answered_alert(alert: Alert, number: int, now: datetime, answer: Answer | None, disease: str) -> Alert:
    """It takes the place of `alert`. With no `answer`, the last one was taken back, and the alarm returns."""
    camera = str(alert.evidence["camera"])
    if answer == "confirmed":
        reason = Reason("symptoms-confirmed", camera=camera, disease=disease)
    else:
        reason = Reason("symptoms-dismissed" if answer else "symptoms-reopened", camera=camera)
    evidence = {name: value for name, value in alert.evidence.items() if name != "jpeg_base64"}
    return alert.model_copy(
        update={
            "id": f"{alert.id}/answer-{number}",
            "time": now,
            "level": _LEVELS[answer],
            "reasons": [reason],
            "evidence": evidence | {"answer": answer, "alert_id": alert.id},
            "valid_until": now + VALID_FOR,
        }
    )


def _place(box: Box) -> Reason:
    left, top, width, height = box
    return Reason(_PLACES[min(2, int(3 * (top + height / 2)))][min(2, int(3 * (left + width / 2)))])
