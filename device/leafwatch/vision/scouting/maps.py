"""Lays the photos' positions out on plain maps, which need no tiles from the internet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from leafwatch.vision.scouting.photos import JudgedPhoto, Position

WIDTH = 360
_MARGIN = 24
_METRES_A_DEGREE = 111_195
_SITE_M = 2000  # farther apart, two fields would each shrink to a dot
_LEAST_SPAN_M = 30  # a phone's position strays by several metres


@dataclass(frozen=True)
class Map:
    origin: Position
    height: float
    markers: list[tuple[float, float, JudgedPhoto]]
    scale_m: int
    scale_length: float


def lay_out_maps(photos: Sequence[JudgedPhoto]) -> list[Map]:
    """One for each site, with north up."""
    sites: dict[Position, list[tuple[float, float, JudgedPhoto]]] = {}
    for photo in photos:
        if position := photo.position:
            nearby = (each for each in sites if math.hypot(*_offset_m(each, position)) < _SITE_M)
            origin = next(nearby, position)
            sites.setdefault(origin, []).append((*_offset_m(origin, position), photo))
    return [_lay_out(origin, points) for origin, points in sites.items()]


def _offset_m(origin: Position, position: Position) -> tuple[float, float]:
    """East and south."""
    east = (position.longitude - origin.longitude + 180) % 360 - 180
    south = origin.latitude - position.latitude
    return east * math.cos(math.radians(origin.latitude)) * _METRES_A_DEGREE, south * _METRES_A_DEGREE


def _lay_out(origin: Position, points: list[tuple[float, float, JudgedPhoto]]) -> Map:
    xs, ys = [x for x, _, _ in points], [y for _, y, _ in points]
    span_m = max(max(xs) - min(xs), max(ys) - min(ys), _LEAST_SPAN_M)
    zoom = (WIDTH - 2 * _MARGIN) / span_m
    height = (max(ys) - min(ys)) * zoom + 4 * _MARGIN  # with room for the arrow and the scale
    middle_x, middle_y = (max(xs) + min(xs)) / 2, (max(ys) + min(ys)) / 2
    markers = [
        (WIDTH / 2 + (x - middle_x) * zoom, height / 2 + (y - middle_y) * zoom, photo)
        for x, y, photo in points
    ]
    scale_m = max(
        step * 10**power for power in range(4) for step in (1, 2, 5) if step * 10**power <= span_m / 3
    )
    return Map(origin, height, markers, scale_m, scale_m * zoom)
