"""Writes the reference pages from the settings, profiles and diseases: python -m tools.reference_tables

A key's meaning is the `description` of its field, so change it there.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from leafwatch.agronomy.catalog import known_diseases
from leafwatch.agronomy.crops import crop_stages, known_crops
from leafwatch.agronomy.infection.magarey import MagareyCurve
from leafwatch.agronomy.settings import crop_models
from leafwatch.config.root import Config
from leafwatch.sources.network import profile as network
from leafwatch.sources.network.settings import NetworkSensor
from leafwatch.sources.sensor import VALUE_NAMES, DeviceProfile
from leafwatch.sources.serial import profile as serial
from leafwatch.sources.serial.settings import SensorSettings
from leafwatch.sources.source import CAMERA_TYPES, SOURCES
from leafwatch.tables.weather.units import UNITS, WET_FROM

DOCS = Path(__file__).parents[1] / "docs"
NOTICE = "<!-- Written by `python -m tools.reference_tables`. Change the code, not this file. -->"

Row = Sequence[object]


def table(header: Row, rows: Iterable[Row]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(str(cell).replace('|', '&#124;') for cell in line)} |" for line in lines)


def in_code(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def types_within(annotation: Any) -> Iterator[Any]:
    yield annotation
    for each in get_args(annotation):
        yield from types_within(each)


def sections_within(annotation: Any) -> list[type[BaseModel]]:
    classes = (each for each in types_within(annotation) if isinstance(each, type) and not get_args(each))
    return [each for each in classes if issubclass(each, BaseModel)]


def choices(field: FieldInfo) -> tuple[object, ...]:
    kinds = (field.annotation, *get_args(field.annotation))
    return next((get_args(each) for each in kinds if get_origin(each) is Literal), ())


def default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    # Such a description names a default that the field's own only stands in for.
    is_described = "by default" in (field.description or "").lower()
    if field.default_factory or is_described or field.default in (None, "", (), [], {}):
        return ""
    return f"`{json.dumps(field.default, default=str)}`"


def key_rows(section: type[BaseModel], prefix: str = "") -> Iterator[Row]:
    for name, field in section.model_fields.items():
        if field.annotation in sections_within(field.annotation):
            yield from key_rows(field.annotation, f"{name}.")
            continue
        if not field.description:
            raise ValueError(f"{section.__name__}.{name} needs a description")
        listed = f" One of {in_code(map(json.dumps, choices(field)))}." * (len(choices(field)) > 1)
        yield f"`{prefix}{name}`", default(field), field.description + listed


def keys(section: type[BaseModel]) -> str:
    return table(("Key", "Default", "Meaning"), key_rows(section))


def keys_by_kind(kinds: dict[str, type[BaseModel]]) -> str:
    """One table for a section whose keys depend on its kind."""
    kinds_of: dict[Row, list[str]] = {}
    for kind, section in kinds.items():
        for row in key_rows(section):
            if row[0] != "`type`":
                kinds_of.setdefault(row, []).append(kind)
    rows = (
        (key, "all" if len(its) == len(kinds) else ", ".join(its), *rest)
        for (key, *rest), its in sorted(kinds_of.items(), key=lambda item: len(item[1]) < len(kinds))
    )
    return table(("Key", "For", "Default", "Meaning"), rows)


def settings_page() -> Iterator[str]:
    yield "# Settings"
    yield (
        "The configuration is one TOML file in UTF-8, of at most 1 MB, and relative paths start at it. "
        "Keys and fixed choices may be in any letter case. An unknown key is an error."
    )
    for name, field in Config.model_fields.items():
        yield f"## `[[{name}]]`" if get_origin(field.annotation) is list else f"## `[{name}]`"
        sections = sections_within(field.annotation)
        if name == "sensors":
            yield keys_by_kind({"wired": SensorSettings, "wireless": NetworkSensor})
        elif name == "cameras":
            cameras = {kind: SOURCES.load(kind) for kind in CAMERA_TYPES}
            sources = ((f"`{kind}`", each.model_fields["type"].description) for kind, each in cameras.items())
            yield table(("`type`", "Source"), sources)
            yield keys_by_kind(cameras)
        else:
            (section,) = sections
            yield keys(section)
        if name == "diseases":
            yield '### `parameters` of `model = "magarey"`'
            yield keys(MagareyCurve)


def wet_from(profile: DeviceProfile, values: Iterable[str]) -> str:
    davis = ", or 8 of 15" * ("0-15" in str(values))
    return f"{profile.wet_threshold:g} %{davis}" * ("leaf_wetness_pct" in values)


def profiles_page() -> Iterator[str]:
    yield "# Sensor profiles and units"
    yield "## Wired sensors"
    wired = {name: serial.Profile.load(name) for name in serial.Profile.shipped()}
    yield table(
        ("Profile", "Device", "Baud", "Address", "Gives", "Wet from", "Rests on"),
        (
            (
                f"`{name}`",
                each.title,
                each.baud,
                serial.checked_address(each.protocol, each.address),
                in_code(each.values),
                wet_from(each, each.values),
                each.basis,
            )
            for name, each in wired.items()
        ),
    )
    yield "## Wireless sensors"
    wireless = {name: network.NetworkProfile.load(name) for name in network.NetworkProfile.shipped()}
    yield table(
        ("Profile", "Device", "`every_s`", "Gives", "Wet from", "Rests on"),
        (
            (
                f"`{name}`",
                each.title,
                f"{each.every_s:g}",
                in_code(each.values),
                wet_from(each, each.values),
                each.basis,
            )
            for name, each in wireless.items()
        ),
    )
    yield "## Keys of a wired profile"
    yield keys(serial.Profile)
    yield f"Each of its `values` is one of {in_code(VALUE_NAMES)}, with these keys:"
    yield keys(serial.Value)
    yield "## Keys of a wireless profile"
    yield keys(network.NetworkProfile)
    yield "Each of its `values` has these keys:"
    yield keys(network.Lookup)
    yield "## Units in weather files"
    yield table(("Quantity", "Units"), ((f"`{name}`", in_code(units)) for name, units in UNITS.items()))
    yield table(
        ("A raw wetness reading in", "Is wet when"), ((f"`{a}`", f"`{b}`") for a, b in WET_FROM.items())
    )


def crops_page() -> Iterator[str]:
    diseases = known_diseases()

    def watched(crop: str) -> Iterator[str]:
        for name in dict.fromkeys([*crop_models(crop, "field"), *crop_models(crop, "greenhouse")]):
            each = diseases[name]
            marks = {"\\*": crop in each.borrowed_for, "†": each.field_only, "‡": each.greenhouse_only}
            yield f"`{name}`" + "".join(mark for mark, applies in marks.items() if applies)

    yield "# Crops and their diseases"
    yield "A model marked \\* uses another crop's numbers. † is for the field only, and ‡ for a greenhouse."
    yield table(
        ("Crop", "Watched", "Not covered", "Growth stages"),
        (
            (
                name,
                ", ".join(watched(name)),
                ", ".join(crop.not_covered),
                ", ".join(crop_stages(name).values()),
            )
            for name, crop in known_crops().items()
        ),
    )
    yield "## Models"
    yield table(
        ("Name, and other names", "Pathogen", "Published in", "How far its numbers were checked"),
        (
            (in_code([name, *each.aliases]), each.pathogen, each.source, each.evidence)
            for name, each in diseases.items()
        ),
    )


def pages() -> dict[Path, str]:
    parts = {"settings.md": settings_page(), "profiles.md": profiles_page(), "crops.md": crops_page()}
    return {DOCS / name: "\n\n".join([NOTICE, *page]) + "\n" for name, page in parts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
