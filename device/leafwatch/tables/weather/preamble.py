"""What a file says of itself above its header: its zone, what its columns hold, and their units."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import tzinfo
from itertools import pairwise
from zoneinfo import ZoneInfo

from leafwatch.tables import numbers
from leafwatch.tables.sheets import Row, filled
from leafwatch.tables.weather.headings import heading_words, recognise
from leafwatch.tables.weather.units import converter, read_unit
from leafwatch.tables.zones import fixed_zone, parse_offset

# Hours from UTC.
_ABBREVIATIONS = {
    **{"UT": 0, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2, "EET": 2, "EEST": 3, "JST": 9, "AWST": 8},
    **{"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "SAST": 2, "BRT": -3},
    **{"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}
# These stand for several zones, so the commonest is only suggested.
_AMBIGUOUS = {"CST": -6, "CDT": -5, "AST": -4, "ADT": -3, "BST": 1, "IST": 5.5}
_WITH_SUMMER_TIME = {
    "America/Chicago": {"CST", "CDT"},
    "America/Halifax": {"AST", "ADT"},
    "Europe/London": {"BST"},
    "Europe/Berlin": {"CET", "CEST", "MEZ", "MESZ"},
    "Europe/Athens": {"EET", "EEST"},
    "America/New_York": {"EST", "EDT"},
    "America/Denver": {"MST", "MDT"},
    "America/Los_Angeles": {"PST", "PDT"},
    "Australia/Sydney": {"AEST", "AEDT"},
    "Pacific/Auckland": {"NZST", "NZDT"},
}
_ZONE_KEY = re.compile(
    r"(time ?zone|tz|zeitzone|fuseau( horaire)?|zona horaria|fuso ?[h]?ora?rio|tijdzone)( name)?"
)
_OFFSET_KEY = re.compile(r"((utc|gmt|time ?zone) offset|offset (from|to) (utc|gmt))( \w+)?")
_ABOUT_TIME = re.compile(r"time|\bdat[eua]|hour|zeit|tijd|heure|h?ora\b|zone", re.IGNORECASE)
_ABOUT_THE_EXPORT = re.compile(
    r"export|creat|generat|download|issue|retriev|updat|print|erstellt", re.IGNORECASE
)
_SPELLED_OUT = re.compile(
    r"(?<!ian )(eastern|central|mountain|pacific) (standard|daylight) time", re.IGNORECASE
)
_LOCAL_STANDARD = re.compile(r"\bLST\b|(?i:standard time)")
_UTC = re.compile(r"(?<![a-z])(?:gmt/|utc/)?((?:gmt|utc)(?![a-z])(\s*[-+−]\s*[\d:]+)?)", re.IGNORECASE)
_DENIED = re.compile(
    r"(?i:\b(not?|non|nicht|niet|pas|não|rather than|instead of)[ -](in |en |em )?)"
    r"((?i:utc|gmt|local( standard)?( time)?)|[A-Z]{2,3}T)\b([-+−][\d:]+)?"
)
# Words around "UTC" that make it something which the file's clock is compared with.
_BEFORE_OTHER_CLOCK = re.compile(
    r"(?i:lo[ck]a+l|orts|standard|daylight|\badd|subtract|behind|ahead|offset|differ|\bfrom\W*$)"
    r"|\b(?!GMT)[A-Z]{1,2}[SDE]T\b"
)
_AFTER_OTHER_CLOCK = re.compile(r"\s*(=|offset|minus|plus)", re.IGNORECASE)
_SYSTEMS = {
    "metric|si": {"air_temp_c": "C", "dew_point_c": "C", "rain_mm": "mm"},
    "imperial|english|us": {"air_temp_c": "F", "dew_point_c": "F", "rain_mm": "in"},
}


@dataclass(frozen=True)
class StatedZone:
    """ "CET" may or may not have summer time. The times then show which of `readings` is meant."""

    words: str
    readings: tuple[tzinfo, ...] = ()
    is_standard_time: bool = False  # "LST": the site's zone, whichever that is, without daylight saving
    is_certain: bool = True
    likely: tuple[tzinfo, ...] = ()  # to suggest, where the words settle no reading
    sentence: str = ""  # the free text in which the zone was found


def zone_in(text: str) -> StatedZone | None:
    whole, text = text.strip(), _DENIED.sub("", text)
    is_standard_time = bool(_LOCAL_STANDARD.search(text))
    text = _SPELLED_OUT.sub(lambda name: f"{name[1][0]}{name[2][0]}T".upper(), text)
    for name in re.findall(r"[A-Z][a-z]+(?:/[A-Z][\w-]+)+", text):
        with suppress(KeyError, OSError, ValueError):
            return StatedZone(name, (ZoneInfo(name),))
    if zone := _offset_in(text):
        return StatedZone(str(zone), (zone,))
    capitals = list(dict.fromkeys(re.findall(r"(?<![A-Za-z])[A-Z]{2,4}(?![A-Za-z])", text)))
    if short := [word for word in capitals if word in _ABBREVIATIONS]:
        return StatedZone("/".join(short), _meanings(short, _ABBREVIATIONS[short[0]]), is_certain=False)
    if short := [word for word in capitals if word in _AMBIGUOUS]:
        likely = _meanings(short, _AMBIGUOUS[short[0]])
        return StatedZone("/".join(short), (), is_standard_time, is_certain=False, likely=likely)
    if is_standard_time:
        return StatedZone("local standard time", is_standard_time=True)
    return StatedZone(whole, is_certain=False) if _UTC.search(whole) else None


def _offset_in(text: str) -> tzinfo | None:
    """None for "local time (UTC = local + 5 h)", which names UTC and is not in it."""
    named = _UTC.search(text)
    if not named:
        return None
    is_compared = _BEFORE_OTHER_CLOCK.search(text[: named.start()]) or _AFTER_OTHER_CLOCK.match(
        text, named.end()
    )
    if named[2] or not is_compared:
        with suppress(ValueError):
            return fixed_zone(parse_offset(named[1].replace(" ", "").replace("−", "-")))
    return None


def _meanings(abbreviations: list[str], hours: float) -> tuple[tzinfo, ...]:
    zones = [ZoneInfo(name) for name, words in _WITH_SUMMER_TIME.items() if abbreviations[0] in words]
    return tuple(zones) if zones and len(abbreviations) > 1 else (fixed_zone(3600 * hours), *zones)


def is_zone_heading(heading: str) -> bool:
    return bool(_ZONE_KEY.fullmatch(heading_words(heading)) or _OFFSET_KEY.fullmatch(heading_words(heading)))


def zone_as_value(text: str) -> StatedZone | None:
    """Under a key that promises a zone, -7, +0530 and 7200 are offsets."""
    with suppress(ValueError):
        zone = fixed_zone(parse_offset(text))
        return StatedZone(str(zone), (zone,))
    if (number := numbers.parse_number(text, "," if "," in text else ".")) is None:
        return zone_in(text)
    seconds = number * (3600 if abs(number) <= 14 else 60 if abs(number) <= 840 else 1)
    return StatedZone(str(fixed_zone(seconds)), (fixed_zone(seconds),)) if abs(seconds) <= 14 * 3600 else None


class Preamble:
    def __init__(self, rows: Sequence[Row]) -> None:
        self._lines = [", ".join(filter(None, map(str.strip, row))).lstrip("#* ") for row in rows]
        self._values = dict(reversed(list(_keys_and_values(rows))))

    def zone(self) -> StatedZone | None:
        """An offset comes before a name: Open-Meteo gives both, and keeps to the offset all year."""
        keys = sorted(filter(is_zone_heading, self._values), key=lambda key: "offset" not in key)
        if stated := [zone for key in keys if (zone := zone_as_value(self._values[key]))]:
            readings = tuple(reading for each in stated for reading in each.readings)
            return replace(stated[0], readings=readings)
        lines = [
            line for line in self._lines if _ABOUT_TIME.search(line) and not _ABOUT_THE_EXPORT.search(line)
        ]
        # The first line to speak of a zone is about the rows; a later one may be about anything.
        zone = next((replace(each, sentence=line) for line in lines if (each := zone_in(line))), None)
        text = "\n".join(self._lines)
        longitude = re.search(r"(?i)longitude\W+?(-?\d+(\.\d+)?)", text)
        if zone and zone.is_standard_time and longitude and "POWER" in text:
            solar = fixed_zone(3600 * round(float(longitude[1]) / 15))
            return StatedZone("local solar time", (solar,), is_certain=False)
        return zone

    def legend(self, heading: str) -> str:
        """From a line such as "T2M   Temperature at 2 Meters (C)" or "rain: - Precipitation Amount (mm)"."""
        explained = re.compile(
            rf"{re.escape(heading.lstrip('# '))}(?:\s*[=:,]|\s+-|\s\s|\t)[-\s,]*(.+)", re.IGNORECASE
        )
        return next((match[1] for line in self._lines if (match := explained.fullmatch(line))), "")

    def unit(self, quantity: str) -> str | None:
        """From "Temperature Units" over "c", "Rain: inches", "Temperature in °F" or "Units: metric"."""
        pieces = (piece for line in self._lines for piece in re.split(r"[,;]| and |(?<=\D)\. ", line))
        phrases = (
            re.fullmatch(r"(.+?)[\s:=]+[(\[]?((?:deg\w* )?[^\s()\[\]]+?)[)\]]?\.?\s*", piece)
            for piece in pieces
        )
        for key, value in [*self._values.items(), *(each.groups() for each in phrases if each)]:
            unit = read_unit(value)
            column = (
                recognise(
                    re.sub(r"(?i)\b(units?|in|are|is|all|values)\b|(?<=ture)s\b", "", key), unit_text=value
                )
                if unit
                else None
            )
            if unit and column and column.quantity == quantity and converter(quantity, unit):
                return column.unit
        system = next(
            (value for key, value in self._values.items() if re.fullmatch(r"units?( system)?", key)), ""
        )
        return next(
            (
                units.get(quantity)
                for names, units in _SYSTEMS.items()
                if re.match(rf"(?i)({names})\b", system)
            ),
            None,
        )


def _keys_and_values(rows: Sequence[Row]) -> Iterator[tuple[str, str]]:
    """A row of keys over a row of values, a key beside its value, or "key: value" in one cell."""
    for keys, values in pairwise(rows):
        is_keys = filled(keys) > 1 and not any(map(numbers.is_number, keys))
        if is_keys and len(keys) > 2 and any(map(numbers.is_number, values)):
            yield from ((heading_words(key), value.strip()) for key, value in zip(keys, values, strict=False))
    for row in rows:
        cells = list(filter(None, map(str.strip, row)))
        yield from ((heading_words(key), value) for key, value in pairwise(cells))
        for cell in cells:
            if pair := re.fullmatch(r"([^:=]+)[:=]\s*(.+)", cell):
                yield heading_words(pair[1]), pair[2]
