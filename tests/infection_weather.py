"""Made-up weather for the infection models."""

import random
from dataclasses import replace
from datetime import datetime, timezone

from leafwatch.records.hour import HOUR, Hour

NOON = datetime(2024, 5, 1, 12, tzinfo=timezone.utc)


def wet(hours, temp_c=20.0, **fields):
    fields = {"rh_pct": 95, "wet": True, "wetness_source": "measured"} | fields
    return [Hour(NOON, air_temp_c=temp_c, **fields)] * hours


def dry(hours, temp_c=20.0, **fields):
    return wet(hours, temp_c, **{"rh_pct": 50, "wet": False} | fields)


def gap(hours):
    return [Hour(NOON)] * hours


def day(wet_h, temp_c=20.0, **fields):
    return wet(wet_h, temp_c, **fields) + dry(24 - wet_h, temp_c, **fields)


def timed(hours, start=NOON):
    return [replace(hour, start=start + offset * HOUR) for offset, hour in enumerate(hours)]


def changeable(days, seed):
    """Spells of every kind, gaps among them."""
    dice, hours = random.Random(seed), []
    while len(hours) < days * 24:
        temp_c, length = dice.randint(8, 27), dice.randint(1, 22)
        spells = [wet(length, temp_c, rain_mm=dice.choice([0, 0.5])), dry(length, temp_c), gap(length // 3)]
        hours += dice.choices(spells, [5, 5, 1])[0]
    return hours[: days * 24]
