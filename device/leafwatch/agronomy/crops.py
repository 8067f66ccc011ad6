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
    "dormant": (),
    "empty": ("cleared", "not-planted", "fallow"),
    "emergence": ("emerged",),
    "planted": ("planting", "sown", "transplanted"),
    "bud-break": ("green-tip", "budbreak", "bud-burst", "budburst"),
    "bloom": ("first-bloom", "flowering", "blossom"),
    "fruit-set": ("petal-fall",),
    "ripening": ("veraison", "véraison"),
    "harvest": ("last-harvest", "harvested"),
}


class Crop(Settings):
    not_covered: list[str] = Field(description="Its common diseases that no model covers.")
    habit: Literal["annual", "deciduous", "evergreen"] = "annual"
    base_c: float = Field(10, description="It grows above this temperature.")
    counts_from_day: int = Field(31, description="Warmth before this day after midwinter moves no buds.")
    mild_winter: tuple[float, float] = Field(
        (0, 0), description="Each °C of January's mean above the first adds the second's share to later sums."
    )
    degree_days: dict[Stage, tuple[float, float, float]] = Field(
        {}, description="The earliest, usual and latest sum at which each stage begins, in order."
    )
    days_to_emerge: int = Field(0, description="From planting until there are leaves to infect.")
    days_to_harvest: dict[Stage, int] = Field({}, description="The fewest from these stages, in order.")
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


@cache
def crop_stages(name: str) -> Mapping[Stage, str]:
    """The stages that a grower can enter for a crop, in order, each with its usual name."""
    crop = known_crops()[name]
    by_habit: dict[str, list[Stage]] = {
        "annual": ["empty", "planted", "emergence", "harvest"],
        "deciduous": ["dormant", *crop.degree_days, "harvest"],
        "evergreen": [],
    }
    names = {"harvest": "last harvest", **crop.stage_names}  # it ends the watch, and picking can take months
    stages = (stage for stage in by_habit[crop.habit] if stage != "emergence" or crop.days_to_emerge)
    return {stage: names.get(stage, stage.replace("-", " ")) for stage in stages}


def find_stage(typed: str, crop: str | None = None) -> Stage:
    """The stage that a grower means, however it was typed."""
    stages = crop_stages(crop) if crop else {stage: stage.replace("-", " ") for stage in get_args(Stage)}
    if not stages:
        raise InputError(f"{crop} is in leaf all year, and has no stages to enter")
    for stage, other_names in _OTHER_NAMES.items():
        if plain_spelling(typed) in (stage, *other_names):
            if stage in stages:
                return stage
            if stage == "emergence" and "planted" in stages:
                return "planted"
    of_crop = f" of {crop}" if crop else ""
    raise InputError(f'no growth stage "{typed}"{of_crop}; {suggest(typed, stages.values())}')
