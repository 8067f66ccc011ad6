"""Where a block is, as far as its seasons and its nights depend on that."""

import re
from collections.abc import Mapping
from datetime import date, datetime, tzinfo
from functools import cache, lru_cache
from importlib.resources import files
from typing import Protocol

from leafwatch.base.settings import Cultivation

TROPIC_DEG = 23.5
_LATEST_FROST_DAYS = 135  # after midwinter


class Place(Protocol):
    """The part of a Site that the models read."""

    @property
    def zone(self) -> tzinfo: ...
    @property
    def setting(self) -> Cultivation: ...
    @property
    def latitude(self) -> float | None: ...
    @property
    def longitude(self) -> float | None: ...
    @property
    def date_known(self) -> bool: ...


def rough_latitude(place: Place) -> float | None:
    """The place's own latitude, or else that of the city that names its time zone."""
    return _zone_latitudes().get(str(place.zone)) if place.latitude is None else place.latitude


def last_midwinter(place: Place, day: date) -> date:
    """The last 1 January up to this day, or 1 July south of the equator."""
    if (rough_latitude(place) or 0) >= 0:
        return date(day.year, 1, 1)
    return date(day.year - (day.month < 7), 7, 1)


def is_frost_season(place: Place, day: date) -> bool:
    """In the open, it reaches a week further from midwinter with each degree beyond the tropic."""
    days_on = (day - last_midwinter(place, day)).days
    reach_days = min(7 * (abs(rough_latitude(place) or 0) - TROPIC_DEG), _LATEST_FROST_DAYS)
    # Autumn stays warm until nearer midwinter than spring stays cold.
    return place.setting == "field" and min(days_on, 1.5 * (365 - days_on)) < reach_days


def is_dark(place: Place, moment: datetime) -> bool:
    """Whether the sun is down: from 21:00 to 06:00 at an unknown place, and always on an unknown date."""
    if not place.date_known:
        return True
    if place.latitude is None or place.longitude is None:
        return not 6 <= moment.astimezone(place.zone).hour < 21
    return _sun_is_down(place.latitude, place.longitude, moment)


@lru_cache(2048)  # every block, chart and recomputation asks about the same damp hours of a season
def _sun_is_down(latitude: float, longitude: float, moment: datetime) -> bool:
    from astral import Observer, sun

    return sun.elevation(Observer(latitude, longitude), moment) < 0


@cache
def _zone_latitudes() -> Mapping[str, float]:
    table = (files("tzdata") / "zoneinfo" / "zone.tab").read_text(encoding="utf-8")
    rows = re.findall(r"^\w\w\t([-+])(\d\d)(\d\d)\S+\t(\S+)", table, re.MULTILINE)
    return {zone: float(f"{sign}1") * (int(deg) + int(minutes) / 60) for sign, deg, minutes, zone in rows}
