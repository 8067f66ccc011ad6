"""The crops that come with Leafwatch, and the names of their growth stages."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

import tomli
from pydantic import Field

from leafwatch.base.errors import InputError, suggest
from leafwatch.base.settings import Settings
from leafwatch.records.stage import Stage

GROWING: tuple[Stage, ...] = ("planted", "bud-break", "bloom", "fruit-set", "ripening")
_OTHER_NAMES: dict[Stage, tuple[str, ...]] = {
    "planted": ("planting", "sown", "transplanted", "emergence", "emerged"),
    "bud-break": ("green-tip", "budbreak", "bud-burst", "budburst"),
    "bloom": ("first-bloom", "flowering", "blossom"),
    "fruit-set": ("petal-fall",),
    "ripening": ("veraison", "véraison"),
    "harvest": ("last-harvest", "harvested", "cleared"),
}


class Crop(Settings):
    not_covered: list[str] = Field(description="Its common diseases that no model covers.")
    habit: Literal["annual", "deciduous", "evergreen"] = "annual"
    base_c: float = Field(10, description="It grows above this temperature.")
    degree_days: dict[Stage, float] = Field({}, description="The sum at which each stage begins, in order.")
    stage_names: dict[Stage, str] = Field({}, description="What its growers call a stage.")


def read_table(name: str) -> dict[str, Any]:
    return tomli.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


@cache
def known_crops() -> Mapping[str, Crop]:
    return {name: Crop.model_validate(table) for name, table in read_table("crops.toml").items()}


def plain_spelling(name: str) -> str:
    return re.sub(r"[\s_-]+", "-", name.strip().lower())


def crop_name(name: str) -> str | None:
    plain = plain_spelling(name)
    return next((crop for crop in known_crops() if plain in (crop, f"{crop}s", f"{crop}es")), None)


def find_crop(name: str) -> str:
    found = crop_name(name)
    if found is None:
        raise InputError(
            f'no crop "{name}" (`leafwatch diseases` lists them); {suggest(name, known_crops())}'
        )
    return found


def crop_stages(name: str) -> dict[Stage, str]:
    """The stages that a grower can enter for a crop, in order, each with its usual name."""
    crop = known_crops()[name]
    by_habit: dict[str, list[Stage]] = {
        "annual": ["planted", "harvest"],
        "deciduous": ["dormant", *crop.degree_days, "harvest"],
        "evergreen": [],
    }
    names = {"harvest": "last harvest", **crop.stage_names}  # it ends the watch, and picking can take months
    return {stage: names.get(stage, stage.replace("-", " ")) for stage in by_habit[crop.habit]}


def find_stage(typed: str, crop: str | None = None) -> Stage:
    """The stage that a grower means, however it was typed."""
    stages = crop_stages(crop) if crop else {stage: stage.replace("-", " ") for stage in get_args(Stage)}
    if not stages:
        raise InputError(f"{crop} is in leaf all year, and has no stages to enter")
    for stage in stages:
        if plain_spelling(typed) in (stage, *_OTHER_NAMES.get(stage, ())):
            return stage
    of_crop = f" of {crop}" if crop else ""
    raise InputError(f'no growth stage "{typed}"{of_crop}; {suggest(typed, stages.values())}')
