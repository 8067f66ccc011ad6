"""What is given beside a weather file: a maker's or a user's profile in TOML, and a command's options."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, PlainValidator, PositiveFloat

from leafwatch.base.errors import MissingOptionsError
from leafwatch.base.settings import Cultivation, Settings, read_toml
from leafwatch.tables.dates import DateOrder
from leafwatch.tables.sheets import Sheet
from leafwatch.tables.weather.header import Header, find_weather_header, header_at
from leafwatch.tables.weather.headings import Column, matching, parse_column
from leafwatch.tables.zones import read_zone


def _parse_columns(meanings: object) -> list[Column]:
    if not isinstance(meanings, dict):
        raise ValueError('write [columns], and under it lines such as "Temp" = "air_temp_c:F"')
    return [parse_column(f"{name}={meaning}") for name, meaning in meanings.items()]


_Quantity = Annotated[str, AfterValidator(lambda name: parse_column(f"NAME={name}").quantity)]


class FileProfile(Settings):
    """docs/files.md explains each key."""

    name: str = "this profile"
    signs: list[list[str]] = []
    heading_rows: list[Literal["name", "unit", "statistic"]] = []
    remove: list[re.Pattern[str]] = []
    timezone: Annotated[tzinfo | None, PlainValidator(lambda text: read_zone(str(text)))] = None
    clock: Literal["standard", "solar"] | None = None
    date_order: DateOrder | None = None
    times_mark: Literal["start", "end"] | None = None
    on_change: bool = False
    hourly_reports: bool = False
    words_are_missing: bool = False
    only_listed: bool = False
    usual_units: list[str] = []
    usual_range: dict[_Quantity, tuple[float, float]] = {}
    steps: dict[_Quantity, list[PositiveFloat]] = {}
    rows: dict[str, list[str]] = {}
    columns: Annotated[list[Column], PlainValidator(_parse_columns)] = []


class NoZoneError(MissingOptionsError):
    """Neither the file nor the user names the zone of its times, and nothing else is missing."""


@dataclass
class FileRequest:
    """Reading goes on with a stand-in for whatever is missing, so that one refusal can list it all."""

    place: str
    profile: FileProfile
    zone: tzinfo | None
    columns: list[Column]
    date_order: DateOrder | None
    site_zone: tzinfo | None
    setting: Cultivation | None
    notes: list[str] = field(default_factory=list)
    _missing: dict[tuple[str, str], str] = field(default_factory=dict)

    def say(self, note: str) -> None:
        self.notes.append(note)

    def need(self, option: str, likely_value: str, problem: str) -> None:
        self._missing.setdefault((option, likely_value), problem)

    def refuse_if_missing(self) -> None:
        if options := sorted(self._missing, key=lambda each: each[0]):
            problems = "".join(f"\n- {self._missing[each]}" for each in options)
            raise (NoZoneError if options[0][0] == "--timezone" else MissingOptionsError)(
                f"{self.place}: it does not say all that is needed to read it.{problems}\n"
                "--save-profile FILE keeps your answers, and --profile FILE gives them again.",
                [word for option in options for word in option],
            )


def find_profile(sheet: Sheet, own: FileProfile) -> tuple[FileProfile, Header]:
    """The shipped profile whose signs the sheet shows, with the keys of the user's own laid over it."""
    found = find_weather_header(sheet)
    changes = {key: getattr(own, key) for key in own.model_fields_set - {"columns", "timezone"}}
    if roles := own.heading_rows:
        found = header_at(sheet, max(found.first_data_row - len(roles), 0), roles)
    for shipped in () if "heading_rows" in changes else _shipped():
        roles = shipped.get("heading_rows", [])
        starts = reversed(range(found.first_data_row - len(roles) + 1) if roles else ())
        for header in [*(header_at(sheet, at, roles) for at in starts), found]:
            names = [*header.names, *map(" ".join, zip(header.names, header.units, strict=False))]
            if any(all(matching(each, names) for each in sign) for sign in shipped["signs"]):
                return FileProfile.model_validate(shipped).model_copy(update=changes), header
    return FileProfile.model_construct(**changes), found


@cache
def _shipped() -> list[dict[str, Any]]:
    paths = Path(__file__).with_name("profiles").glob("*.toml")
    return list(map(read_toml, sorted(paths, key=lambda path: path.stem)))


def profile_text(zone: tzinfo | None, columns: Sequence[Column], date_order: str | None) -> str:
    """A command's answers, as a profile."""
    lines = [f'{key} = "{value}"' for key, value in (("timezone", zone), ("date_order", date_order)) if value]
    lines += ["", "[columns]"]
    for column in columns:
        meaning = column.option(column.unit)[len(column.name) + 1 :]
        lines.append(f'{json.dumps(column.name, ensure_ascii=False)} = "{meaning}"')
    return "\n".join(lines).lstrip() + "\n"
