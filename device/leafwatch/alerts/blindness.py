"""Notices a camera that takes photos and yet can tell nothing from them."""

from collections import Counter
from collections.abc import Sequence

RECENT_PHOTOS = 20
_FEWEST_PHOTOS = 8

CURES = {
    "unfamiliar": (
        "Aim it at leaves of the model's crop, or train a model on about 30 of its own photos a class, "
        "with `leafwatch-train leaf`."
    ),
    "uncertain": "Move it closer, or train a model on its own photos, with `leafwatch-train leaf`.",
    "poor_image": "Clean the lens, and check its focus and its daylight hours.",
    "unreadable": "Have it save whole JPEG or PNG files.",
}


def blindness(camera: str, statuses: Sequence[str]) -> str | None:
    """What is wrong and how to mend it, given the statuses of the camera's recent photos."""
    counts = Counter(statuses)
    answered = counts.pop("ok", 0)
    if len(statuses) < _FEWEST_PHOTOS or not counts:
        return None
    if answered > len(statuses) / 5 and counts["unfamiliar"] <= len(statuses) / 2:
        return None
    status, count = counts.most_common(1)[0]
    return (
        f"Camera {camera} would miss a disease: {count} of its last {len(statuses)} photos "
        f"are {status.replace('poor_image', 'dark, glaring or blurred')}. {CURES[status]}"
    )
