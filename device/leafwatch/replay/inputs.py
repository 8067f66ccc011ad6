"""The tables that a replay takes beside the weather: sprays, growth stages, counts and past forecasts."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta, timezone, tzinfo
from typing import TypeVar

from leafwatch.agronomy.catalog import find_model
from leafwatch.agronomy.crops import find_crop, find_stage, plain_spelling
from leafwatch.agronomy.products import LONGEST_PROTECTION_DAYS, product_named
from leafwatch.agronomy.site import Site
from leafwatch.agronomy.sprays import make_spray, make_traits
from leafwatch.base.errors import InputError, suggest
from leafwatch.base.quantities import QUANTITIES
from leafwatch.base.times import EPOCH
from leafwatch.records.diary import Count, Diary, Entry, StageEntry
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import Hour
from leafwatch.tables import Table, read_table
from leafwatch.tables.dates import DateOrder
from leafwatch.tables.opening import Source

Value = TypeVar("Value")
_EMPTY_BEFORE_PLANTING = timedelta(days=300)


@dataclass(frozen=True)
class _Sheet:
    """A table whose columns are asked for by their plain names, and may be left out."""

    table: Table
    zone: tzinfo
    date_order: DateOrder | None

    def column(self, *names: str) -> str | None:
        own = {plain_spelling(column): column for column in self.table.columns}
        return next((own[plain] for name in names if (plain := plain_spelling(name)) in own), None)

    def times(self, column: str) -> list[datetime]:
        times = self.table.times(column, self.zone, self.date_order)
        if None in times:
            self.table.refuse(
                self.table.find(column), times.index(None), "is empty; give the date, or delete the row"
            )
        return list(filter(None, times))

    def logged_times(self) -> list[datetime]:
        """A bare date is taken as noon, since midnight would credit a spray with the night before it."""
        date_column, time_column = self.column("date", "day"), self.column("time")
        column = date_column or self.table.find("time")
        clocks = self.words("time", _clock) if date_column and time_column else [None] * len(self.table)
        logged = []
        for moment, cell, clock in zip(self.times(column), self.table.cells(column), clocks, strict=True):
            local = moment.astimezone(self.zone)
            if clock or (local.time() == time() and ":" not in cell):
                local = datetime.combine(local.date(), clock or time(12), self.zone)
            logged.append(local.astimezone(timezone.utc))
        return logged

    def words(self, name: str, read: Callable[[str], Value]) -> list[Value | None]:
        column = self.column(name)
        if column is None:
            return [None] * len(self.table)
        values: list[Value | None] = []
        for row, text in enumerate(self.table.text(column)):
            try:
                values.append(read(text) if text else None)
            except InputError as error:
                raise InputError(f"{self.table.place}, line {self.table.line(row)}: {error}") from None
        return values

    def numbers(self, column: str | None, lowest: float, highest: float) -> list[float | None]:
        if column is None:
            return [None] * len(self.table)
        values = self.table.numbers(column).tolist()
        for row, value in enumerate(values):
            if value < lowest or value > highest:
                self.table.refuse(self.table.find(column), row, f"is not between {lowest:g} and {highest:g}")
        return [value if value == value else None for value in values]


@dataclass(frozen=True)
class DiaryTables:
    sprays: Source | None = None
    stages: Source | None = None
    scouting: Source | None = None


def read_diaries(
    tables: DiaryTables, sites: Sequence[Site], date_order: DateOrder | None, notes: list[str]
) -> dict[str | None, Diary]:
    """By the block's name. Adds to `notes` what it could not count."""
    entries: dict[str | None, list[Entry]] = {site.block: [*make_traits(site, EPOCH)] for site in sites}
    for source, read in [(tables.sprays, _sprays), (tables.stages, _stages), (tables.scouting, _counts)]:
        if source is not None:
            for site, entry in read(_Sheet(read_table(source), sites[0].zone, date_order), sites, notes):
                entries[site.block].append(entry)
    return {block: Diary.of(each) for block, each in entries.items()}


def _sprays(sheet: _Sheet, sites: Sequence[Site], notes: list[str]) -> Iterator[tuple[Site, Entry]]:
    known = ["time", "date", "day", "disease", "protects_days", "days", "product", "block", "crop"]
    if unread := [column for column in sheet.table.columns if column not in map(sheet.column, known)]:
        notes.append(
            f"{sheet.table.place}: passed over {', '.join(unread)}; "
            "a diary's columns are time, disease, protects_days, product, block and crop."
        )
    rows = zip(
        sheet.logged_times(),
        sheet.words("disease", lambda names: _diseases_meant(names, sites)),
        sheet.numbers(sheet.column("protects_days", "days"), 0, LONGEST_PROTECTION_DAYS),
        sheet.words("product", str),
        _sites_meant(sheet, sites),
        sheet.words("crop", lambda names: None if ";" in names else find_crop(names)),
        strict=True,
    )
    uncounted: Counter[str] = Counter()
    for at, against, days, name, sprayed, crop in rows:
        product = product_named(name, sites[0].products)
        if against == ["none"]:
            product = replace(product, diseases=())
        elif against == [] and not product.is_listed:
            product = replace(product, diseases=None)
        elif name and not product.is_listed and against is None:
            uncounted[name] += 1
        yield from ((site, make_spray(product, site, at, against or (), crop, days)) for site in sprayed)
    if uncounted:
        sprays = ", ".join(f'{count} of "{name}"' for name, count in uncounted.items())
        notes.append(
            f"{sheet.table.place}: these sprays count against no disease: {sprays}. List each fungicide in "
            '[[products]] (--config), or name its disease, or "all" or "none", in a column called disease.'
        )


def _stages(sheet: _Sheet, sites: Sequence[Site], notes: list[str]) -> Iterator[tuple[Site, Entry]]:
    rows = zip(
        sheet.logged_times(),
        sheet.words(sheet.table.find("stage"), find_stage),
        sheet.words("crop", find_crop),
        _sites_meant(sheet, sites),
        strict=True,
    )
    entries = [
        (site, StageEntry(at, stage, crop)) for at, stage, crop, meant in rows if stage for site in meant
    ]
    seen: set[tuple[str | None, str | None]] = set()
    for site, entry in sorted(entries, key=lambda each: each[1].time):
        if entry.stage in ("planted", "emergence") and not seen & {
            (site.block, entry.crop),
            (site.block, None),
        }:
            notes.append(f"{sheet.table.place}: the ground is taken to be empty before its first planting.")
            yield site, StageEntry(entry.time - _EMPTY_BEFORE_PLANTING, "empty", entry.crop)
        seen.add((site.block, entry.crop))
        yield site, entry


def _counts(sheet: _Sheet, sites: Sequence[Site], notes: list[str]) -> Iterator[tuple[Site, Entry]]:
    rows = zip(
        sheet.logged_times(),
        sheet.words(sheet.table.find("disease"), lambda name: _disease_meant(name, sites)),
        sheet.numbers(sheet.table.find("leaves_pct"), 0, 100),
        _sites_meant(sheet, sites),
        strict=True,
    )
    for row, (at, name, leaves_pct, meant) in enumerate(rows):
        if name is None or leaves_pct is None:
            column = sheet.table.find("disease" if name is None else "leaves_pct")
            sheet.table.refuse(column, row, "is empty; fill it in, or delete the row")
        found = [(site, each) for site in meant for each in site.diseases if each.is_named(name)]
        if not found:
            notes.append(f"{sheet.table.place}: passed over a count of {name}, which is not watched there.")
        yield from ((site, Count(at, each.name, leaves_pct)) for site, each in found)


def _disease_meant(typed: str, sites: Sequence[Site]) -> str:
    is_watched = any(each.is_named(typed) for site in sites for each in site.diseases)
    return typed if is_watched else find_model(typed)


def _diseases_meant(typed: str, sites: Sequence[Site]) -> list[str]:
    """Empty for "all". An export puts a semicolon between several."""
    if typed.lower() in ("all", "none"):
        return ["none"] if typed.lower() == "none" else []
    return [_disease_meant(name, sites) for name in re.split(r"\s*[;,]\s*", typed) if name]


def _sites_meant(sheet: _Sheet, sites: Sequence[Site]) -> list[Sequence[Site]]:
    """For each row. One that names no block is for all of them."""

    def find(name: str) -> Sequence[Site]:
        if found := [site for site in sites if (site.block or name).casefold() == name.casefold()]:
            return found
        raise InputError(f'there is no block "{name}"; {suggest(name, [str(each.block) for each in sites])}')

    return [meant or sites for meant in sheet.words("block", find)]


def read_forecasts(source: Source, zone: tzinfo, date_order: DateOrder | None) -> list[Forecast]:
    """A row for each hour of each run. The runs come back oldest first."""
    sheet = _Sheet(read_table(source), zone, date_order)
    columns = {name: sheet.table.find(name) for name in ("air_temp_c", "rh_pct", "rain_mm")}
    values = [
        sheet.numbers(column, QUANTITIES[name].lowest, QUANTITIES[name].highest + QUANTITIES[name].overshoot)
        for name, column in (columns | {"wind_ms": sheet.column("wind_ms")}).items()
    ]
    for column, numbers in zip(columns.values(), values, strict=False):
        if numbers and all(each is None for each in numbers):
            raise InputError(f"{sheet.table.place}: {column} is empty; a forecast needs it, and no rain is 0")
    runs: dict[datetime, dict[datetime, Hour]] = defaultdict(dict)
    rows = zip(sheet.times("issued"), sheet.times("time"), *values, strict=True)
    for issued, start, temp_c, rh_pct, rain_mm, wind_ms in rows:
        runs[issued][start] = Hour(start, air_temp_c=temp_c, rh_pct=rh_pct, rain_mm=rain_mm, wind_ms=wind_ms)
    return [
        Forecast(issued, tuple(hours[start] for start in sorted(hours)))
        for issued, hours in sorted(runs.items())
    ]


def _clock(text: str) -> time:
    for spelling in ("%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p"):
        with suppress(ValueError):
            return datetime.strptime(text, spelling).time()  # noqa: DTZ007
    raise InputError(f'"{text}" is no time of day; write it as 18:30')
