"""The tables that a replay takes beside the weather: a spray diary, growth stages and past forecasts."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time, timezone, tzinfo
from typing import TypeVar

from leafwatch.agronomy.catalog import find_model
from leafwatch.agronomy.crops import find_crop, find_stage, plain_spelling
from leafwatch.agronomy.products import LONGEST_PROTECTION_DAYS
from leafwatch.agronomy.site import Site
from leafwatch.base.errors import InputError, suggest
from leafwatch.base.quantities import QUANTITIES
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import Hour
from leafwatch.records.spray import Spray
from leafwatch.records.stage import StageEntry
from leafwatch.tables import Table, read_table
from leafwatch.tables.dates import DateOrder
from leafwatch.tables.opening import Source

Value = TypeVar("Value")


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


def read_sprays(
    source: Source, sites: Sequence[Site], date_order: DateOrder | None, notes: list[str]
) -> list[Spray]:
    """Adds to `notes` the columns that were not understood."""
    sheet = _Sheet(read_table(source), sites[0].zone, date_order)
    own = {plain_spelling(each.name) for site in sites for each in site.diseases}

    def disease(name: str) -> str | None:
        return (
            None
            if plain_spelling(name) == "all"
            else name
            if plain_spelling(name) in own
            else find_model(name)
        )

    columns = zip(
        sheet.logged_times(),
        sheet.words("disease", disease),
        sheet.numbers(sheet.column("protects_days", "days"), 0, LONGEST_PROTECTION_DAYS),
        sheet.words("product", str),
        sheet.words("block", lambda name: _find_block(name, sites)),
        sheet.words("crop", find_crop),
        strict=True,
    )
    known = ["time", "date", "day", "disease", "protects_days", "days", "product", "block", "crop"]
    unread = [column for column in sheet.table.columns if column not in map(sheet.column, known)]
    if unread:
        notes.append(
            f"{sheet.table.place}: passed over {', '.join(unread)}; "
            "a diary's columns are time, disease, protects_days, product, block and crop."
        )
    return [Spray(*row) for row in columns]


def read_stages(source: Source, sites: Sequence[Site], date_order: DateOrder | None) -> list[StageEntry]:
    sheet = _Sheet(read_table(source), sites[0].zone, date_order)
    columns = zip(
        sheet.logged_times(),
        sheet.words(sheet.table.find("stage"), find_stage),
        sheet.words("crop", find_crop),
        sheet.words("block", lambda name: _find_block(name, sites)),
        strict=True,
    )
    return [StageEntry(at, stage, crop, block) for at, stage, crop, block in columns if stage]


def read_forecasts(source: Source, zone: tzinfo, date_order: DateOrder | None) -> list[Forecast]:
    """A row for each hour of each run. The runs come back oldest first."""
    sheet = _Sheet(read_table(source), zone, date_order)
    columns = {name: sheet.table.find(name) for name in ("air_temp_c", "rh_pct", "rain_mm")}
    values = [
        sheet.numbers(column, QUANTITIES[name].lowest, QUANTITIES[name].highest + QUANTITIES[name].overshoot)
        for name, column in (columns | {"wind_ms": sheet.column("wind_ms")}).items()
    ]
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


def _find_block(name: str, sites: Sequence[Site]) -> str:
    blocks = {site.block.casefold(): site.block for site in sites if site.block}
    if blocks and name.casefold() not in blocks:
        raise InputError(f'there is no block "{name}"; {suggest(name, blocks.values())}')
    return blocks.get(name.casefold(), name)
