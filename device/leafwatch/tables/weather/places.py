"""Keeps temperature and humidity to one place, in a file that has the air of several."""

from collections.abc import Callable
from dataclasses import replace

from leafwatch.base.settings import Cultivation
from leafwatch.tables.weather.headings import Column, Place, heading_words, place_in

_AIR = {
    "air_temp_c": "temperature",
    "rh_pct": "humidity",
    "dew_point_c": "humidity",
    "vapor_pressure_kpa": "humidity",
}
# The places that suit a setting, best first, and the one that serves a file with none of them.
_SUITING: dict[Cultivation | None, tuple[tuple[Place, ...], Place]] = {
    "greenhouse": (("under cover", "unsaid", "indoors"), "outside"),
    "field": (("outside", "unsaid"), "under cover"),
    None: (("outside", "unsaid", "under cover"), "unsaid"),
}


def of_one_place(
    found: list[Column],
    chosen: list[Column],
    setting: Cultivation | None,
    has_values: Callable[[Column], bool],
    notes: list[str],
) -> list[Column]:
    """`found`, which is best first, without the air of other places. A `chosen` column settles the place."""
    named = [
        replace(each, place=place_in(heading_words(each.name))) for each in chosen if each.quantity in _AIR
    ]
    air = [each for each in found if each.quantity in _AIR]
    if all(each.place == "unsaid" for each in air + named):
        return found
    air = named + [each for each in air if _AIR[each.quantity] not in _kinds(named) and has_values(each)]
    suiting, last_resort = _SUITING[setting]
    places = [each.place for each in named if each.place != "unsaid"][:1] or suiting
    groups = [_air_of(place, air) for place in places]
    if all(each.place == "unsaid" for group in groups for each in group):
        groups.append(_air_of(last_resort, air))
    used = max(groups, key=lambda group: (any(each in named for each in group), len(_kinds(group))))
    if len(_kinds(named)) < 2:
        notes += _what_is_passed_over(used, [each for each in air if each not in used + named], setting)
    return [each for each in found if each.quantity not in _AIR or each in used]


def _kinds(columns: list[Column]) -> set[str]:
    return {_AIR[column.quantity] for column in columns}


def _air_of(place: Place, air: list[Column]) -> list[Column]:
    """A lone "RH" goes with "Outside temperature", unless a plain "Temperature" is its partner."""
    own, plain = ([each for each in air if each.place == where] for where in (place, "unsaid"))
    has_partner = len(_kinds([each for each in plain if each.rank])) == 2
    lent = [each for each in plain if _AIR[each.quantity] not in _kinds(own) and not has_partner]
    return own and own + lent


def _what_is_passed_over(used: list[Column], others: list[Column], setting: Cultivation | None) -> list[str]:
    others = [each for each in others if each.quantity in ("air_temp_c", "rh_pct")]
    best = {_AIR[each.quantity]: each for each in reversed(used)}
    places, suiting = {each.place for each in best.values()}, _SUITING[setting][0]
    names = " and ".join(f'"{each.name}"' for each in used if each in best.values())
    is_plainly_right = len(best) == 2 and places == {suiting[0]}
    if setting and is_plainly_right and not any(each.place in suiting for each in others):
        return []
    if not others:
        is_amiss = setting and not places <= set(suiting)
        return [f"The setting is {setting}, but the only air in the file is {names}."] if is_amiss else []
    passed = ", ".join(f'"{each.name}"' for each in others)
    said = f"The air is read from {names}, not from {passed}" if used else f"Passed over {passed}"
    cure = "--column chooses" if setting else "the setting greenhouse reads the inside, and --column chooses"
    return [f"{said}; {cure} any other."]
