"""A leaf sensor's wet threshold, from readings of it dry and then misted."""

from collections.abc import Sequence
from statistics import median

from leafwatch.base.errors import InputError

# Dew starts as a faint film, and a missed wet hour costs more than a false one: stay near the dry end.
_SHARE_OF_RISE = 0.2
_SMALLEST_RISE_PCT = 2


def wet_threshold(dry: Sequence[float], wet: Sequence[float]) -> float:
    """Near the dry end, but clear of the dry readings' own scatter."""
    rise = median(wet) - max(dry)
    scatter = max(dry) - min(dry)
    if rise < max(_SMALLEST_RISE_PCT, 2 * scatter):
        raise InputError(
            f"the sensor read {min(dry):g} to {max(dry):g} % dry and {median(wet):g} % wet, too close to "
            "tell apart; let it dry fully and try again, and check that the profile is this sensor's"
        )
    return round(max(dry) + max(_SHARE_OF_RISE * rise, scatter), 1)
