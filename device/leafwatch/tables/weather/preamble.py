"""What a file says of itself above its header: its zone, what its columns hold, and their units."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import tzinfo
from itertools import pairwise
from zoneinfo import ZoneInfo

from leafwatch.tables import numbers
from leafwatch.tables.sheets import Row
from leafwatch.tables.weather.headings import recognise
from leafwatch.tables.weather.units import read_unit
from leafwatch.tables.weather.vocabulary import VOCABULARY, WORDS, heading_words, says
from leafwatch.tables.zones import HOUR_S, fixed_zone, parse_offset

_ABBREVIATIONS = VOCABULARY["zones"]
_SPELLED_OUT = re.compile(r"(?i)(?<!ian )(eastern|central|mountain|pacific) (standard|daylight) time")
_ZONE = re.compile(
    r"(?<![A-Za-z])(?:(?P<name>[A-Z][a-z]+(?:/[A-Z][\w-]+)+)|(?i:utc|gmt)\s*(?P<offset>[-+−]\s*[\d:]+)"
    rf"|(?P<word>(?i:utc|gmt)|{'|'.join(_ABBREVIATIONS)})(?![A-Za-z]))"
)


@dataclass(frozen=True)
class StatedZone:
    """ "CET" may or may not have summer time. The times then show which of `readings` is meant."""

    words: str
    readings: tuple[tzinfo, ...] = ()  # none where the words only mention a zone
    is_certain: bool = True
    is_ambiguous: bool = False  # the readings are only suggested
    sentence: str = ""  # the free text in which the zone was found


def is_standard_time(text: str) -> bool:
    return "standard time" in text.lower() or says(text, "lst")


def zone_in(text: str) -> StatedZone | None:
    """A zone's name or offset counts anywhere. A word such as UTC must be said of the times."""
    short = _SPELLED_OUT.sub(lambda name: f"{name[1][0]}{name[2][0]}T".upper(), text)
    found = list(_ZONE.finditer(short))
    for each in found:
        with suppress(KeyError, OSError, ValueError):
            if each["name"]:
                return StatedZone(each["name"], (ZoneInfo(each["name"]),))
            if each["offset"]:
                return zone_as_value(each["offset"].replace(" ", "").replace("−", "-"))
    named = [each for each in found if each["word"]]
    if not named:
        return None
    before, after = short[: named[0].start()], short[named[0].end() :].strip().lower()
    subject = [word for word in heading_words(before).split() if word not in WORDS["zone_link"]][-1:]
    if after.startswith(("=", "offset", "minus", "plus")) or (
        subject and not says(*subject, "@zone_subject")
    ):
        return StatedZone(text.strip(), is_certain=False)
    if named[0]["word"] not in _ABBREVIATIONS:
        return zone_as_value("Z")
    words = list(dict.fromkeys(each["word"] for each in named if each["word"] in _ABBREVIATIONS))
    meaning = _ABBREVIATIONS[words[0]]
    zones = (ZoneInfo(meaning["zone"]),) if "zone" in meaning else ()
    readings = zones if zones and len(words) > 1 else (fixed_zone(HOUR_S * meaning["hours"]), *zones)
    return StatedZone("/".join(words), readings, is_certain=False, is_ambiguous="ambiguous" in meaning)


def zone_as_value(text: str) -> StatedZone | None:
    """Under a key that promises a zone, -7, +0530 and 7200 are offsets."""
    try:
        seconds: float = parse_offset(text)
    except ValueError:
        if (number := numbers.parse_number(text, "," if "," in text else ".")) is None:
            return zone_in(text)
        seconds = number * (HOUR_S if abs(number) <= 14 else 60 if abs(number) <= 840 else 1)
    return (
        StatedZone(str(fixed_zone(seconds)), (fixed_zone(seconds),)) if abs(seconds) <= 14 * HOUR_S else None
    )


class Preamble:
    def __init__(self, rows: Sequence[Row]) -> None:
        self._lines = [", ".join(filter(None, map(str.strip, row))).lstrip("#* ") for row in rows]
        self._values = dict(reversed(list(_keys_and_values(rows))))
        about_time = (line for line in self._lines if says(line, "@time", "*hour*", "*zone"))
        self._about_the_rows = [line for line in about_time if not says(line, "@about_the_export")]
        self.is_standard_time = any(map(is_standard_time, self._about_the_rows))

    def zone(self) -> StatedZone | None:
        """An offset comes before a name: Open-Meteo gives both, and keeps to the offset all year."""
        keys = sorted(
            (key for key in self._values if says(key, "@zone_key")), key=lambda key: "offset" not in key
        )
        if stated := [zone for key in keys if (zone := zone_as_value(self._values[key]))]:
            return replace(stated[0], readings=tuple(reading for each in stated for reading in each.readings))
        # The first line to speak of a zone is about the rows; a later one may be about anything.
        return next(
            (replace(each, sentence=line) for line in self._about_the_rows if (each := zone_in(line))), None
        )

    def solar_time(self) -> StatedZone | None:
        longitude = re.search(r"(?i)longitude\W+?(-?\d{1,3}(\.\d+)?)", "\n".join(self._lines))
        if not (longitude and self.is_standard_time):
            return None
        zone = fixed_zone(HOUR_S * ((round(float(longitude[1]) / 15) + 12) % 24 - 12))
        return StatedZone("local solar time", (zone,), is_certain=False)

    def legend(self, heading: str) -> str:
        """From a line such as "T2M   Temperature at 2 Meters (C)" or "rain: - Precipitation Amount (mm)"."""
        name = heading.lstrip("# ").lower()
        rests = (line[len(name) :] for line in self._lines if line.lower().startswith(name))
        explained = (rest for rest in rests if rest.lstrip(" ")[:1] in "=:,\t" or rest[:2] in ("  ", " -"))
        return next(explained, "").lstrip("=:,- \t")

    def unit(self, quantity: str) -> str | None:
        """From "Temperature Units" over "c", "Rain: inches", "Temperature in °F" or "Units: metric"."""
        pieces = (piece for line in self._lines for piece in re.split(r"[,;]| and |(?<=\D)\. ", line))
        phrase = re.compile(r"(.+?)[\s:=]+[(\[]?((?:deg\w* )?[^\s()\[\]]+?)[)\]]?\.?\s*")
        phrases = [each.groups() for each in map(phrase.fullmatch, pieces) if each]
        for key, value in [*self._values.items(), *phrases]:
            column = recognise(key, unit_text=value) if read_unit(value) else None
            if column and column.quantity == quantity:
                return column.unit
        said = " ".join(self._values.get(key, "") for key in ("unit", "units", "unit system", "units system"))
        systems = (each for each in VOCABULARY["systems"] if says(said, *each["names"]))
        return next((each["units"].get(quantity) for each in systems), None)


def _keys_and_values(rows: Sequence[Row]) -> Iterator[tuple[str, str]]:
    """A row of keys over a row of values, a key beside its value, or "key: value" in one cell."""
    for keys, values in pairwise(rows):
        if len(keys) > 2 and not any(map(numbers.is_number, keys)) and any(map(numbers.is_number, values)):
            yield from ((heading_words(key), value.strip()) for key, value in zip(keys, values, strict=False))
    for row in rows:
        cells = list(filter(None, map(str.strip, row)))
        yield from ((heading_words(key), value) for key, value in pairwise(cells))
        for key, _, value in (cell.replace("=", ":", 1).partition(":") for cell in cells):
            if value:
                yield heading_words(key), value.strip()
