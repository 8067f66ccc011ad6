"""The languages that a grower can choose, and their catalogues."""

from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path
from typing import Literal

Language = Literal["en", "es", "fr", "de", "it"]
CATALOGUES = Path(__file__).with_name("catalogues")


@cache
def translations_of(language: str) -> NullTranslations:
    """A message that the catalogue lacks stays in English."""
    if language == "en":
        return NullTranslations()
    from babel.messages import mofile, pofile

    compiled = BytesIO()
    with (CATALOGUES / f"{language}.po").open("rb") as file:
        mofile.write_mo(compiled, pofile.read_po(file))
    return GNUTranslations(BytesIO(compiled.getvalue()))
