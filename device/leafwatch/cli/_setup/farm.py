"""The questions about the place, its blocks and their crops."""

import re
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from typing import Any

from leafwatch.agronomy.catalog import find_model
from leafwatch.agronomy.crops import crop_stages, find_crop, find_stage, known_crops
from leafwatch.agronomy.products import ProductSettings
from leafwatch.base.errors import InputError
from leafwatch.base.times import named_zone, system_zone
from leafwatch.cli._setup.dialogue import Dialogue, Flags, read_choice, read_list, read_name
from leafwatch.records.stage import Stage
from leafwatch.sources.found import plain_name
from leafwatch.text.wording import Wording

_PRODUCT_QUESTIONS = {
    "protects_days": "The days that it protects in dry weather (Enter for 7)",
    "curative_hours": "The hours that it reaches back after an infection (Enter for a protectant)",
    "diseases": "The diseases that it works against, with commas (Enter for all but fire blight)",
}
_DEGREES = r"([-+]?\d{1,3}(?:\.\d+)?)\s*°?\s*"
_PLACE = re.compile(rf"{_DEGREES}([NS]?)(?:\s*[,;]\s*|\s+){_DEGREES}([EW]?)")


@dataclass(frozen=True)
class PlantedBlock:
    name: str | None  # None on a node that is one block
    setting: str
    crops: dict[str, Stage | None]  # each with its growth stage, if that is known


@dataclass(frozen=True)
class Farm:
    node: dict[str, Any]  # the keys of [node]
    blocks: list[PlantedBlock]

    @property
    def words(self) -> Wording:
        return Wording(units=self.node["units"])

    @property
    def block_names(self) -> list[str]:
        return [block.name for block in self.blocks if block.name]


def ask_farm(dialogue: Dialogue, flags: Flags) -> Farm:
    ask = dialogue.ask
    if (flags.latitude is None) != (flags.longitude is None):
        raise InputError("give --latitude and --longitude together")
    place = None if flags.latitude is None else f"{flags.latitude:f}, {flags.longitude:f}"
    node = {
        "id": ask("--id", flags.node_id, "A name for this node", read_name, plain_name(socket.gethostname())),
        "timezone": ask(
            "--timezone", flags.timezone, "Time zone", lambda x: named_zone(x).key, system_zone()
        ),
        **ask("--latitude", place, "Latitude and longitude, as in 46.40, 6.23 (Enter skips)", _read_place),
        "units": ask(
            "--units",
            flags.units,
            "Units, metric or us",
            lambda x: read_choice(x, ("metric", "us")),
            "metric",
        ),
    }
    names = ask(
        "--block",
        ",".join(flags.blocks) or None,
        "If you have several fields or compartments, their names, with commas (Enter for one)",
        lambda text: read_list(text, read_name),
    )
    if len({name.casefold() for name in names}) < len(names):
        raise InputError("two blocks have the same name; give each its own")
    return Farm(node, [_ask_block(dialogue, flags, name, names) for name in names or [None]])


def _ask_block(dialogue: Dialogue, flags: Flags, name: str | None, names: Sequence[str]) -> PlantedBlock:
    where = f" in {name}" if name else ""
    settings = _for_block("--setting", flags.settings, name, names)
    setting = dialogue.ask(
        "--setting",
        settings[-1] if settings else None,
        f"Is the crop{where} in a field or a greenhouse?",
        lambda text: read_choice(text, ("field", "greenhouse")),
    )
    crops = ",".join(_for_block("--crop", flags.crops, name, names)) or None
    question = f"Crops{where}, with commas ({', '.join(known_crops())})"
    planted = dialogue.ask("--crop", crops, question, _read_crops)
    return PlantedBlock(name, setting, {crop: _ask_stage(dialogue, flags, crop, where) for crop in planted})


def _ask_stage(dialogue: Dialogue, flags: Flags, crop: str, where: str) -> Stage | None:
    if not (stages := crop_stages(crop)):
        return None
    pairs = sorted(each.rpartition("=")[::2] for each in flags.stages)
    given = [stage for of_crop, stage in pairs if not of_crop or find_crop(of_crop) == crop]
    return dialogue.ask(
        "--stage",
        given[-1] if given else None,
        f"The growth stage of {crop}{where} now: {', '.join(stages.values())} (Enter if you do not know)",
        lambda text: find_stage(text, crop) if text else None,
    )


def ask_products(dialogue: Dialogue, flags: Flags) -> list[dict[str, Any]]:
    products = [_ask_product(dialogue, *[*each.split(":", 3), "", "", ""][:4]) for each in flags.products]
    question = "A product that you spray, by its name (Enter for no more)"
    while not flags.products and (name := dialogue.ask("--product", None, question, str)):
        products.append(_ask_product(dialogue, name))
    return products


def _ask_product(dialogue: Dialogue, name: str, *given: str) -> dict[str, Any]:
    def read(key: str, text: str) -> Any:
        value = read_list(text, find_model) if key == "diseases" else text.replace(",", ".")
        return getattr(ProductSettings.model_validate({"name": name, key: value}), key) if text else None

    return {"name": name.strip()} | {
        key: dialogue.ask("--product", text, question, partial(read, key))
        for (key, question), text in zip_longest(_PRODUCT_QUESTIONS.items(), given)
    }


def _for_block(flag: str, values: Sequence[str], name: str | None, names: Sequence[str]) -> list[str]:
    """Those for all blocks, then those that name this one."""
    pairs = [each.rpartition("=")[::2] for each in values]
    for block, _ in pairs:
        if block and block.casefold() not in map(str.casefold, names):
            raise InputError(f'{flag}: no block is called "{block}"; add --block {block}')
    return [value for block, value in sorted(pairs) if block.casefold() in ("", (name or "").casefold())]


def _read_crops(text: str) -> list[str]:
    if not (crops := read_list(text, find_crop)):
        raise ValueError(f"name at least one of {', '.join(known_crops())}")
    return crops


def _read_place(text: str) -> dict[str, float]:
    if not text:
        return {}
    found = _PLACE.fullmatch(text.upper())
    if not found or abs(float(found[1])) > 90 or abs(float(found[3])) > 180:
        raise ValueError(
            "give two numbers with decimal points, as in 46.40, 6.23; south and west are negative"
        )
    return {
        "latitude": -abs(float(found[1])) if found[2] == "S" else float(found[1]),
        "longitude": -abs(float(found[3])) if found[4] == "W" else float(found[3]),
    }
