"""A fixed camera's memory of where it saw symptoms. A lesion stays put, and a fleck of sun does not."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from pydantic import AwareDatetime, BaseModel

from leafwatch.records.scan import Box, overlap
from leafwatch.records.verdict import Finding
from leafwatch.vision.symptoms import OUTBREAK_ENDS_AFTER, STRONG_CONFIDENCE

QUIET_FOR = timedelta(days=2)
QUIET_PHOTOS = 48  # in its place, where there is no clock: a node on a timer counts only its waking seconds
_EARLIER_PHOTOS = 4
_SWAY = 0.02  # of the photo: how far wind moves a leaf
_MOST_KNOWN = 200


class KnownSpot(BaseModel):
    box: Box
    last_seen: AwareDatetime
    alerted: bool = False


class Spots(BaseModel):
    """Stored with each verdict, so that evidence adds up across restarts."""

    known: list[KnownSpot] = []
    earlier: list[list[Box]] = []
    """For each of the last judged photos, its spots that were not known."""
    last_alert: AwareDatetime | None = None
    photos_since_alert: int = 0

    def see(self, now: datetime, findings: Sequence[Finding], has_clock: bool = True) -> list[Box]:
        """Takes the spots of one judged photo, and returns those that deserve an alert now.

        Each place is alerted once. One that appears soon after an alert waits for the next.
        """
        self.known = [spot for spot in self.known if abs(now - spot.last_seen) <= OUTBREAK_ENDS_AFTER]
        new, visible = [], []
        for finding in findings:
            if (box := finding.box) is None:
                continue
            same = [spot for spot in self.known if _is_near(box, spot.box)]
            if not same and finding.status == "ok":
                new.append(box)
                if self._is_confirmed(box, finding.confidence or 0):
                    same = [KnownSpot(box=box, last_seen=now)]
                    self.known = [*self.known, *same][-_MOST_KNOWN:]
            for spot in same:
                spot.last_seen = now
            visible += same
        self.earlier = [*self.earlier, new][-_EARLIER_PHOTOS:]
        untold = [spot for spot in visible if not spot.alerted]
        self.photos_since_alert += 1
        is_soon = self.last_alert and abs(now - self.last_alert) < QUIET_FOR
        if not untold or (is_soon and (has_clock or self.photos_since_alert < QUIET_PHOTOS)):
            return []
        for spot in untold:
            spot.alerted = True
        self.last_alert, self.photos_since_alert = now, 0
        return [spot.box for spot in untold]

    def _is_confirmed(self, box: Box, confidence: float) -> bool:
        """By its place; or, for a camera or leaves that move, by symptoms in photo after photo."""
        repeats = sum(any(_is_near(box, other) for other in photo) for photo in self.earlier)
        is_persistent = sum(map(bool, self.earlier)) == _EARLIER_PHOTOS
        return repeats >= (1 if confidence >= STRONG_CONFIDENCE else 2) or is_persistent


def _is_near(box: Box, other: Box) -> bool:
    left, top, width, height = box
    return overlap((left - _SWAY, top - _SWAY, width + 2 * _SWAY, height + 2 * _SWAY), other)
