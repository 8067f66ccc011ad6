"""Which column is used for each quantity. Temperature and humidity are kept to one place."""

from itertools import product

import numpy as np

from leafwatch.base.settings import Cultivation
from leafwatch.tables.weather.headings import Column, says
from leafwatch.tables.weather.time_columns import counts_hours
from leafwatch.tables.weather.units import UNITS
from leafwatch.tables.weather.weather_table import NEEDED, WeatherTable

_HUMID = ("dew_point_c", "vapor_pressure_kpa")
_STANDS_IN_FOR = {"leaf_wetness_pct": "leaf_wet_fraction", **dict.fromkeys(_HUMID, "rh_pct")}
_AIR = ("air_temp_c", "rh_pct")
# The places that suit a setting, best first, and the one that serves a file with none of them.
# "indoors" is as often a weather station's console in the farmhouse as a sensor among the crop.
_SUITING: dict[Cultivation | None, tuple[tuple[str, ...], str]] = {
    "greenhouse": (("under_cover", "unsaid", "indoors"), "outside"),
    "field": (("outside", "unsaid"), "under_cover"),
    None: (("outside", "unsaid", "under_cover"), "unsaid"),
}


def choose_columns(weather: WeatherTable) -> list[Column]:
    """For each quantity the best column that holds any value."""
    _say_contradictions(weather)
    named = {each.name for each in weather.given + weather.roles}
    found = [each for each in weather.found if each.name not in named]
    # Series come in any order, and by name one device gives both temperature and humidity.
    found.sort(key=lambda each: (each.rank, each.name if weather.series else ""))
    # A dew point only stands in, and a column that a replay can do without is not worth asking for its unit.
    found.sort(key=lambda each: (each.quantity in _HUMID, not each.unit and _kind(each) not in NEEDED))
    picked: dict[str, Column] = {}
    for column in [each for each in weather.given if each.quantity in UNITS] + _of_one_place(found, weather):
        is_bare_humidity = column.quantity == "rh_pct" and not column.unit and not weather.series
        is_hour = is_bare_humidity and counts_hours(weather.table, column.name)
        is_free = not (is_hour or _has_better_rival(column, picked, weather))
        if is_free and not np.isnan(weather.numbers(column)).all():
            picked[column.quantity] = column
    return list(picked.values())


def _kind(column: Column) -> str:
    return _STANDS_IN_FOR.get(column.quantity, column.quantity)


def _has_better_rival(column: Column, picked: dict[str, Column], weather: WeatherTable) -> bool:
    rival = picked.get(column.quantity) or picked.get(_kind(column))
    if rival and not (column.quantity == "leaf_wetness_pct" and column.rank == 0):
        if (rival.quantity, rival.rank) == (column.quantity, column.rank):
            weather.say(f'"{rival.name}" is used, not "{column.name}"; --column chooses another.')
        return True
    return column.quantity == "leaf_wet_fraction" and column.rank > 0 and "leaf_wetness_pct" in picked


def _say_contradictions(weather: WeatherTable) -> None:
    for given, stated in product(weather.given, weather.found):
        if given.name == stated.name and stated.unit and given.unit and given.unit[0] not in "<>":
            # A heading seldom settles whether its rain is a running total.
            bare = given.unit.removesuffix("-total")
            agreeing = (given.unit, bare, f"{bare}-total" if stated.rain_form == "accumulated" else bare)
            if stated.quantity != given.quantity or stated.unit not in agreeing:
                by_file, by_user = (f"{each.quantity} in {each.unit}" for each in (stated, given))
                weather.say(f'By the file "{given.name}" is {by_file}, but --column says {by_user}.')


def place_of(column: Column) -> str:
    places = ("outside", "under_cover", "indoors")
    return next((place for place in places if says(column.heading, f"@{place}")), "unsaid")


def _of_one_place(found: list[Column], weather: WeatherTable) -> list[Column]:
    """`found`, which is best first, without the air of other places. A given column settles the place."""
    named, air = ([each for each in columns if _kind(each) in _AIR] for columns in (weather.given, found))
    if all(place_of(each) == "unsaid" for each in air + named):
        return found
    air = [each for each in air if not np.isnan(weather.numbers(each, is_lenient=True)).all()]
    air = named + [each for each in air if _kind(each) not in _kinds(named)]
    suiting, last_resort = _SUITING[weather.request.setting]
    places = [place for place in map(place_of, named) if place != "unsaid"][:1] or suiting
    groups = [_air_of(place, air) for place in places]
    if all(place_of(each) == "unsaid" for group in groups for each in group):
        groups.append(_air_of(last_resort, air))
    used = max(groups, key=lambda group: (any(each in named for each in group), len(_kinds(group))))
    if len(_kinds(named)) < 2:
        others = [each for each in air if each not in used + named and each.quantity in _AIR]
        weather.request.notes += _what_is_passed_over(used, others, weather.request.setting)
    return [each for each in found if _kind(each) not in _AIR or each in used]


def _kinds(columns: list[Column]) -> set[str]:
    return set(map(_kind, columns))


def _air_of(place: str, air: list[Column]) -> list[Column]:
    """A lone "RH" goes with "Outside temperature", unless a plain "Temperature" is its partner."""
    own, plain = ([each for each in air if place_of(each) == where] for where in (place, "unsaid"))
    has_partner = len(_kinds([each for each in plain if each.rank])) == 2
    return own and own + [each for each in plain if _kind(each) not in _kinds(own) and not has_partner]


def _what_is_passed_over(used: list[Column], others: list[Column], setting: Cultivation | None) -> list[str]:
    best = {_kind(each): each for each in reversed(used)}
    places, suiting = set(map(place_of, best.values())), _SUITING[setting][0]
    names = " and ".join(f'"{each.name}"' for each in used if each in best.values())
    is_plainly_right = len(best) == 2 and places == {suiting[0]}
    if setting and is_plainly_right and not any(place_of(each) in suiting for each in others):
        return []
    if not others:
        is_amiss = setting and not places <= set(suiting)
        return [f"The setting is {setting}, but the only air in the file is {names}."] if is_amiss else []
    passed = ", ".join(f'"{each.name}"' for each in others)
    said = f"The air is read from {names}, not from {passed}" if used else f"Passed over {passed}"
    cure = "--column chooses" if setting else "the setting greenhouse reads the inside, and --column chooses"
    return [f"{said}; {cure} any other."]
