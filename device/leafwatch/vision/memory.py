"""What a camera has seen, and the rule that makes alerts and questions of it. Light to import: no NumPy.

A fixed camera is judged against its own past: a spot is told when it is new or has grown, and has stayed
while the light changed. Photos of anything else have no past, and are told by their label.
"""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from statistics import median
from typing import Literal, NamedTuple

from pydantic import AwareDatetime, BaseModel, ConfigDict

from leafwatch.records.scan import WHOLE_PHOTO, Box, overlap

STRONG_CONFIDENCE = 0.95
_REPEAT_WITHIN_PHOTOS = 10

# Times are in hours of watching.
_FIRST_DAY, _LIGHT_CHANGES, _DOUBT_LASTS, _OUTBREAK_ENDS, _LESSON_LASTS = 24, 2, 72, 7 * 24, 90 * 24
_PAUSE, _PAUSE_NEARBY = 12, 96  # after an alert, before the next
_LEAST_STEP, _STEP_WITHOUT_CLOCK = 0.25, 1
_RECENT_FRAMES, _CONFIRMING_FRAMES = 5, 3
# Levels are log-odds above the model's bar for a symptom.
_UNSEEN, _GROWTH = -9.0, 1.2
# In shares of the photo: how far wind moves a leaf, and how far one leaf and one outbreak reach.
_SWAY, _ONE_LEAF, _NEARBY = 0.02, 0.1, 0.3
_ALIKE, _THE_SAME = 0.5, 0.85  # the likeness of two looks in one place, and nearby
_MOST_SPOTS = 100


class Sight(NamedTuple):
    """Something in one photo that may be a symptom."""

    label: str
    box: Box
    confidence: float
    level: float = 0
    """From 0 up it is a symptom, and below that a doubt."""
    look: bytes = b""
    """How the large network sees it, at any light: a direction, with 128 for 0."""


Kind = Literal["new", "growing", "first_day", "doubt"]


class Report(NamedTuple):
    """An alert is for a `new` or `growing` spot; the other kinds are questions."""

    kind: Kind
    label: str
    box: Box
    confidence: float

    @property
    def is_alert(self) -> bool:
        return self.kind in ("new", "growing")


class _Stored(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", defer_build=True)


class Spot(_Stored):
    box: Box
    look: bytes
    first_seen: float
    last_seen: float
    levels: list[float] = []
    """In the last frames."""
    usual: float | None = None
    """The level that it had on the first day, or when it was dismissed."""
    state: Literal["watched", "asked", "told", "dismissed"] = "watched"
    shown_box: Box | None = None
    told_at: float | None = None

    def likeness(self, sight: Sight) -> float:
        """Above 0 if that may be this spot. Leaves move, so a close likeness counts nearby too."""
        alike = _likeness(self.look, sight.look)
        if _is_near(self.box, sight.box, _SWAY):
            return alike * (alike >= _ALIKE)
        return alike * (alike >= _THE_SAME and _is_near(self.box, sight.box, _ONE_LEAF))

    def is_like(self, other: "Spot", reach: float) -> bool:
        return _is_near(self.box, other.box, reach) and _likeness(self.look, other.look) >= _ALIKE

    def stays_above(self, level: float) -> bool:
        return self.levels[-1] >= level and sum(each >= level for each in self.levels) >= _CONFIRMING_FRAMES


class Outbreak(_Stored):
    last_seen: float
    photos_since: int = 0
    is_told: bool = False


class Memory(_Stored):
    """Stored with each verdict, so that evidence adds up across restarts."""

    hours: float = 0
    last_photo: AwareDatetime | None = None
    view: bytes = b""
    """A small grey copy of the last frame that differed from the one before."""
    view_since: float = 0
    watched_since: float | None = None
    spots: list[Spot] = []
    outbreaks: dict[str, Outbreak] = {}

    def advance(self, time: datetime, has_clock: bool = True) -> None:
        """A clock may stand still or jump, and a node on a timer counts only its waking seconds."""
        if self.last_photo:
            passed = min((time - self.last_photo) / timedelta(hours=1), _OUTBREAK_ENDS + 1)
            self.hours += max(passed, _LEAST_STEP if has_clock else _STEP_WITHOUT_CLOCK)
        self.last_photo = time

    def see_photo(self, sights: Sequence[Sight]) -> list[Report]:
        """Of any plant. A label is told on one strong photo or two weaker ones, once in an outbreak."""
        for label, outbreak in list(self.outbreaks.items()):
            outbreak.photos_since += 1
            was_a_fluke = not outbreak.is_told and outbreak.photos_since > _REPEAT_WITHIN_PHOTOS
            if was_a_fluke or self.hours - outbreak.last_seen > _OUTBREAK_ENDS:
                del self.outbreaks[label]
        reports = []
        worst = {
            each.label: each for each in sorted(sights, key=lambda each: each.confidence) if each.level >= 0
        }
        for label, sight in worst.items():
            is_repeat = label in self.outbreaks
            outbreak = self.outbreaks.setdefault(label, Outbreak(last_seen=self.hours))
            outbreak.last_seen, outbreak.photos_since = self.hours, 0
            if not outbreak.is_told and (is_repeat or sight.confidence >= STRONG_CONFIDENCE):
                outbreak.is_told = True
                reports.append(Report("new", label, sight.box, sight.confidence))
                if sight.box != WHOLE_PHOTO:  # the next photos may show that the camera is fixed
                    self._show(self._follow(sight), sight, "new")
        return reports

    def see_frame(self, sights: Sequence[Sight]) -> list[Report]:
        """Of the fixed view, and only one that could be judged. The sights come worst first."""
        if self.watched_since is None:
            self.watched_since = self.hours
        is_first_day = self.hours - self.watched_since <= _FIRST_DAY
        self._forget()
        for spot in self.spots:
            spot.levels = [*spot.levels, _UNSEEN][-_RECENT_FRAMES:]
        seen: dict[int, tuple[Spot, Sight]] = {}
        for sight in sights:
            spot = self._follow(sight)
            seen.setdefault(id(spot), (spot, sight))
        due = []
        for spot, sight in seen.values():
            spot.levels[-1] = round(sight.level, 2)
            if is_first_day and spot.state != "dismissed":
                spot.usual = _typical(spot.levels)
            if kind := self._news(spot):
                due.append((spot, sight, kind))
        alerts = [each for each in due if each[2] in ("new", "growing")]
        return [self._show(*each) for each in alerts or due]

    def passes_over(self, sight: Sight) -> bool:
        """Whether the grower has said that this very thing is no disease, and it is no worse now."""
        spot = self._match(sight)
        return spot is not None and spot.state == "dismissed" and sight.level < _grown(spot)

    def answer(self, label: str, box: Box, is_disease: bool) -> None:
        """What the grower says of a spot. It may be said again, and the other way round."""
        spots = [each for each in self.spots if each.shown_box == tuple(box)]
        if not spots and tuple(box) != WHOLE_PHOTO:
            spots = [each for each in self.spots if overlap(each.box, box)]
        # The grower has seen the rest of that leaf too.
        spots += [each for each in self.spots if any(each.is_like(one, _ONE_LEAF) for one in spots)]
        for spot in spots:
            spot.state = "told" if is_disease else "dismissed"
            if not is_disease:
                spot.told_at, spot.usual = None, max(spot.usual or 0, *spot.levels)
        if not is_disease:
            self.outbreaks.pop(label, None)

    def _news(self, spot: Spot) -> Kind | None:
        age = self.hours - spot.first_seen
        if spot.state == "told" or age < _LIGHT_CHANGES:
            return None
        if spot.stays_above(_grown(spot)):
            return None if self._must_wait(spot) else "new" if spot.usual is None else "growing"
        shown = (each for each in self.spots if each.state in ("asked", "told"))
        if spot.state != "watched" or any(_is_near(each.box, spot.box, _ONE_LEAF) for each in shown):
            return None
        if spot.usual is not None and spot.stays_above(0) and (spot.usual >= 0 or age <= 2 * _FIRST_DAY):
            return "first_day"
        return "doubt" if age >= _DOUBT_LASTS and _UNSEEN not in spot.levels else None

    def _must_wait(self, spot: Spot) -> bool:
        """A disease that spreads is told again only now and then. Anything else hardly waits."""
        return any(
            self.hours < each.told_at + (_PAUSE_NEARBY if each.is_like(spot, _NEARBY) else _PAUSE)
            for each in self.spots
            if each.told_at is not None
        )

    def _show(self, spot: Spot, sight: Sight, kind: Kind) -> Report:
        report = Report(kind, sight.label, sight.box, sight.confidence)
        spot.shown_box, spot.look, spot.state = sight.box, sight.look, "told" if report.is_alert else "asked"
        if report.is_alert:
            spot.told_at = self.hours
        return report

    def _match(self, sight: Sight) -> Spot | None:
        best = max(self.spots, key=lambda each: each.likeness(sight), default=None)
        return best if best and best.likeness(sight) > 0 else None

    def _follow(self, sight: Sight) -> Spot:
        spot = self._match(sight)
        if spot is None:
            now = self.hours
            spot = Spot(box=sight.box, look=sight.look, first_seen=now, last_seen=now, levels=[sight.level])
            self.spots.append(spot)
        if spot.last_seen < self.hours:
            spot.box, spot.last_seen = sight.box, self.hours
            if spot.state != "dismissed":  # or a lesson could creep onto a real lesion
                spot.look = sight.look or spot.look
        return spot

    def _forget(self) -> None:
        def is_kept(spot: Spot) -> bool:
            unseen = self.hours - spot.last_seen
            if spot.state == "watched" and spot.usual is None:
                return max(spot.levels) > _UNSEEN and unseen <= _OUTBREAK_ENDS
            return unseen <= (_LESSON_LASTS if spot.state == "dismissed" else _OUTBREAK_ENDS)

        kept = sorted(filter(is_kept, self.spots), key=lambda each: (each.state != "watched", each.last_seen))
        self.spots = kept[-_MOST_SPOTS:]


def _grown(spot: Spot) -> float:
    """The level from which a spot deserves an alert."""
    return 0 if spot.usual is None else max(0, spot.usual + _GROWTH)


def _typical(levels: list[float]) -> float:
    return median(each for each in levels if each > _UNSEEN)


def _likeness(one: bytes, other: bytes) -> float:
    if not one or not other:  # from a model that takes no second look
        return _ALIKE
    first, second = ([each - 128 for each in look] for look in (one, other))
    product = sum(a * b for a, b in zip(first, second, strict=False))
    return product / (math.hypot(*first) * math.hypot(*second) or 1)


def _is_near(box: Box, other: Box, reach: float) -> bool:
    left, top, width, height = box
    return overlap((left - reach, top - reach, width + 2 * reach, height + 2 * reach), other)
