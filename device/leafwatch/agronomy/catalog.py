"""The diseases that come with Leafwatch, read from the TOML file beside this one."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import Field

from leafwatch.agronomy.crops import GROWING, read_table
from leafwatch.agronomy.crops import crop_name as crop_name
from leafwatch.agronomy.crops import find_crop as find_crop
from leafwatch.agronomy.crops import plain_spelling as plain_spelling
from leafwatch.agronomy.infection.blastam import Blastam
from leafwatch.agronomy.infection.blitecast import Blitecast
from leafwatch.agronomy.infection.gubler_thomas import GublerThomas
from leafwatch.agronomy.infection.hutton import Hutton
from leafwatch.agronomy.infection.machine import Parameters
from leafwatch.agronomy.infection.magarey import Magarey
from leafwatch.agronomy.infection.mills import Mills
from leafwatch.agronomy.infection.strawberry import Strawberry
from leafwatch.agronomy.infection.tomcast import Tomcast
from leafwatch.base.errors import InputError, suggest
from leafwatch.base.settings import Settings
from leafwatch.records.stage import Stage

OWN_MODEL = "magarey"
METHODS: Mapping[str, type[Parameters]] = {
    "blastam": Blastam,
    "blitecast": Blitecast,
    "gubler-thomas": GublerThomas,
    "hutton": Hutton,
    "magarey": Magarey,
    "mills": Mills,
    "strawberry": Strawberry,
    "tomcast": Tomcast,
}


class Disease(Settings):
    title: str = Field(description="Its name in a sentence for a grower.")
    aliases: list[str] = Field([], description="Other names that select it.")
    pathogen: str = Field(description="What causes it.")
    crops: list[str] = Field([], description="The crops that its parameters were made for.")
    borrowed_for: list[str] = Field([], description="Other crops that use them.")
    field_only: bool = Field(False, description="A crop in a greenhouse does not select it.")
    stages: tuple[Stage, ...] = Field(GROWING, description="The growth stages in which it can infect.")
    incubation_days: tuple[float, float] = Field(description="Fewest and most days until symptoms show.")
    symptom_labels: list[str] = Field(description="The classes of leaf models that show it.")
    source: str = Field(description="Where the model was published.")
    evidence: str = Field(description="How far its numbers could be checked.")
    parameters: dict[str, Any] = Field(description="`method`, and that method's numbers.")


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
        raise InputError(
            f'no model for a disease "{name}" (`leafwatch diseases` lists them); '
            + suggest(name, [*known_diseases(), OWN_MODEL])
        )
    return found
