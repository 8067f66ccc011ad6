"""A sheet of weather with its profile applied: which columns it has, and their numbers."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from leafwatch.base.errors import InputError
from leafwatch.records.hour import EXTREMES
from leafwatch.tables.sheets import Coded, Row, Sheet, check_size
from leafwatch.tables.table import Table, find_name
from leafwatch.tables.weather.header import Preamble
from leafwatch.tables.weather.headings import VOCABULARY, Column, matching, recognise
from leafwatch.tables.weather.profile import FileRequest, find_profile
from leafwatch.tables.weather.record import TRUSTED
from leafwatch.tables.weather.time_columns import is_about_time
from leafwatch.tables.weather.units import UNITS, Values, read_unit

# Without these a replay is wrong, not just poorer.
NEEDED = ("air_temp_c", "rh_pct", "leaf_wet_fraction", "rain_mm")
_NUMBER_AND_MARK = re.compile(r"\s*([-+]?[\d.,]+)\s*([^\d\s.,].*?)\s*")


class WeatherTable:
    """In a table of one value a row, each series counts as a column that is empty in the others' rows."""

    def __init__(self, sheet: Sheet, other_sheets: list[Row], request: FileRequest) -> None:
        self.profile, self._header = find_profile(sheet, request.profile)
        self.request, self.say = request, request.say
        self.preamble, self.other_sheets = Preamble(self._header.preamble), Preamble(other_sheets)
        self.table = Table(sheet, self._header.names, self._header.first_data_row, request.notes)
        self._numbers: dict[tuple[Column, bool], Values] = {}
        self._is_kept = self._listed_rows()
        # These columns hold no quantity, but the time, or what the user or the profile ignores.
        meanings = self._given(self.table.columns) + [self._listed(name) for name in self.table.columns]
        firsts = {each.name: each for each in reversed(meanings) if each}
        self.roles = [each for each in reversed(firsts.values()) if each.quantity not in UNITS]
        self._value = next((each.name for each in self.roles if each.quantity == "value"), "")
        self.series = self._series() if self._value else None
        self.names = self.series.values if self.series else self.table.columns
        self.given = [each for each in self._given(self.names) if each.quantity in UNITS or self.series]
        self.found = [column for column in map(self._recognise, self.names) if column]
        self.settled: list[Column] = []  # These have been read, and each has its unit.

    def has(self, name: str) -> bool:
        return bool(_find(name, self.names) or _find(name, self.table.columns))

    def unit_cell(self, name: str) -> str:
        return self._cell_above(self._header.units, name)

    def rows_of(self, column: Column) -> NDArray[np.bool_]:
        """A series has rows without a value, which say that its sensor was unavailable."""
        if self.series:
            return np.where(self.series.codes == self.names.index(column.name), self._is_kept, False)
        return ~np.isnan(self.numbers(column))

    def numbers(self, column: Column, is_lenient: bool = False, keep: bool = True) -> Values:
        """As the file has them, with NaN for a failed reading. Without `keep`, their memory is given back."""
        # A logger writes words such as OVER for a failed reading; in a typed file a word is a mistake.
        is_lenient |= self.profile.words_are_missing or (column.rank > 0 and column.quantity not in NEEDED)
        name = self._value or column.name
        key = (Column(name, "leaf_wet_fraction"), True) if self.series else (column, is_lenient)
        if (parsed := self._numbers.pop(key, None)) is None:
            parsed = self.table.numbers(name, partial(self._mend, *key, self._unit_in_cells(name)))
        if keep or self.series:
            self._numbers[key] = parsed
        codes = VOCABULARY["errors"].get(column.quantity, VOCABULARY["errors"]["codes"])
        is_own = self.rows_of(column) if self.series else self._is_kept
        numbers = np.where(is_own & ~np.isin(parsed, codes), parsed, np.nan)
        if str(column.unit).startswith("0.1mm"):
            numbers[numbers == -1] = 0  # This is a trace.
        return numbers

    def exported_series(self) -> Iterator[tuple[str, Values]]:
        """What only the node's own export holds: each hour's extremes, and which wetness was measured."""
        extremes = (name for name in chain(*EXTREMES.values()) if find_name(name, self.table.columns))
        yield from ((name, self.table.numbers(name)) for name in extremes)
        if name := find_name("wetness_source", self.table.columns):
            yield TRUSTED, self.table.numbers(name, lambda cell: "1" if cell == "measured" else "")

    def _listed_rows(self) -> NDArray[np.bool_]:
        is_kept = np.ones(len(self.table), bool)
        for heading, kinds in self.profile.rows.items():
            cells = self.table.cells(name) if (name := _find(heading, self.table.columns)) else ()
            if any(is_listed := [cell.strip() in kinds for cell in cells]):
                is_kept &= is_listed
            else:
                self.say(f'No row has {kinds[0] if kinds else "a kind"} as "{heading}", so all are read.')
        return is_kept

    def _mend(self, column: Column, is_lenient: bool, unit: str, cell: str) -> str:
        """The number that a cell stands for, if it is none itself; nothing if it is missing."""
        words: dict[str, str] = VOCABULARY["cells"]["any"] | VOCABULARY["cells"].get(column.quantity, {})
        if cell.strip().lower() in words:
            return words[cell.strip().lower()]
        number, mark = marked.groups() if (marked := _NUMBER_AND_MARK.fullmatch(cell)) else ("", "")
        if marked and mark == unit:
            return number
        if marked and len(mark.strip("()[]")) <= 2:
            is_used = column.quantity == "rain_mm"  # Rain that is left out could hide an infection.
            fate = "are used all the same" if is_used else "count as missing"
            self.say(f'Values of "{column.name}" that are flagged "{mark}" {fate}.')
            return number if is_used else ""
        return "" if is_lenient else cell

    def _unit_in_cells(self, name: str) -> str:
        """Pages that are copied from a browser have "55.0 °F" in each cell."""
        written = map(_NUMBER_AND_MARK.fullmatch, self.table.spellings(name, 1000)[:5])
        return next((each[2] for each in written if each and read_unit(each[2]) and len(each[2]) > 1), "")

    def _series(self) -> Coded[str]:
        if not (parts := [self.table.cells(each.name) for each in self.roles if each.quantity == "name"]):
            raise InputError(f'{self.table.place}: say which column names each value: --column "NAME=name"')
        spellings: dict[str, str] = {}  # A name that is typed in several ways keeps its first.

        def as_first_typed(cells: Row) -> str:
            name = " ".join(unicodedata.normalize("NFKC", " ".join(cells)).split())
            return spellings.setdefault(name.casefold().replace(".", ""), name)

        series = Coded.of(zip(*parts, strict=True)).map(as_first_typed)
        check_size(self.table.place, len(series.values))
        return series

    def _given(self, names: list[str]) -> list[Column]:
        found = ((each, _find(each.name, names)) for each in self.request.columns)
        return [replace(each, name=name, heading=name) for each, name in found if name]

    def _listed(self, name: str) -> Column | None:
        listed = (each for each in enumerate(self.profile.columns) if matching(each[1].name, [name]))
        for at, column in listed:
            return replace(column, name=name, heading=name, rank=1 + at / 100, is_given=False)
        return None

    def _recognise(self, name: str) -> Column | None:
        heading = name
        for pattern in map(re.compile, [*self.profile.remove, *VOCABULARY["headings"]["remove"]]):
            heading = re.sub(pattern.pattern, "", heading, flags=re.IGNORECASE)
        if self.series:
            return recognise(name, heading)
        legend = "" if is_about_time(name) else self.preamble.legend(name)
        column = recognise(name, legend) if legend else None
        if listed := self._listed(name):
            stated = column.unit if column and column.quantity == listed.quantity else None
            return replace(listed, unit=stated or listed.unit) if listed.quantity in UNITS else None
        if self.profile.only_listed:
            return None
        in_legend = next(filter(read_unit, re.split(r"[(\[,\])]", legend)), "")
        unit = self.unit_cell(name) or in_legend or self._unit_in_cells(name)
        # A statistic follows what it is of, and a group such as "Soil" comes before it.
        said = self._cell_above(self._header.qualifiers, name)
        heading = f"{heading} ({said})" if self.profile.heading_rows else f"{said} {heading}"
        column = column or recognise(name, heading, unit)
        return column.in_unit(self.preamble.unit(column.quantity)) if column and not column.unit else column

    def _cell_above(self, row: list[str], name: str) -> str:
        at = self.table.position(name)
        return row[at].strip() if at < len(row) else ""


def _find(name: str, names: list[str]) -> str | None:
    """A long heading may be named by how it starts, as in "Temp" for "Temp, °C (LGR S/N: 21076832)"."""
    if found := find_name(name, names):
        return found
    fitting = [each for each in names if each.casefold().startswith(name.casefold())] or matching(name, names)
    return fitting[0] if len(fitting) == 1 else None
