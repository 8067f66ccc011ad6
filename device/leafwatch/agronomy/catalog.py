"""The diseases that come with Leafwatch, read from the TOML file beside this one."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from functools import cache
from itertools import zip_longest
from typing import Any

from pydantic import Field

from leafwatch.agronomy.crops import GROWING, known_crops, plain_spelling, read_table
from leafwatch.agronomy.infection.blastam import Blastam
from leafwatch.agronomy.infection.blitecast import Blitecast
from leafwatch.agronomy.infection.broome import Broome
from leafwatch.agronomy.infection.bspcast import Bspcast
from leafwatch.agronomy.infection.cougarblight import CougarBlight
from leafwatch.agronomy.infection.downy_mildew import DownyMildew
from leafwatch.agronomy.infection.gubler_thomas import GublerThomas
from leafwatch.agronomy.infection.hutton import Hutton
from leafwatch.agronomy.infection.machine import Parameters
from leafwatch.agronomy.infection.magarey import Magarey
from leafwatch.agronomy.infection.mills import Mills
from leafwatch.agronomy.infection.strawberry import Strawberry
from leafwatch.agronomy.infection.tomcast import Tomcast
from leafwatch.base.errors import InputError
from leafwatch.base.settings import Settings
from leafwatch.records.stage import Stage

OWN_MODEL = "magarey"
METHODS: Mapping[str, type[Parameters]] = {
    "agroscope": DownyMildew,
    "blastam": Blastam,
    "blitecast": Blitecast,
    "broome": Broome,
    "bspcast": Bspcast,
    "cougarblight": CougarBlight,
    "gubler-thomas": GublerThomas,
    "hutton": Hutton,
    "magarey": Magarey,
    "mills": Mills,
    "strawberry": Strawberry,
    "tomcast": Tomcast,
}


class Variant(Settings):
    stages: tuple[Stage, ...] = Field(description="The growth stages in which it can infect.")
    source: str = Field(description="Where the model was published.")
    parameters: dict[str, Any] = Field(description="Those that replace or add to the disease's own.")


class Disease(Settings):
    title: str = Field(description="Its name in a sentence for a grower.")
    aliases: list[str] = Field([], description="Other names that select it.")
    pathogen: str = Field(description="What causes it.")
    is_bacterial: bool = Field(False, description="A spray counts against it only if that is said.")
    crops: list[str] = Field([], description="The crops that its parameters were made for.")
    borrowed_for: list[str] = Field([], description="Other crops that use them.")
    field_only: bool = Field(False, description="A crop in a greenhouse does not select it.")
    stages: tuple[Stage, ...] = Field(GROWING, description="The growth stages in which it can infect.")
    incubation_days: tuple[float, float] = Field(description="Fewest and most days until symptoms show.")
    symptom_labels: list[str] = Field(description="The classes of leaf models that show it.")
    source: str = Field(description="Where the model was published.")
    evidence: str = Field(description="How far its numbers could be checked.")
    parameters: dict[str, Any] = Field(description="`method`, and that method's numbers.")
    on: dict[str, Variant] = Field({}, description="What differs on one crop.")

    def on_crops(self, crops: Sequence[str]) -> "Disease":
        variant = self.on.get(crops[0]) if len(crops) == 1 else None
        if variant is None:
            return self
        return self.model_copy(update={**dict(variant), "parameters": self.parameters | variant.parameters})


@cache
def known_diseases() -> Mapping[str, Disease]:
    return {name: Disease.model_validate(table) for name, table in read_table("diseases.toml").items()}


def model_name(name: str) -> str | None:
    """The catalog's own name for a disease, however it was typed."""
    plain = plain_spelling(name)
    return next((own for own, each in known_diseases().items() if plain in (own, *each.aliases)), None)


def find_model(name: str) -> str:
    found = OWN_MODEL if plain_spelling(name) == OWN_MODEL else model_name(name)
    if found is None:
        raise InputError(f'no model for a disease "{name}" (`leafwatch diseases` lists them){_hint(name)}')
    return found


def _hint(name: str) -> str:
    """Only a slip of the keys gets a suggestion: a name that is merely alike is another disease."""
    plain = plain_spelling(name).replace("mold", "mould")
    for crop, table in known_crops().items():
        if any(plain == plain_spelling(f"{crop} {each}") for each in table.not_covered):
            return "; none covers it, so keep scouting for it"
    names = {alias: own for own, each in known_diseases().items() for alias in (own, *each.aliases)}
    for alias, own in (names | {OWN_MODEL: OWN_MODEL}).items():
        if _is_misspelling(plain, alias):
            return f'; did you mean "{own}"?'
    return ""


def _is_misspelling(typed: str, name: str) -> bool:
    if typed.replace("-", "") == name.replace("-", ""):
        return True
    pairs = zip_longest(typed.split("-"), name.split("-"), fillvalue="")
    return all(SequenceMatcher(None, *words).ratio() >= 0.75 for words in pairs)
