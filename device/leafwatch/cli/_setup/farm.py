"""The questions about the place, its blocks and their crops."""

import re
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from leafwatch.agronomy.crops import find_crop, known_crops
from leafwatch.base.errors import InputError
from leafwatch.base.times import named_zone, system_zone
from leafwatch.cli._setup.dialogue import Dialogue, Flags, read_choice, read_list, read_name
from leafwatch.sources.found import plain_name
from leafwatch.text.wording import Wording

_DEGREES = r"([-+]?\d{1,3}(?:\.\d+)?)\s*°?\s*"
_PLACE = re.compile(rf"{_DEGREES}([NS]?)(?:\s*[,;]\s*|\s+){_DEGREES}([EW]?)")


@dataclass(frozen=True)
class PlantedBlock:
    name: str | None  # None on a node that is one block
    setting: str
    crops: list[str]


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
    return PlantedBlock(name, setting, dialogue.ask("--crop", crops, question, _read_crops))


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
