"""Compares headings and remarks with the words in `vocabulary.toml`."""

import re
import unicodedata
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path

from leafwatch.base.settings import read_toml

VOCABULARY = read_toml(Path(__file__).with_name("vocabulary.toml"))
WORDS: dict[str, list[str]] = VOCABULARY["words"]


@lru_cache(maxsize=4096)
def heading_words(heading: str) -> str:
    """Lower case, without accents or punctuation."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})", " ", heading)  # as in "OutTemp"
    letters = unicodedata.normalize("NFKD", spaced.casefold()).encode("ascii", "ignore").decode()
    return " ".join(re.findall(r"[a-z0-9]+", letters))


def says(text: str, *phrases: str) -> bool:
    """Whether the text has one of the phrases. "@name" stands for a list in the vocabulary."""
    return any(map(_searchable(text).__contains__, _substrings(phrases)))


def matching(pattern: str, headings: Iterable[str]) -> list[str]:
    """The headings that fit a profile's spelling of one, in which * and ? are wildcards."""
    pattern = _squeezed(pattern)
    if "*" in pattern or "?" in pattern:
        return [each for each in headings if fnmatchcase(_squeezed(each), pattern.replace("[", "[[]"))]
    return [each for each in headings if _squeezed(each) == pattern]


def plain_name(heading: str) -> str:
    return "_".join(heading.lower().split())


@lru_cache(maxsize=4096)
def _squeezed(heading: str) -> str:
    return plain_name(heading).replace("_", "").lstrip("#")


@lru_cache(maxsize=4096)
def _searchable(text: str) -> str:
    words = heading_words(text)
    return f" ^ {words} $ ^ {re.sub('[0-9]+', '#', words)} $ "


@cache
def _substrings(phrases: tuple[str, ...]) -> list[str]:
    listed = (part for each in phrases if each[0] == "@" for part in _substrings(tuple(WORDS[each[1:]])))
    return [*listed, *(f" {each} ".replace(" *", "").replace("* ", "") for each in phrases if each[0] != "@")]
