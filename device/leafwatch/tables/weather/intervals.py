"""Moves readings between intervals: many short rows into slots, long rows into hours, and sheets into one."""

from dataclasses import replace
from datetime import tzinfo

import numpy as np

from leafwatch.records.hour import EXTREMES
from leafwatch.tables.weather.record import WeatherRecord
from leafwatch.tables.weather.units import Durations, Values
from leafwatch.tables.zones import DAY_S, HOUR_S, Seconds, utc_time

# A record of more rows is kept in slots, so that its memory follows its hours.
MOST_ROWS_KEPT = 300_000
SLOT_S = 300
_GAUGE_TIP_MM = 0.2
_MOST_GAPS_NAMED = 3


class Slots:
    def __init__(self, start_s: Seconds, seconds: Durations) -> None:
        self.start_s, self.seconds, self._firsts = start_s, seconds, None
        if len(start_s) > MOST_ROWS_KEPT and seconds.min() < SLOT_S:
            slot = start_s // SLOT_S
            self._firsts = np.flatnonzero(np.append(True, slot[1:] != slot[:-1]))
            self.start_s, self.seconds = start_s[self._firsts], seconds[self._firsts]

    def gather(self, name: str, values: Values) -> dict[str, Values]:
        """The series of this name, and the extremes that its means would lose."""
        if self._firsts is None:
            return {name: values}
        firsts, is_known = self._firsts, ~np.isnan(values)
        extremes = {
            each: pick
            for pair in EXTREMES.values()
            for each, pick in zip(pair, (np.fmin, np.fmax), strict=True)
        }
        if name in extremes:
            return {name: extremes[name].reduceat(values, firsts)}
        series = {each: extremes[each].reduceat(values, firsts) for each in EXTREMES.get(name, ())}
        counts = np.add.reduceat(is_known, firsts, dtype=np.int32)

        def total(of: Values) -> Values:
            return np.where(counts > 0, np.add.reduceat(np.where(is_known, of, 0), firsts), np.nan)

        if name == "wind_direction_deg":
            east, north = (total(part(np.radians(values))) for part in (np.sin, np.cos))
            return {name: np.degrees(np.arctan2(east, north)) % 360}
        return series | {name: total(values) if name == "rain_mm" else total(values) / np.maximum(counts, 1)}


def rain_in_gaps(
    rain_mm: Values, start_s: Seconds, seconds: Durations, zone: tzinfo, notes: list[str]
) -> list[WeatherRecord]:
    """Takes what a counter gained over a gap out of `rain_mm`, and gives it to the gap's hours.

    Nobody knows when it fell. It is spread evenly, and where it is too little for that it comes last,
    since leaves that it wetted may then still be wet.
    """
    known = np.flatnonzero(~np.isnan(rain_mm))
    gaps = np.flatnonzero(
        (np.diff(start_s[known]) > np.maximum(2 * seconds[known[1:]], HOUR_S)) & (rain_mm[known[1:]] > 0)
    )
    starts, amounts, said = [], [], []
    for before, after in zip(known[gaps].tolist(), known[gaps + 1].tolist(), strict=True):
        hours = np.arange(start_s[before] + HOUR_S, start_s[after], HOUR_S)
        starts.append(hours[-max(round(rain_mm[after] / _GAUGE_TIP_MM), 1) :])
        amounts.append(np.full(len(starts[-1]), rain_mm[after] / len(starts[-1])))
        since, until = (
            f"{utc_time(int(start_s[row])).astimezone(zone):%Y-%m-%d %H:%M}" for row in (before, after)
        )
        said.append(f"{rain_mm[after]:.1f} mm from {since} to {until}")
        rain_mm[after] = 0
    if not said:
        return []
    more = f", and in {len(said) - _MOST_GAPS_NAMED} more gaps" * (len(said) > _MOST_GAPS_NAMED)
    notes.append(
        f"The rain counter rose while nothing was logged: {'; '.join(said[:_MOST_GAPS_NAMED])}{more}. "
        "That rain is spread over the gap, which counts as rainy."
    )
    return [WeatherRecord(np.concatenate(starts), {"rain_mm": np.concatenate(amounts)}, zone, [])]


def held(record: WeatherRecord, file_s: Seconds, silence_s: int, is_amount: bool) -> WeatherRecord:
    """In slots, for a record of changes. `file_s` are the times of all the file's readings, in order.

    A value stands until the next. It stands for an hour only, if the whole file then falls silent for longer
    than `silence_s`, or if a temperature or humidity does for a day, since the sensor may have died.
    """
    start_s, next_s = record.start_s, np.append(record.start_s[1:], file_s[-1] + SLOT_S)
    silences_s = np.append(file_s[:-1][np.diff(file_s) > silence_s] + HOUR_S, next_s[-1])
    until_s = np.minimum(next_s, silences_s[np.searchsorted(silences_s[:-1], start_s + HOUR_S)])
    if record.series.keys() & {"air_temp_c", "rh_pct", "dew_point_c"}:
        until_s = np.where(until_s - start_s > DAY_S, start_s + HOUR_S, until_s)
    firsts = start_s // SLOT_S
    slots = np.arange(firsts[0], max(until_s[-1] // SLOT_S, firsts[-1] + 1))
    latest = np.searchsorted(firsts, slots, "right") - 1
    stands = (slots == firsts[latest]) | (slots < until_s[latest] // SLOT_S)
    series = {name: values[latest][stands] for name, values in record.series.items()}
    if is_amount:
        fallen = np.bincount(firsts - firsts[0], np.nan_to_num(record.series["rain_mm"]), len(slots))[stands]
        series["rain_mm"] = np.where(fallen > 0, fallen, 0 * series["rain_mm"])
    return replace(record, start_s=slots[stands] * SLOT_S, series=series)


def hour_by_hour(record: WeatherRecord, seconds: Durations) -> WeatherRecord:
    """A row that covers two or three hours speaks for each of them."""
    if seconds.max() < 2 * HOUR_S:
        return record
    copies = np.maximum(seconds // HOUR_S, 1)
    later_h = np.arange(copies.sum()) - np.repeat(np.cumsum(copies) - copies, copies)
    series = {
        name: np.repeat(values / copies if name == "rain_mm" else values, copies)
        for name, values in record.series.items()
    }
    return replace(record, start_s=np.repeat(record.start_s, copies) + later_h * HOUR_S, series=series)


def merge(parts: list[WeatherRecord]) -> WeatherRecord:
    """In order of time. Where sheets overlap, the first that has a value gives it."""
    if len(parts) == 1 and (np.diff(parts[0].start_s) > 0).all():
        return parts[0]
    start_s = np.unique(np.concatenate([part.start_s for part in parts]))
    series: dict[str, Values] = {}
    for part in reversed(parts):
        rows = np.searchsorted(start_s, part.start_s)
        for name, values in part.series.items():
            known = ~np.isnan(values)
            series.setdefault(name, np.full(len(start_s), np.nan))[rows[known]] = values[known]
    return replace(parts[0], start_s=start_s, series=series)
