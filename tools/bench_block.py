"""Times what a restart does for one block: reading a year of stored hours, and stepping the models.

Usage: python -m tools.bench_block WEATHER_FILE. A shorter file is repeated to fill the year.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from random import random
from timeit import repeat
from zoneinfo import ZoneInfo

from leafwatch.agronomy.block import Block
from leafwatch.agronomy.catalog import known_diseases
from leafwatch.agronomy.settings import CropSettings, DiseaseSettings, select_diseases
from leafwatch.agronomy.site import Site
from leafwatch.records.hour import HOUR, Hour
from leafwatch.records.record import Record
from leafwatch.store.hours import stored_hours
from leafwatch.store.store import Store
from leafwatch.tables.weather import read_weather

SITE = Site("bench", None, ZoneInfo("Europe/Zurich"), "field", [], latitude=46.4, longitude=6.23)


def store_year(store: Store, hours: list[Hour]) -> None:
    year = islice(cycle(hours), 365 * 24)
    steps = Block(SITE).steps(
        [replace(hour, start=hours[0].start + at * HOUR) for at, hour in enumerate(year)]
    )
    clock = {"time_trusted": True, "follows_previous": True}
    store.add(
        Record(str(each.hour.start), "hour", "", json.dumps(each.hour.to_json() | clock)) for each in steps
    )
    store.commit()


def step_through(diseases: list[DiseaseSettings], hours: list[Hour]) -> None:
    # A new place each time, so that the sun's position is not cached.
    block = Block(replace(SITE, diseases=diseases, latitude=46.4 + random() / 1000))
    for hour in hours:
        block.restore(hour)


def report(name: str, work: Callable[[], object]) -> None:
    print(f"{name}: {min(repeat(work, timer=time.process_time, number=1)):.2f} s", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        store_year(store, read_weather(Path(sys.argv[1])).hours())
        report("reading the hours", partial(stored_hours, store))
        watched = {
            crop: select_diseases([], [CropSettings(name=crop)], "field")[0] for crop in ("apple", "grape")
        }
        watched[f"all {len(known_diseases())} diseases"] = [
            DiseaseSettings(model=name, name=name) for name in known_diseases()
        ]
        for name, diseases in watched.items():
            report(name, partial(step_through, diseases, stored_hours(store)))
