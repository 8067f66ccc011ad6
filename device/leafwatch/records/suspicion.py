"""Spots that a camera has put to the grower, and the grower's answer."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from pydantic import AwareDatetime, BaseModel, ConfigDict

from leafwatch.base.reason import Reason
from leafwatch.records.scan import WHOLE_PHOTO, Box, overlap

Answer = Literal["confirmed", "dismissed"]
ASKED_FOR = timedelta(days=7)


class Mark(NamedTuple):
    label: str
    box: Box


class Suspicion(BaseModel):
    """A suspicion begins with an `alert`, with a question, or when the grower answers a photo `unasked`."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    photo_id: str
    time: AwareDatetime
    camera: str
    block: str | None
    kind: Literal["alert", "first_day", "doubt", "unasked"]
    marks: list[Mark]
    answer: Answer | None = None
    answered_at: AwareDatetime | None = None
    suspect: str | None = None
    """The key of the confirmed disease, among the suspects of `block`."""
    camera_passes_over: bool = False
    """The camera's memory holds a dismissal. It learns of each answer with its next photo."""

    def question(self, now: datetime) -> Reason | None:
        """What the camera asks, until that is answered or a week old."""
        if self.kind in ("alert", "unasked") or self.answer or abs(now - self.time) >= ASKED_FOR:
            return None
        return Reason("ask-first-day" if self.kind == "first_day" else "ask-doubt", camera=self.camera)

    def covers(self, box: Box) -> bool:
        return any(mark.box != WHOLE_PHOTO and overlap(mark.box, box) for mark in self.marks)
