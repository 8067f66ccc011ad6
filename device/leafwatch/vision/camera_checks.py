"""Notices a camera that seems to work and yet would miss a disease."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from leafwatch.records.verdict import Aim, Verdict

RECENT_PHOTOS = 20
_FEWEST_PHOTOS = 8
RECENT_DAYS = 4

CURES = {
    "unfamiliar": (
        "Aim it at leaves of the model's crop, or train a model on about 30 of its own photos a class, "
        "with `leafwatch-train leaf`."
    ),
    "uncertain": "Move it closer, or train a model on its own photos, with `leafwatch-train leaf`.",
    "poor_image": "Clean the lens, and check its focus and its daylight hours.",
    "unreadable": "Have it save whole JPEG or PNG files.",
}


def photo_problem(camera: str, statuses: Sequence[str], latest: Verdict | None = None) -> str | None:
    """What is wrong and how to mend it, given the statuses of the camera's recent photos."""
    counts = Counter(statuses)
    answered = counts.pop("ok", 0)
    aim = latest.aim if latest else None
    # Among many leaves one is usually in doubt, yet a lesion would be seen.
    if aim and aim.judged_pct and not aim.too_far:
        answered += counts.pop("uncertain", 0)
    if len(statuses) < _FEWEST_PHOTOS or not counts:
        return None
    if answered > len(statuses) / 5 and counts["unfamiliar"] <= len(statuses) / 2:
        return None
    status, count = counts.most_common(1)[0]
    if latest and aim and aim.too_far:
        return (
            f"Camera {camera} would miss a disease: the leaves are too far away or blurred. {latest.advice}"
        )
    if latest and aim and status == latest.status == "uncertain":
        return f"Camera {camera} would miss a disease: {latest.reason}. Check its aim and its `regions`."
    return (
        f"Camera {camera} would miss a disease: {count} of its last {len(statuses)} photos "
        f"are {status.replace('poor_image', 'dark, glaring or blurred')}. {CURES[status]}"
    )


def describe_aim(aim: Aim) -> str:
    return (
        f"Leaves near enough to judge fill {aim.judged_pct} % of the picture. "
        f"The nearer ones are about {aim.leaf_px} pixels long, and {aim.needed_px} are needed."
    )


def silence(camera: str, days_with_photos: Sequence[int], today: int) -> str | None:
    """A folder that was fed steadily, and no longer is. One that is used now and then says nothing."""
    if len(days_with_photos) < RECENT_DAYS:
        return None
    longest_pause = max(later - earlier for earlier, later in pairwise(days_with_photos))
    pause = today - days_with_photos[-1]
    if pause <= 2 * longest_pause:
        return None
    return f"No photo has reached camera {camera} for {pause} days; check whatever fills its folder."
