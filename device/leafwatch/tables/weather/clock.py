"""Which zone a file's clock keeps: by what the file says, what the user says, and how the times run."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from leafwatch.base.times import system_zone
from leafwatch.tables import numbers, zones
from leafwatch.tables.dates import Stamps, TimeCells
from leafwatch.tables.weather.header import Preamble
from leafwatch.tables.weather.headings import VOCABULARY, WORDS, heading_words, says
from leafwatch.tables.weather.profile import FileRequest
from leafwatch.tables.weather.weather_table import WeatherTable
from leafwatch.tables.zones import DAY_S, HOUR_S, Seconds, fixed_zone, utc_time, wall_to_utc

_ABBREVIATIONS = VOCABULARY["zones"]
_SPELLED_OUT = re.compile(r"(?i)(?<!ian )(eastern|central|mountain|pacific) (standard|daylight) time")
_NAME_OR_OFFSET = re.compile(r"(?<![A-Za-z])([A-Z][a-z]+(?:/[A-Z][\w-]+)+)|(?i:utc|gmt)\s*([-+−]\s*[\d:]+)")
_WORD = re.compile(rf"(?<![A-Za-z])((?i:utc|gmt)|{'|'.join(_ABBREVIATIONS)})(?![A-Za-z])")


class _StatedZone(NamedTuple):
    """ "CET" may or may not have summer time. The times then show which of `readings` is meant."""

    words: str
    readings: tuple[tzinfo, ...] = ()  # There are none where the words only mention a zone.
    is_certain: bool = False
    is_ambiguous: bool = False  # The readings are only suggested.
    sentence: str = ""  # This is the free text in which the zone was found.

    def is_settled(self) -> bool:
        return bool(self.readings) and not self.is_ambiguous


def to_utc(stamps: Stamps, weather: WeatherTable, cells: TimeCells) -> tuple[Seconds, tzinfo]:
    """Also the zone in which the record is shown."""
    request, is_bare = weather.request, np.isnan(stamps.offset_s)
    offsets_s, shown = np.nan_to_num(stamps.offset_s).astype(np.int32), request.zone or request.site_zone
    utc_s, wall_s = stamps.wall_s - offsets_s, stamps.wall_s[is_bare]
    if not is_bare.any():
        return utc_s, shown or zones.written_zone(utc_s, offsets_s)
    stated, is_standard = _stated_zone(weather, cells)
    zone = _zone_of_clock(wall_s, stated, request)
    zone = _standard_zone(zone, wall_s[0]) if is_standard else zone
    in_zone, skipped = wall_to_utc(wall_s, zone)
    # Some loggers stamp the last interval before the change with the time that the clock then jumps from.
    first_s = wall_s[skipped.argmax()]
    if skipped.any() and len(set(in_zone[near := np.abs(wall_s - first_s) < DAY_S])) < len(set(wall_s[near])):
        problem = f"{utc_time(int(first_s)):%Y-%m-%d %H:%M} does not exist in {zone}"
        result = "so the logger ignores daylight saving, and its times are read as standard time"
        request.say(f"{problem}, {result}. If not so, give its offset as --timezone.")
        in_zone, _ = wall_to_utc(wall_s, _standard_zone(zone, first_s))
    utc_s[is_bare] = in_zone
    return utc_s, shown or zone


def _stated_zone(weather: WeatherTable, cells: TimeCells) -> tuple[_StatedZone, bool]:
    """After the times, in their heading, in a column, above the header or in the profile.

    Also whether the clock keeps standard time all year.
    """
    table, profile, preamble = weather.table, weather.profile, weather.preamble
    heading = " ".join(f"{name} {weather.unit_cell(name)}" for name in cells.columns)
    in_cells = dict.fromkeys(re.findall(r"(?<!\S)[A-Za-z]{3,}(?!\S)", " ".join(cells.clocks.values)))
    stated = [_zone_in(" ".join(in_cells)), _zone_in(heading)]
    for name in (name for name in table.columns if says(name, "@zone_key")):
        values = list(filter(None, table.spellings(name)))
        if len(values) == 1 or (values and values[0].isalpha()):
            stated.append(_zone_as_value("/".join(values)))
    above = _zone_above(preamble) or _zone_above(weather.other_sheets)
    says_standard = any(says(line, "@standard_time") for line in preamble.about_times)
    longitude = re.search(r"(?i)longitude\W+?(-?\d{1,3}(\.\d+)?)", "\n".join(preamble.lines))
    if not above and profile.clock == "solar" and says_standard and longitude:
        hours = (round(float(longitude[1]) / 15) + 12) % 24 - 12
        above = _StatedZone("local solar time", (fixed_zone(HOUR_S * hours),))
    if profile.timezone and not (above and above.is_certain):
        above = _StatedZone(f"{profile.timezone}, as all of {profile.name}'s are", (profile.timezone,), True)
    found = max(filter(None, [*stated, above]), key=_StatedZone.is_settled, default=None)
    is_standard = says_standard and not (found and found.is_settled())
    is_standard = is_standard or profile.clock == "standard" or says(heading, "@standard_time")
    return found or _StatedZone("local standard time" * is_standard, is_certain=True), is_standard


def _zone_above(preamble: Preamble) -> _StatedZone | None:
    """An offset comes before a name: Open-Meteo gives both, and keeps to the offset all year."""
    keys = [key for key in preamble.values if says(key, "@zone_key")]
    keys.sort(key=lambda key: "offset" not in key)
    if stated := [zone for key in keys if (zone := _zone_as_value(preamble.values[key]))]:
        return stated[0]._replace(readings=tuple(reading for each in stated for reading in each.readings))
    # The first line to speak of a zone is about the rows; a later one may be about anything.
    said = (each._replace(sentence=line) for line in preamble.about_times if (each := _zone_in(line)))
    return next(said, None)


def _zone_in(text: str) -> _StatedZone | None:
    """A zone's name or offset counts anywhere. A word such as UTC must be said of the times."""
    for name, offset in _NAME_OR_OFFSET.findall(text):
        if offset:
            return _zone_as_value(offset.replace(" ", "").replace("−", "-"))
        with suppress(KeyError, OSError, ValueError):
            return _StatedZone(name, (ZoneInfo(name),), is_certain=True)
    before, *rest = _WORD.split(_SPELLED_OUT.sub(lambda name: f"{name[1][0]}{name[2][0]}T".upper(), text))
    if not rest:
        return None
    subject = [word for word in heading_words(before).split() if word not in WORDS["zone_link"]][-1:]
    is_compared = rest[1].strip().lower().startswith(("=", "offset", "minus", "plus"))
    if is_compared or (subject and not says(*subject, "@zone_subject")):
        return _StatedZone(text.strip())
    if not (meaning := _ABBREVIATIONS.get(rest[0])):
        return _zone_as_value("Z")
    words = list(dict.fromkeys(word for word in rest[::2] if word in _ABBREVIATIONS))
    named = (ZoneInfo(meaning["zone"]),) if "zone" in meaning else ()
    readings = named if named and len(words) > 1 else (fixed_zone(meaning["hours"] * HOUR_S), *named)
    return _StatedZone("/".join(words), readings, is_ambiguous="ambiguous" in meaning)


def _zone_as_value(text: str) -> _StatedZone | None:
    """Under a key that promises a zone, -7, +0530 and 7200 are offsets."""
    seconds: float | None = zones.parse_offset(text)
    if seconds is None:
        if (number := numbers.readings(text.replace(",", ".")).get(".")) is None:
            return _zone_in(text)
        seconds = number * (HOUR_S if abs(number) <= 14 else 60 if abs(number) <= 840 else 1)
    zone = fixed_zone(seconds) if abs(seconds) <= 14 * HOUR_S else None
    return _StatedZone(str(zone), (zone,), is_certain=True) if zone else None


def _zone_of_clock(wall_s: Seconds, stated: _StatedZone, request: FileRequest) -> tzinfo:
    # A clock that is read in the wrong one of two zones jumps or stalls when summer time starts.
    jumps = {zone: np.count_nonzero(np.diff(wall_to_utc(wall_s, zone)[0], 2)) for zone in stated.readings}
    own, given, words = min(jumps, key=jumps.__getitem__, default=None), request.zone, stated.words
    if own and not stated.is_ambiguous:
        if not given and (stated.sentence or not stated.is_certain):
            source = f'since it says "{stated.sentence or words}"'
            request.say(f"Its times are read in {own}, {source}; --timezone overrules that.")
        if not given or (given in stated.readings and stated.is_certain):
            return own
        if shift_s := np.abs(wall_to_utc(wall_s, own)[0] - wall_to_utc(wall_s, given)[0]).max():
            request.say(
                f"The file says that its times are in {words}, but --timezone has them read in {given}, "
                f"which moves them by up to {shift_s / HOUR_S:g} h. Leave it out to trust the file."
            )
    if given:
        return given
    problem = f'"{words}" does not settle the zone of its times'
    if (site := request.site_zone) and (own or not words or says(words, "@local_clock")):
        if not stated.is_certain:
            request.say(f"{problem}, so they are read in the node's, {site}; --timezone gives another.")
        return site
    likely, hint = str(own or ("ZONE" if words else system_zone())), ""
    if own:
        problem, hint = f"{words} stands for several zones", f" {likely} is the likeliest."
    elif not words:
        problem, hint = "The zone of its times is not named", f" This computer's is {likely}."
    cure = "as a name (Europe/Madrid) or, for a logger that ignores daylight saving, as an offset (UTC+01:00)"
    request.need("--timezone", likely, f"{problem}; give --timezone, {cure}.{hint}")
    return timezone.utc


def _standard_zone(zone: tzinfo, wall_s: int) -> tzinfo:
    """The zone as it is that year without daylight saving."""
    year = utc_time(int(wall_s)).year
    return timezone(min(datetime(year, month, 1, tzinfo=zone).utcoffset() or timedelta() for month in (1, 7)))
