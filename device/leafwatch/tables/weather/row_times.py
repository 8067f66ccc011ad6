"""When each row's interval starts, and how long it is."""

from dataclasses import dataclass
from datetime import timezone, tzinfo
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from leafwatch.base.errors import InputError
from leafwatch.base.times import system_zone
from leafwatch.tables.dates import Stamps, parse_stamps
from leafwatch.tables.stamps import DAY_NUMBER, UNIX_TIME
from leafwatch.tables.weather.preamble import StatedZone, is_standard_time, zone_as_value, zone_in
from leafwatch.tables.weather.request import FileRequest
from leafwatch.tables.weather.time_columns import TimeCells
from leafwatch.tables.weather.units import Durations
from leafwatch.tables.weather.vocabulary import says
from leafwatch.tables.weather.weather_table import WeatherTable
from leafwatch.tables.zones import DAY_S, HOUR_S, Seconds, standard_zone, utc_time, wall_to_utc, written_zone

LONGEST_STEP_S = 3 * HOUR_S
LONGEST_RECORD_YEARS = 50


@dataclass(frozen=True)
class RowTimes:
    """`rows` are the table's rows in order of time, and `stamp_s` follows them."""

    rows: NDArray[np.int32]
    stamp_s: Seconds
    zone: tzinfo
    stamps_end: bool
    is_dates_alone: bool


def read_times(weather: WeatherTable, cells: TimeCells, rows: NDArray[np.int32]) -> RowTimes:
    request, column = weather.request, cells.columns[0]
    while len(rows) > 1 and not any(map(str.isdigit, cells.days.values[cells.days.codes[rows[-1]]])):
        rows = rows[:-1]  # totals under the table

    def refuse(index: int, problem: str) -> NoReturn:
        weather.table.refuse(column, int(rows[index]), problem)

    stamps = parse_stamps(cells.days.take(rows), cells.clocks.take(rows), request.date_order, refuse)
    if doubt := stamps.doubt:
        problem = f'"{doubt.example}" could be in the order {" or ".join(doubt.orders)}; give --date-order.'
        request.need("--date-order", doubt.orders[0], problem)
    stamp_s, zone = _to_utc(stamps, weather, cells)
    if np.ptp(stamp_s) > LONGEST_RECORD_YEARS * 366 * DAY_S:
        farthest = int(np.argmax(np.abs(stamp_s - np.median(stamp_s))))
        refuse(
            farthest, f"makes the record longer than {LONGEST_RECORD_YEARS} years; correct or remove the row"
        )
    if cells.reading in (UNIX_TIME, DAY_NUMBER, "YYMMDDHH"):
        if len(rows) > 2 and np.median(np.abs(np.diff(stamp_s[:1000]))) < 2:
            refuse(0, f"as {cells.reading} puts the rows a second apart; write the times as 2024-05-31 14:30")
        span = " to ".join(f"{utc_time(int(end)):%Y-%m-%d}" for end in (stamp_s.min(), stamp_s.max()))
        request.notes.append(f'"{column}" is read as {cells.reading}, which gives {span}.')
    if (stamp_s[1:] < stamp_s[:-1]).any():
        order = np.argsort(stamp_s, kind="stable")
        rows, stamp_s = rows[order], stamp_s[order]
    return RowTimes(
        rows, stamp_s, zone, _stamps_end(stamps, weather, cells), not (stamps.wall_s % DAY_S).any()
    )


def intervals_s(place: str, stamp_s: Seconds, stamps_end: bool) -> Durations:
    """The step to the next row where that is regular (a logger may change pace), else the usual step."""
    steps = np.diff(stamp_s).astype(np.int32)
    if not len(steps):
        return np.array([HOUR_S], np.int32)
    middle = (len(steps) - 1) // 2
    usual = int(np.partition(steps, middle)[middle])
    if usual > LONGEST_STEP_S:
        raise InputError(
            f"{place}: the rows are {usual / HOUR_S:.0f} hours apart, and infections take only a few; "
            "export the record hourly or finer"
        )
    repeats = steps[1:] == steps[:-1]
    is_regular = (np.append(repeats, False) | np.append(False, repeats)) & (steps <= max(usual, HOUR_S))
    steps[~is_regular] = usual
    return np.append(steps[0], steps) if stamps_end else np.append(steps, steps[-1])


def _stamps_end(stamps: Stamps, weather: WeatherTable, cells: TimeCells) -> bool:
    notes, marks = weather.request.notes, weather.profile.times_mark
    said = next((each.unit for each in weather.roles if each.unit), None)
    if stamps.counts_to_24 and said == "start":
        notes.append("Its hours run to 24, as hours that have ended do, but --column says that they start.")
    elif stamps.counts_to_24 and not said:
        notes.append("Its hours run to 24, so each time is taken as the end of its row's interval.")
    if said or marks:
        return (said or marks) == "end"
    return stamps.counts_to_24 or any(says(name, "@time_ends") for name in cells.columns)


def _stated_zone(weather: WeatherTable, cells: TimeCells) -> tuple[StatedZone | None, bool]:
    """After the times, in their heading, in a column, above the header or in the profile.

    Also whether the clock keeps standard time all year.
    """
    table, profile, preamble = weather.table, weather.profile, weather.preamble
    heading = " ".join(f"{name} {weather.unit_cell(name)}" for name in cells.columns)
    in_cells = dict.fromkeys(
        word for clock in cells.clocks.values for word in clock.split() if word.isalpha()
    )
    stated = [zone_in(" ".join(word for word in in_cells if len(word) > 2)), zone_in(heading)]
    for name in (name for name in table.columns if says(name, "@zone_key")):
        values = list(filter(None, table.coded(name).values))
        if len(values) == 1 or (values and values[0].isalpha()):
            stated.append(zone_as_value("/".join(values)))
    above = (
        preamble.solar_time() if profile.clock == "solar" and not weather.stated_zone else weather.stated_zone
    )
    if profile.timezone and not (above and above.is_certain):
        above = StatedZone(f"{profile.timezone}, as all of {profile.name}'s are", (profile.timezone,))
    found = max(filter(None, [*stated, above]), key=_is_settled, default=None)
    is_standard = profile.clock == "standard" or (
        preamble.is_standard_time and not (found and _is_settled(found))
    )
    is_standard = is_standard or is_standard_time(heading)
    return found or (StatedZone("local standard time") if is_standard else None), is_standard


def _is_settled(stated: StatedZone) -> bool:
    return bool(stated.readings) and not stated.is_ambiguous


def _to_utc(stamps: Stamps, weather: WeatherTable, cells: TimeCells) -> tuple[Seconds, tzinfo]:
    """Also the zone in which the record is shown."""
    request, is_bare = weather.request, np.isnan(stamps.offset_s)
    given = request.zone or request.site_zone
    offsets_s = np.nan_to_num(stamps.offset_s).astype(np.int32)
    utc_s = stamps.wall_s - offsets_s
    if not is_bare.any():
        return utc_s, given or written_zone(utc_s, offsets_s)
    wall_s = stamps.wall_s if is_bare.all() else stamps.wall_s[is_bare]
    stated, is_standard = _stated_zone(weather, cells)
    zone = _zone_of_clock(wall_s, stated, request)
    zone = standard_zone(zone, int(wall_s[0])) if is_standard else zone
    utc_s[is_bare] = _in_zone(wall_s, zone, request)
    return utc_s, given or zone


def _zone_of_clock(wall_s: Seconds, stated: StatedZone | None, request: FileRequest) -> tzinfo:
    # A clock that is read in the wrong one of two zones jumps or stalls when summer time starts.
    own = min(
        stated.readings if stated else (),
        key=lambda zone: np.count_nonzero(np.diff(wall_to_utc(wall_s, zone)[0], 2)),
        default=None,
    )
    if stated and own and not stated.is_ambiguous:
        return _stated_or_given(wall_s, stated, own, request)
    if request.zone:
        return request.zone
    if request.site_zone and (own or not stated or says(stated.words, "@local_clock")):
        if stated and not stated.is_certain:
            request.notes.append(
                f'"{stated.words}" does not settle the zone of its times, so they are read in the node\'s, '
                f"{request.site_zone}; --timezone gives another."
            )
        return request.site_zone
    likely, problem = str(own or system_zone()), "The zone of its times is not named"
    hint = f" {likely} is the likeliest." if own else f" This computer's is {likely}."
    if stated and own:
        problem = f"{stated.words} stands for several zones"
    elif stated:
        likely, problem, hint = "ZONE", f'"{stated.words}" does not settle the zone of its times', ""
    cure = "as a name (Europe/Madrid) or, for a logger that ignores daylight saving, as an offset (UTC+01:00)"
    request.need("--timezone", likely, f"{problem}; give --timezone, {cure}.{hint}")
    return timezone.utc


def _stated_or_given(wall_s: Seconds, stated: StatedZone, own: tzinfo, request: FileRequest) -> tzinfo:
    if (given := request.zone) and (given not in stated.readings or not stated.is_certain):
        some = wall_s[:: max(len(wall_s) // 1000, 1)]
        if shift_s := np.abs(wall_to_utc(some, own)[0] - wall_to_utc(some, given)[0]).max():
            request.notes.append(
                f"The file says that its times are in {stated.words}, but --timezone has them read in "
                f"{given}, which moves them by up to {shift_s / HOUR_S:g} h. Leave it out to trust the file."
            )
        return given
    if not given and (stated.sentence or not stated.is_certain):
        words = stated.sentence or stated.words
        request.notes.append(
            f'Its times are read in {own}, since it says "{words}"; --timezone overrules that.'
        )
    return own


def _in_zone(wall_s: Seconds, zone: tzinfo, request: FileRequest) -> Seconds:
    in_zone, skipped = wall_to_utc(wall_s, zone)
    # Some loggers stamp the last interval before the change with the time that the clock then jumps from.
    near = np.abs(wall_s - wall_s[skipped.argmax()]) < DAY_S if skipped.any() else skipped
    if len(np.unique(in_zone[near])) == len(np.unique(wall_s[near])):
        return in_zone
    first_s = int(wall_s[skipped][0])
    request.notes.append(
        f"{utc_time(first_s):%Y-%m-%d %H:%M} does not exist in {zone}, so the logger ignores daylight "
        "saving, and its times are read as standard time. If not so, give its offset as --timezone."
    )
    return wall_to_utc(wall_s, standard_zone(zone, first_s))[0]
