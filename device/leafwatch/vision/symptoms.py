"""When verdicts amount to a symptom alert: on one strong photo or two weaker ones, once per outbreak."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

from pydantic import AwareDatetime, BaseModel, JsonValue

from leafwatch.base.class_names import everyday_name
from leafwatch.records.alert import Alert, record_id
from leafwatch.records.scan import Box
from leafwatch.records.verdict import DISEASED

STRONG_CONFIDENCE = 0.95
REPEAT_WITHIN_PHOTOS = 10
OUTBREAK_ENDS_AFTER = timedelta(days=7)
VALID_FOR = timedelta(days=3)


@dataclass(frozen=True)
class Infection:
    """An infection period that was alerted, and when and how it would show."""

    alert: Alert
    symptom_labels: Sequence[str]
    incubation_days: tuple[float, float]

    def is_due(self, time: datetime) -> bool:
        shortest, longest = self.incubation_days
        return shortest <= (time - self.alert.time) / timedelta(days=1) <= longest


class Outbreak(BaseModel):
    start: AwareDatetime
    last_seen: AwareDatetime
    photos_since: int = 0
    alerted: bool = False


class Symptoms(BaseModel):
    """One camera's outbreaks by label. Stored with each verdict, so evidence adds up across restarts."""

    outbreaks: dict[str, Outbreak] = {}

    def see(self, now: datetime, symptoms: Mapping[str, float]) -> list[str]:
        """Takes one photo's trusted findings, and returns the labels that now deserve an alert."""
        for label, outbreak in list(self.outbreaks.items()):
            outbreak.photos_since += 1
            was_a_fluke = not outbreak.alerted and outbreak.photos_since > REPEAT_WITHIN_PHOTOS
            if was_a_fluke or abs(now - outbreak.last_seen) > OUTBREAK_ENDS_AFTER:
                del self.outbreaks[label]
        confirmed = []
        for label, confidence in symptoms.items():
            is_repeat = label in self.outbreaks
            outbreak = self.outbreaks.setdefault(label, Outbreak(start=now, last_seen=now))
            outbreak.last_seen, outbreak.photos_since = now, 0
            if not outbreak.alerted and (is_repeat or confidence >= STRONG_CONFIDENCE):
                outbreak.alerted = True
                confirmed.append(label)
        return confirmed


def probable_cause(label: str, seen: datetime, infections: Sequence[Infection]) -> Infection | None:
    """The latest infection whose symptoms are due; of this disease, if the symptoms have a name."""
    spelling = _letters(label)
    causes = [
        infection
        for infection in infections
        if infection.is_due(seen)
        and (label == DISEASED or spelling in map(_letters, infection.symptom_labels))
    ]
    return max(causes, key=lambda infection: infection.alert.time, default=None)


def symptom_alert(
    node_id: str,
    camera: str,
    label: str,
    confidence: float,
    outbreak: Outbreak,
    cause: Infection | None,
    evidence: Mapping[str, JsonValue],
    zone: tzinfo,
    new_spots: Sequence[Box] = (),
    advice: str | None = None,
) -> Alert:
    """`new_spots` are where a fixed camera has not seen symptoms before."""
    if new_spots:
        places = " and ".join(list(dict.fromkeys(map(_place, new_spots)))[:3])
        seen = f"new symptoms {places} of its picture"
    else:
        how_sure = (
            f"{int(confidence * 100)} % sure" if confidence >= STRONG_CONFIDENCE else "on a second photo"
        )
        seen = f"{'symptoms of a disease' if label == DISEASED else everyday_name(label)} ({how_sure})"
    message = f"Camera {camera} sees {seen}; go and look at the leaves."
    evidence = {"camera": camera, "confidence": confidence, **evidence}
    if new_spots:
        evidence["new_spots"] = [list(box) for box in new_spots]
    if cause:
        infected = cause.alert.time.astimezone(zone)
        period = f"the infection period of {infected.day} {infected:%B}"
        if label == DISEASED:
            message += f" Symptoms of {cause.alert.subject.replace('-', ' ')} are due now, from {period}."
        else:
            message += f" It probably stems from {period}."
        evidence["infection_id"] = cause.alert.id
    if advice:
        message += f" {advice}"
    return Alert(
        id=record_id(node_id, label, outbreak.start, "symptom", camera),
        time=outbreak.last_seen,
        node=node_id,
        kind="symptom",
        subject=label,
        level="high",
        message=message,
        evidence=evidence,
        valid_until=outbreak.last_seen + VALID_FOR,
    )


def _place(box: Box) -> str:
    left, top, width, height = box
    row = ("top", "", "bottom")[min(2, int(3 * (top + height / 2)))]
    column = ("left", "", "right")[min(2, int(3 * (left + width / 2)))]
    return f"at the {' '.join(filter(None, (row, column))) or 'centre'}"


def _letters(label: str) -> str:
    return "".join(filter(str.isalnum, label.casefold()))
