"""A profile says in TOML how one maker, service or user lays out a weather file."""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, PlainValidator, PositiveFloat

from leafwatch.base.settings import Settings, read_toml
from leafwatch.tables.dates import DateOrder
from leafwatch.tables.sheets import Sheet
from leafwatch.tables.weather.header import Header, find_weather_header, header_at
from leafwatch.tables.weather.headings import Column, parse_column
from leafwatch.tables.weather.vocabulary import matching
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


def find_profile(sheet: Sheet, own: FileProfile | None) -> tuple[FileProfile, Header]:
    """The shipped profile whose signs the sheet shows, with the keys of the user's own laid over it."""
    found = find_weather_header(sheet)
    changes = (
        {key: getattr(own, key) for key in own.model_fields_set - {"columns", "timezone"}} if own else {}
    )
    for shipped in _shipped():
        for header in _headers(sheet, found, shipped.get("heading_rows", [])):
            if _shows(header, shipped["signs"]) and "heading_rows" not in changes:
                # The tests check these, since checking takes as long as reading a small file.
                zone = read_zone(shipped["timezone"]) if "timezone" in shipped else None
                columns = _parse_columns(shipped.get("columns", {}))
                keys: dict[str, Any] = {**shipped, "timezone": zone, "columns": columns, **changes}
                return FileProfile.model_construct(**keys), header
    if own and own.heading_rows:
        found = header_at(sheet, max(found.first_data_row - len(own.heading_rows), 0), own.heading_rows)
    return FileProfile.model_construct(**changes), found


@cache
def _shipped() -> list[dict[str, Any]]:
    paths = Path(__file__).with_name("profiles").glob("*.toml")
    return list(map(read_toml, sorted(paths, key=lambda path: path.stem)))


def _headers(sheet: Sheet, found: Header, roles: Sequence[str]) -> Iterator[Header]:
    for at in reversed(range(found.first_data_row - len(roles) + 1) if roles else ()):
        yield header_at(sheet, at, roles)
    yield found


def _shows(header: Header, signs: list[list[str]]) -> bool:
    names = [*header.names, *map(" ".join, zip(header.names, header.units, strict=False))]
    return any(all(matching(each, names) for each in sign) for sign in signs)


def profile_text(zone: tzinfo | None, columns: Sequence[Column], date_order: str | None) -> str:
    """A command's answers, as a profile."""
    lines = [f'{key} = "{value}"' for key, value in (("timezone", zone), ("date_order", date_order)) if value]
    lines += ["", "[columns]"]
    for column in columns:
        meaning = column.option(column.unit)[len(column.name) + 1 :]
        lines.append(f'{json.dumps(column.name, ensure_ascii=False)} = "{meaning}"')
    return "\n".join(lines).lstrip() + "\n"
