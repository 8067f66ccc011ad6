"""Notices a camera that seems to work and yet would miss a disease."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from leafwatch.base.reason import Reason
from leafwatch.records.verdict import Aim, Verdict

RECENT_PHOTOS = 20
_FEWEST_PHOTOS = 8
_MENDED_AFTER = 4
RECENT_DAYS = 4

# By the cause, or else by the status.
_CURES = {
    "photo-colour-cast": Reason("mend-colour"),
    "no-leaf": Reason("aim-at-leaves"),
    "unfamiliar": Reason("aim-at-crop"),
    "uncertain": Reason("check-aim"),
    "poor_image": Reason("clean-lens"),
    "unreadable": Reason("save-whole-files"),
}


def could_judge(verdict: Verdict) -> bool:
    """Whether a lesion would have been seen. Among many near leaves, one is usually in doubt."""
    if verdict.aim and verdict.status in ("ok", "uncertain"):
        return bool(verdict.aim.judged_pct) and not verdict.aim.too_far
    return verdict.status == "ok"


def why_unjudged(verdict: Verdict) -> tuple[Reason, Reason]:
    """The cause, and what to do about it at the camera."""
    if verdict.aim and verdict.aim.too_far:
        return Reason("leaves-too-far"), verdict.next_step or Reason("check-aim")
    # A verdict that an earlier release stored has only its sentence.
    cause = verdict.cause or Reason("quoted", text=verdict.reason or "")
    return cause, _CURES.get(cause.code) or _CURES.get(verdict.status, Reason("check-aim"))


def photo_problem(camera: str, recent: Sequence[Verdict], is_standing: bool = False) -> Reason | None:
    """What is most often wrong with the camera's recent photos, if too few of them could be judged.

    A fault that `is_standing` ends only with several good photos in a row, so that it does not come and go.
    """
    unjudged = [verdict for verdict in recent if not could_judge(verdict)]
    unfamiliar = sum(verdict.status == "unfamiliar" for verdict in recent)
    is_often = len(unjudged) >= 0.8 * len(recent) or unfamiliar > len(recent) / 2
    is_mended = all(map(could_judge, recent[-_MENDED_AFTER:]))
    if len(recent) < _FEWEST_PHOTOS or is_mended or not (is_often or is_standing):
        return None
    explained = [why_unjudged(verdict) for verdict in reversed(unjudged)]
    counts = Counter(cause.code for cause, _ in explained)
    cause, cure = max(explained, key=lambda each: counts[each[0].code])
    return Reason(
        "camera-would-miss", camera=camera, unjudged=len(unjudged), total=len(recent), cause=cause, cure=cure
    )


def framing(aim: Aim) -> Reason:
    return Reason("camera-framing", judged_pct=aim.judged_pct, leaf_px=aim.leaf_px, needed_px=aim.needed_px)


def silence(camera: str, days_with_photos: Sequence[int], today: int) -> Reason | None:
    """A folder is at fault if it was fed steadily and no longer is, but not if it is used now and then."""
    if len(days_with_photos) < RECENT_DAYS:
        return None
    longest_pause = max(later - earlier for earlier, later in pairwise(days_with_photos))
    pause = today - days_with_photos[-1]
    return Reason("camera-folder-silent", camera=camera, days=pause) if pause > 2 * longest_pause else None
