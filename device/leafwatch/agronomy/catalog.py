"""The diseases and their models: those of the TOML file beside this one, and those of other packages."""

import logging
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from functools import cache
from itertools import zip_longest
from typing import Any, Literal

from pydantic import Field

from leafwatch.agronomy.crops import GROWING, known_crops, plain_spelling, read_table
from leafwatch.agronomy.infection.machine import Parameters
from leafwatch.base.errors import InputError
from leafwatch.base.plugins import Registry
from leafwatch.base.reason import Reason
from leafwatch.base.settings import Settings
from leafwatch.records.stage import Stage

OWN_MODEL = "magarey"
_BUILT_IN = {
    "agroscope": "leafwatch.agronomy.infection.downy_mildew:DownyMildew",
    "blastam": "leafwatch.agronomy.infection.blastam:Blastam",
    "blitecast": "leafwatch.agronomy.infection.blitecast:Blitecast",
    "broome": "leafwatch.agronomy.infection.broome:Broome",
    "bspcast": "leafwatch.agronomy.infection.bspcast:Bspcast",
    "cougarblight": "leafwatch.agronomy.infection.cougarblight:CougarBlight",
    "favourable-hours": "leafwatch.agronomy.infection.favourable:FavourableHours",
    "gubler-thomas": "leafwatch.agronomy.infection.gubler_thomas:GublerThomas",
    "hutton": "leafwatch.agronomy.infection.hutton:Hutton",
    "irish-rules": "leafwatch.agronomy.infection.irish_rules:IrishRules",
    "magarey": "leafwatch.agronomy.infection.magarey:Magarey",
    "mills": "leafwatch.agronomy.infection.mills:Mills",
    "simcast": "leafwatch.agronomy.infection.simcast:Simcast",
    "strawberry": "leafwatch.agronomy.infection.strawberry:Strawberry",
    "tomcast": "leafwatch.agronomy.infection.tomcast:Tomcast",
    "yunis": "leafwatch.agronomy.infection.yunis:Yunis",
}
MODELS = Registry[type[Parameters]]("leafwatch.models", _BUILT_IN)

# The codes of sentences.
Scouting = Literal[
    "scout-basil-mildew",
    "scout-cucurbit-mildew",
    "scout-grey-mould",
    "scout-leaf-mould",
    "scout-rice-blast",
    "scout-tomato-mildew",
    "wounds-rot",
]

log = logging.getLogger(__name__)


class Variant(Settings):
    stages: tuple[Stage, ...] = Field(GROWING, description="The growth stages in which it can infect.")
    source: str = Field(description="Where the model was published.")
    how_to_scout: list[Scouting] = Field([], description="What the grower is told about scouting for it.")
    parameters: dict[str, Any] = Field(description="Those that replace the disease's own.")


class Disease(Settings):
    title: str = Field(description="Its name in a sentence for a grower.")
    aliases: list[str] = Field([], description="Other names that select it.")
    pathogen: str = Field(description="What causes it.")
    is_bacterial: bool = Field(False, description="A spray counts against it only if that is said.")
    crops: list[str] = Field([], description="The crops that its parameters were made for.")
    borrowed_for: list[str] = Field([], description="Other crops that use them.")
    field_only: bool = Field(False, description="A crop in a greenhouse does not select it.")
    greenhouse_only: bool = Field(False, description="A crop in the field does not select it.")
    other_model_of: str | None = Field(None, description="Its disease, which a crop selects in its place.")
    watched_as: str | None = Field(None, description="Its name in topics and alerts, if not the table's.")
    may_order: Literal["spray", "scout"] = Field(
        "spray", description="With scout, the model asks for no spray until the disease has been found."
    )
    how_to_scout: list[Scouting] = Field([], description="What the grower is told about that.")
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
        return self.model_copy(update=dict(variant))


def known_diseases() -> Mapping[str, Disease]:
    return _catalog()[0]


def broken_models() -> Reason | None:
    """The fault of those models of other packages that cannot be loaded."""
    return Reason("models-not-loaded", models=broken) if (broken := _catalog()[1]) else None


@cache
def _catalog() -> tuple[Mapping[str, Disease], list[str]]:
    """Another package can neither replace a disease nor, if it is broken, stop the others."""
    known = {name: Disease.model_validate(table) for name, table in read_table("diseases.toml").items()}
    broken = []
    for method in (name for name in MODELS.names if name not in _BUILT_IN):
        try:
            for name, table in MODELS.load(method).diseases.items():
                disease = Disease.model_validate(table)
                disease.parameters["method"] = method
                known.setdefault(plain_spelling(name), disease)
        except (ValueError, AttributeError) as error:
            log.error('The diseases of the model "%s" are not watched: %s', method, error)
            broken.append(method)
    return known, broken


def model_name(name: str) -> str | None:
    """The catalog's own name for a disease, however it was typed."""
    plain = plain_spelling(name)
    return next((own for own, each in known_diseases().items() if plain in (own, *each.aliases)), None)


def disease_of(model: str) -> str:
    """The catalog's name for the disease that a model is of."""
    return (model != OWN_MODEL and known_diseases()[model].other_model_of) or model


def default_name(model: str) -> str:
    return (model != OWN_MODEL and known_diseases()[model].watched_as) or model


def model_taking(model: str, parameters: Mapping[str, Any]) -> str:
    """Another model of the same disease, if only that has these parameters, as in older configurations."""
    for name in (model, *(name for name, each in known_diseases().items() if each.other_model_of == model)):
        own = known_diseases()[name].parameters
        if parameters.keys() <= own.keys() and parameters.get("method") in (None, own["method"]):
            return name
    return model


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
