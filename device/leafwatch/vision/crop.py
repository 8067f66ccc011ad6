"""Cuts one leaf or tile out of a photo, as a photo of its own that can be labelled and trained on."""

import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from leafwatch.records.scan import Box
from leafwatch.vision.decode import Pixels, decode, read_photo
from leafwatch.vision.locate import Sheet, find_sheet, thumbnail
from leafwatch.vision.outlines import Floats

_CROP_PX = 512
_FINEST_SHORTEST_SIDE = 1200  # bounds the memory
_PAPER_AROUND = 0.25  # on each side, of the leaf's length: the trainer finds a leaf by the paper around it
_AROUND_A_PLACE = 1.3  # leaf lengths, since a spot is seldom in the leaf's middle
_SAME_BOX = 0.04


def crop_leaf(photo: Path, box: Box, leaf_px: int = 0) -> tuple[bytes, Box]:
    """A JPEG, and the box of the leaf itself.

    A leaf on a sheet gets paper around it, and none of its neighbours.
    With `leaf_px`, the box is only a place on a leaf of about that length.
    """
    pixels, shrunk_by = decode(read_photo(photo), min(_CROP_PX / max(*box[2:], 0.01), _FINEST_SHORTEST_SIDE))
    height, width = pixels.shape[:2]
    left, top, across, down = np.multiply(box, (width, height) * 2).round().astype(int).tolist()
    if leaf_px:
        wide, tall = max(leaf_px / shrunk_by / width, box[2]), max(leaf_px / shrunk_by / height, box[3])
        box = (box[0] + (box[2] - wide) / 2, box[1] + (box[3] - tall) / 2, wide, tall)
    sheet = None if leaf_px else find_sheet(thumbnail(pixels))
    own = next((each for each in sheet.outlines if _fills(each, box)), None) if sheet else None
    if sheet and own is not None:
        margin = round(_PAPER_AROUND * max(across, down))
        pixels = _alone(pixels, sheet, own, margin)
        across, down = across + 2 * margin, down + 2 * margin
    elif leaf_px:
        side = max(round(_AROUND_A_PLACE * leaf_px / shrunk_by), across, down)
        left, top = (
            min(left + (across - side) // 2, width - side),
            min(top + (down - side) // 2, height - side),
        )
        across = down = side
    left, top = min(max(left, 0), width - 1), min(max(top, 0), height - 1)
    part, jpeg = pixels[top : top + max(down, 1), left : left + max(across, 1)], io.BytesIO()
    Image.fromarray(part).save(jpeg, "JPEG", quality=95)
    return jpeg.getvalue(), box


def _fills(outline: Floats, box: Box) -> bool:
    corners = (box[0], box[1], box[0] + box[2], box[1] + box[3])
    return bool(np.allclose([*outline.min(axis=0), *outline.max(axis=0)], corners, atol=_SAME_BOX))


def _alone(pixels: Pixels, sheet: Sheet, own: Floats, margin: int) -> Pixels:
    """The photo with the other leaves painted over, and with more paper on every side."""
    height, width = pixels.shape[:2]
    others = [(each * (width, height)).astype(np.int32) for each in sheet.outlines if each is not own]
    hidden = np.zeros((height, width), np.uint8)
    cv2.fillPoly(hidden, others, (1,))
    cv2.polylines(hidden, others, True, (1,), thickness=max(2, max(width, height) // 30))
    outline = (own * (width, height)).astype(np.int32)
    around = np.zeros_like(hidden)
    cv2.polylines(around, [outline], True, (1,), thickness=max(2, margin))
    for mask in (hidden, around):
        cv2.fillPoly(mask, [outline], (0,))
    alone = np.pad(pixels, ((margin, margin), (margin, margin), (0, 0)))
    alone[np.pad(hidden, margin, constant_values=1) > 0] = np.median(pixels[around > 0], axis=0)
    return alone
