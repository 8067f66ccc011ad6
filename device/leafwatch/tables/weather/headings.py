"""Which quantity a column holds: from the words of its heading, or from a profile or --column."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

from leafwatch.base.errors import InputError, suggest
from leafwatch.base.settings import read_toml
from leafwatch.tables.table import find_name
from leafwatch.tables.weather.units import UNITS, comes_in, own_unit, read_unit

VOCABULARY = read_toml(Path(__file__).with_name("vocabulary.toml"))
WORDS: dict[str, list[str]] = VOCABULARY["words"]

# What a column may hold other than a quantity. In a table of one value a row, `name` says what `value` is.
_ROLES = ("time", "date", "ignore", "name", "value")
_COUNTS = {"three": 3, "six": 6, "twelve": 12}
_HOURS = re.compile(
    rf"(?<!\d)0?([2-9]|[1-9]\d|{'|'.join(_COUNTS)}) ?(h\b|hrs?\b|hours?\b|stund|std|uur|heure|h?or[ae]s?\b)"
)
_SHORT_NAMES = {quantity.rpartition("_")[0]: quantity for quantity in UNITS}
_SHORT_NAMES |= {"temp": "air_temp_c", "temperature": "air_temp_c"}
_SHORT_NAMES |= {"humidity": "rh_pct", "wetness": "leaf_wetness_pct"}


@dataclass(frozen=True)
class Column:
    """Of two like columns the lower rank is used. Rank 0 is the user's word, or the plain form's."""

    name: str
    quantity: str
    unit: str | None = None
    rank: float = 0
    heading: str = ""  # This part of the name says what the column holds.
    # Services call both a running total and each row's own sum "accumulated".
    rain_form: Literal["amount", "rate", "total", "accumulated"] = "amount"
    is_given: bool = False  # The user gave it, or it stands in for the user's answer.

    def in_unit(self, unit: str | None) -> "Column":
        """Rain in mm becomes mm/h or mm-total, where the heading says so."""
        suffix = {"amount": "", "rate": "/h"}.get(self.rain_form, "-total")
        return replace(self, unit=unit + suffix if unit and comes_in(self.quantity, unit + suffix) else unit)

    def option(self, unit: str | None) -> str:
        """This column as --column takes it."""
        return f"{self.name}={self.quantity}:{unit}" if unit else f"{self.name}={self.quantity}"


@lru_cache(maxsize=4096)
def heading_words(heading: str) -> str:
    """Lower case, without accents or punctuation. "OutTemp" and "Temp°C" are two words each."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})|(?=[°℃℉])", " ", heading)
    letters = unicodedata.normalize("NFKD", spaced.casefold()).encode("ascii", "ignore").decode()
    return " ".join(re.findall(r"[a-z0-9]+", letters))


@lru_cache(maxsize=4096)
def says(text: str, *phrases: str) -> bool:
    """Whether the text has one of the phrases. "@name" stands for a list in the vocabulary."""
    words = heading_words(text)
    return any(map(f" ^ {words} $ ^ {re.sub('[0-9]+', '#', words)} $ ".__contains__, _substrings(phrases)))


@cache
def _substrings(phrases: tuple[str, ...]) -> list[str]:
    listed = (part for each in phrases if each[0] == "@" for part in _substrings(tuple(WORDS[each[1:]])))
    return [*listed, *(f" {each} ".replace(" *", "").replace("* ", "") for each in phrases if each[0] != "@")]


def matching(pattern: str, headings: Iterable[str]) -> list[str]:
    """The headings that fit a profile's spelling of one, in which * and ? are wildcards."""
    if "*" in (pattern := _squeezed(pattern)) or "?" in pattern:
        return [each for each in headings if fnmatchcase(_squeezed(each), pattern.replace("[", "[[]"))]
    return [each for each in headings if _squeezed(each) == pattern]


@lru_cache(maxsize=4096)
def _squeezed(heading: str) -> str:
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", heading).lower()).lstrip("#")


def hours_in(heading: str) -> int | None:
    """The 3 of a heading such as "Rain 3 h"."""
    hours = _HOURS.search(heading_words(heading))
    return _COUNTS.get(hours[1]) or int(hours[1]) if hours else None


@lru_cache(maxsize=1024)
def recognise(name: str, heading: str | None = None, unit_text: str = "") -> Column | None:
    """A unit that is not given stays None."""
    if (plain := find_name(name, UNITS)) and not read_unit(unit_text):
        return Column(name, plain, own_unit(plain))
    label, *asides = re.split(r"[(\[,\])]|(?<=mm) (?:or|ou|oder|o) | - (?=in Hg|mm Hg)", heading or name)
    stated = next(filter(None, map(read_unit, [unit_text, *asides])), None)
    text = " ".join([label, *(aside for aside in asides if not stated or read_unit(aside) != stated)])
    words = text + " severalhours" * bool(hours_in(text))
    for rank, rule in enumerate(VOCABULARY["rules"], 1):
        if not (says(words, *rule["words"]) and says(words, *rule.get("also", rule["words"]))):
            continue
        quantity = rule["quantity"]
        in_label = reversed(re.split(r"[\s_]+|(?<=[a-z])\.|(?=°)|(?<=AirT)|(?<=Temp)|(?=mV)", label))
        units = [stated] if stated else map(read_unit, in_label)
        unit = next((each for each in units if each and comes_in(quantity, each)), None)
        if says(words, *rule.get("unless", ())) or (stated and not unit):
            continue
        if quantity == "leaf_wet_fraction" and unit == "%" and not says(words, "@wet_time"):
            quantity = "leaf_wetness_pct"
        demotion = 0.5 * says(words, "smp") + 100 * (quantity != "rain_mm" and says(words, "@of_a_day"))
        column = Column(name, quantity, None, rank + demotion, text, rule.get("rain_form", "amount"))
        return column.in_unit(unit or rule.get("unit"))
    return None


def parse_column(text: str) -> Column:
    """NAME=QUANTITY:UNIT, as `--column` takes it. A name may hold any sign, since loggers' names do."""
    match = re.fullmatch(r"(.+)=\s*([A-Za-z]\w*)\s*(?::(.*))?", text, re.DOTALL)
    if not match:
        raise InputError(f'--column "{text}": write NAME=QUANTITY:UNIT, such as "Temp=air_temp_c:F"')
    name, typed, unit_text = match[1].strip(), match[2].lower(), (match[3] or "").strip()
    if typed in _ROLES:
        if unit_text.lower() not in ("", "start", "end"):
            raise InputError(f'--column "{text}": a time marks the start or the end of its row; give one')
        return Column(name, typed, unit_text.lower() or None)
    quantity = _SHORT_NAMES.get(typed, typed)
    if quantity not in UNITS:
        raise InputError(f'--column "{text}": unknown quantity; {suggest(typed, [*UNITS, *_ROLES])}')
    if unit_text == "?":
        return Column(name, quantity)
    unit = read_unit(unit_text) if unit_text else own_unit(quantity)
    if quantity == "leaf_wetness_pct" and unit != "%":
        quantity = "leaf_wet_fraction"
    if not unit or not comes_in(quantity, unit):
        raise InputError(f'--column "{text}": {quantity} comes in {", ".join(UNITS[quantity])}; give one')
    return Column(name, quantity, unit, is_given=True)
