"""Which parts of a camera's photos are judged. Light to import: no OpenCV, no ONNX Runtime."""

from typing import Annotated

from pydantic import AfterValidator, Field

from leafwatch.base.settings import Settings

Box = tuple[float, float, float, float]
"""Left, top, width and height, as fractions of the upright photo."""

WHOLE_PHOTO: Box = (0.0, 0.0, 1.0, 1.0)


def overlap(one: Box, other: Box) -> bool:
    return all(one[at] < other[at] + other[at + 2] and other[at] < one[at] + one[at + 2] for at in (0, 1))


def _inside_photo(box: Box) -> Box:
    left, top, width, height = box
    if min(left, top) < 0 or min(width, height) < 0.02 or max(left + width, top + height) > 1.001:
        raise ValueError(
            "a region is [left, top, width, height] in fractions of the photo, at least 0.02 across "
            "and inside it; the right half is [0.5, 0, 0.5, 1]"
        )
    return box


class ScanSettings(Settings):
    regions: tuple[Annotated[Box, AfterValidator(_inside_photo)], ...] = Field(
        (),
        max_length=32,
        description="Parts to judge, each [left, top, width, height] from 0 to 1. Default: the whole photo.",
    )
    tiles: int = Field(
        1,
        ge=1,
        le=12,
        description="How many leaves fit along a region's longer side; it is scanned in tiles of that size.",
    )
    lesion_area: bool = Field(
        False, description="Also measure the yellow or brown share of each leaf, on a plain background."
    )
