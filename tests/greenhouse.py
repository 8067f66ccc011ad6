"""Made-up days under cover, each from noon to noon."""

from leafwatch.agronomy.settings import CropSettings, select_diseases
from leafwatch.records.diary import StageEntry
from leafwatch.records.hour import HOUR, Hour
from tests.blocks import site
from tests.infection_weather import NOON

PLANTED = [StageEntry(NOON - 480 * HOUR, "planted")]


def house(name=None, crop="lettuce", **fields):
    crops = [CropSettings(name=crop)]
    diseases = select_diseases([], crops, "greenhouse")[0]
    return site(*diseases, name=name, setting="greenhouse", crops=crops, **fields)


def night(rh_pct, start=19, end=7, temp_c=19, cools_c=0, **more):
    """The air has this humidity from `start` to `end` o'clock, and may cool by `cools_c` an hour."""
    first, last = (start - 12) % 24, (end - 13) % 24
    return [
        {"air_temp_c": temp_c - cools_c * (at - first), "rh_pct": rh_pct, **more}
        if first <= at <= last
        else {"air_temp_c": temp_c, "rh_pct": 60, **dict.fromkeys(more.keys() & {"leaf_wet_fraction"}, 0)}
        for at in range(24)
    ]


DRY, UNRECORDED = night(70), [{}] * 24


def hours(days):
    return [Hour(NOON + at * HOUR, **values) for at, values in enumerate(days)]
