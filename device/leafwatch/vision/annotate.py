"""Draws what the model saw: each leaf or tile with its finding, and beneath, the pictures that it got."""

import io
from itertools import zip_longest
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from leafwatch.records.scan import WHOLE_PHOTO
from leafwatch.records.verdict import Finding, Verdict
from leafwatch.vision.decode import Decoder
from leafwatch.vision.lesions import leaf_mask, lesion_mask
from leafwatch.vision.manifest import LeafManifest
from leafwatch.vision.preprocess import Patch

_SIDE = 960
_STRIP = 96
_HEALTHY, _DISEASED, _NOT_OK, _LESION = (20, 140, 60), (210, 30, 30), (190, 120, 0), (255, 0, 255)


def annotate(photo: Decoder, verdict: Verdict, patches: list[Patch], manifest: LeafManifest) -> bytes:
    """A JPEG."""
    source = Image.fromarray(photo.pixels(_SIDE * 0.6)[0])
    width, height = (max(1, round(side * _SIDE / max(source.size))) for side in source.size)
    canvas = Image.new("RGB", (width, height + _STRIP * bool(patches)))
    canvas.paste(source.resize((width, height)))
    pen, font = ImageDraw.Draw(canvas), ImageFont.load_default(16)
    strip_left = 0
    for finding, patch in zip_longest(verdict.leaves or [verdict], patches):
        if finding.lesion_pct is not None:
            for contour in _lesion_contours(patch):
                pen.line((contour * (width, height)).ravel().tolist(), _LESION, width=2)
        colour = (
            _NOT_OK
            if finding.status != "ok"
            else _HEALTHY
            if finding.label == manifest.healthy
            else _DISEASED
        )
        left, top, across, down = np.multiply(
            finding.box or (patch.box() if patch else WHOLE_PHOTO), (width, height) * 2
        ).tolist()
        pen.rectangle((left, top, left + across, top + down), outline=colour, width=3)
        caption, corner = _caption(finding), (left + 4, max(top - 20, 2))
        pen.rectangle(pen.textbbox(corner, caption, font), colour)
        pen.text(corner, caption, "white", font)
        if patch and patch.view is not None and strip_left < width:
            seen = Image.fromarray(patch.picture())
            seen.thumbnail((_SIDE, _STRIP - 4))
            canvas.paste(seen, (strip_left, height + 4))
            strip_left += seen.width + 4
    jpeg = io.BytesIO()
    canvas.save(jpeg, "JPEG", quality=88)
    return jpeg.getvalue()


def _lesion_contours(patch: Patch) -> list[NDArray[Any]]:
    """Closed, in fractions of the photo."""
    leaf = leaf_mask(patch)
    assert leaf is not None
    lesions = lesion_mask(patch.pixels, leaf).astype(np.uint8)
    contours, _ = cv2.findContours(lesions, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    scale = np.divide(patch.window[2:], leaf.shape[::-1])
    return [(np.vstack([each[:, 0], each[0]]) + 0.5) * scale + patch.window[:2] for each in contours]


def _caption(finding: Finding) -> str:
    if finding.status not in ("ok", "uncertain"):
        return finding.status
    lesions = "" if finding.lesion_pct is None else f", lesions {finding.lesion_pct:.1f} %"
    return f"{finding.label}{'?' * (finding.status != 'ok')} {finding.confidence:.2f}{lesions}"
