"""A scouting round as one HTML page that needs no other file."""

import base64
import io
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from leafwatch.base.errors import InputError
from leafwatch.records.scan import WHOLE_PHOTO
from leafwatch.records.verdict import Finding
from leafwatch.vision.decode import decode, read_photo
from leafwatch.vision.incidence import Incidence
from leafwatch.vision.scouting import maps
from leafwatch.vision.scouting.classify import ScoutingRound, describe_skipped, short_names
from leafwatch.vision.scouting.photos import JudgedPhoto

MOST_PICTURES = 300  # in each gallery; about 4 MB
_PICTURE_SIDE = 360
_FINEST_SIDE = 1400


@dataclass(frozen=True)
class Picture:
    photo: JudgedPhoto
    leaf: Finding
    jpeg_base64: str | None
    """None if the file can no longer be read."""


@dataclass(frozen=True)
class Gallery:
    leaves: int
    pictures: list[Picture]


def write_report(scouting: ScoutingRound, path: str | Path) -> None:
    names = short_names([photo.path for photo in scouting.photos])
    diseased, suspect = (_gallery(scouting, status) for status in ("ok", "uncertain"))
    pictured = dict.fromkeys(each.photo.path for each in diseased.pictures + suspect.pictures)
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    pages.filters["words"] = lambda label: label.replace("_", " ")
    page = pages.get_template("report.html").render(
        scouting=scouting,
        names=names,
        total=scouting.incidence(scouting.photos),
        days=sorted({photo.taken.date() for photo in scouting.photos if photo.taken}),
        groups=_by_folder_and_date(scouting, names),
        maps=maps.lay_out_maps(scouting.photos),
        map_width=maps.WIDTH,
        state={photo.path: _state(scouting, photo) for photo in scouting.photos},
        diseased=diseased,
        suspect=suspect,
        numbers={photo: number for number, photo in enumerate(pictured, 1)},
        refusals=_refusals(scouting),
        skipped=scouting.skipped and describe_skipped(scouting.skipped),
        version=version("leafwatch"),
    )
    Path(path).write_text(page, encoding="utf-8", errors="replace")


def _by_folder_and_date(
    scouting: ScoutingRound, names: dict[Path, Path]
) -> list[tuple[str, date | None, Incidence]]:
    groups = []
    for folder, photos in scouting.by_folder().items():
        name = "/".join(names[photos[0].path].parts[:-1]) or folder.resolve().name
        days = defaultdict(list)
        for photo in photos:
            days[photo.taken.date() if photo.taken else None].append(photo)
        in_order = sorted(days, key=lambda day: day or date.max)
        groups += [(name, day, scouting.incidence(days[day])) for day in in_order]
    return groups


def _state(scouting: ScoutingRound, photo: JudgedPhoto) -> str:
    if any(_is_disease(scouting, leaf, "ok") for leaf in scouting.leaves(photo)):
        return "diseased"
    return "healthy" if photo.verdict.status == "ok" else "unknown"


def _is_disease(scouting: ScoutingRound, leaf: Finding, status: str) -> bool:
    return leaf.status == status and leaf.label != scouting.manifest.healthy


def _refusals(scouting: ScoutingRound) -> dict[str | None, list[Path]]:
    """For each reason, the photo of each leaf that was not judged; the commonest reason first."""
    reasons = defaultdict(list)
    for photo in scouting.photos:
        for leaf in scouting.leaves(photo):
            if leaf.status != "ok":
                reasons[leaf.reason].append(photo.path)
    return dict(sorted(reasons.items(), key=lambda item: -len(item[1])))


def _gallery(scouting: ScoutingRound, status: str) -> Gallery:
    """The leaves that lean to a disease with that status; of too many, an even sample."""
    leaves = [
        (photo, leaf)
        for photo in scouting.photos
        for leaf in scouting.leaves(photo)
        if _is_disease(scouting, leaf, status)
    ]
    shown = min(len(leaves), MOST_PICTURES)
    sample = [leaves[place * len(leaves) // shown] for place in range(shown)]
    with ThreadPoolExecutor(4) as pool:
        return Gallery(len(leaves), list(pool.map(lambda each: _picture(*each), sample)))


def _picture(photo: JudgedPhoto, leaf: Finding) -> Picture:
    # Of a scanned photo, the tile that is surest of its disease.
    tiles = [each for each in photo.verdict.leaves if leaf is photo.verdict and each.label == leaf.label]
    surest = max(tiles, key=lambda each: (each.status == "ok", each.confidence), default=leaf)
    left, top, width, height = surest.box or WHOLE_PHOTO
    try:
        pixels, _ = decode(read_photo(photo.path), min(_PICTURE_SIDE / max(width, height), _FINEST_SIDE))
    except InputError:
        return Picture(photo, leaf, None)
    image, margin = Image.fromarray(pixels), 0.08 * max(width, height)
    edges = (left - margin, top - margin, left + width + margin, top + height + margin)
    x0, y0, x1, y1 = (min(max(edge, 0), 1) * side for edge, side in zip(edges, image.size * 2, strict=True))
    image = image.crop((int(x0), int(y0), max(int(x1), int(x0) + 1), max(int(y1), int(y0) + 1)))
    image.thumbnail((_PICTURE_SIDE, _PICTURE_SIDE))
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=78)
    return Picture(photo, leaf, base64.b64encode(jpeg.getvalue()).decode())
