"""Finds the damage that lost packets leave in a frame, which decoders report as success. Needs no OpenCV."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

SAMPLED_SIDE = 320
_DAMAGED_SHARE = 0.08
_LAG = 4


def find_damage(frame: NDArray[Any]) -> str | None:
    """What is wrong with an RGB or BGR frame, if a band of it is not picture."""
    step = max(max(frame.shape[:2]) // SAMPLED_SIDE, 1)
    sample = frame[::step, ::step].astype(np.int16)
    if min(sample.shape[:2]) < 8 * _LAG:
        return None
    blue, green, red = sample[..., 0], sample[..., 1], sample[..., 2]
    down = np.abs(green[_LAG:] - green[:-_LAG])
    across = np.abs(green[:, _LAG:] - green[:, :-_LAG])[_LAG:]
    # Missing data decodes as YUV zero, a green without red or blue that no lens delivers.
    is_green = ((blue < 10) & (red < 10) & (green > 100))[_LAG:] & (down <= 1)
    if is_green.mean() > _DAMAGED_SHARE:
        return "is flat green where the picture should be"
    # A smear repeats the last good row downwards: it has edges across, and none down.
    is_smeared = (across.max(axis=1) > 16) & (down.mean(axis=1) < 0.1 * across.mean(axis=1))
    if _longest_run(is_smeared) > _DAMAGED_SHARE * len(is_smeared):
        return "is smeared"
    return None


def _longest_run(flags: NDArray[Any]) -> int:
    breaks = np.flatnonzero(~np.concatenate([[False], flags, [False]]))
    return int(np.diff(breaks).max()) - 1
