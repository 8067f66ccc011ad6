"""CPU time and memory of reading synthetic weather files, in Python and with `leafwatch replay`.

Usage: python -m tools.bench_files [OTHER_CHECKOUT ...], to compare other releases in the same run.
"""

import sys
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from pathlib import Path

import numpy as np

from tools.processes import cost_of

START = datetime(2015, 1, 1, tzinfo=timezone.utc)
READ = "import sys; from leafwatch import api; api.read_weather(sys.argv[1], timezone='UTC').hours()"
# Each layout has its heading rows and the template of a row.
PLAIN = (
    "time,air_temp_c,rh_pct,rain_mm,leaf_wet_fraction",
    "{time:%FT%T}+00:00,{c:.2f},{rh:.1f},{mm:g},{wet:d}",
)
UNIX = "ts,Temp (C),RH (%),Rain (mm)", "{unix:.0f},{c!r},{rh!r},{mm:g}"
AMERICAN = "Date,Temp (F),RH (%)", "{time.month}/{time.day}/{time:%y %I:%M %p},{f:.1f},{rh:.0f}"
CAMPBELL = (
    f"TIMESTAMP,AirTC_Avg,RH{',Probe' * 60}\nTS,Deg C,%{',mV' * 60}\n,Avg,Smp{',Smp' * 60}",
    '"{time:%F %T}",{c:.2f},{rh:.1f}' + ",{f:.1f}" * 60,
)
HISTORY = (
    "entity_id,state,last_changed",
    "sensor.temperature,{c:.1f},{time:%FT%T}.{wet:03d}Z\nsensor.humidity,{rh:.0f},{time:%FT%T}.250Z",
)
# Each file has its layout, its days and the minutes between its rows.
FILES = {
    "A week of hours": (PLAIN, 7, 60),
    "Ten years of 10-minute rows": (PLAIN, 3652, 10),
    "Five years of 1-minute rows": (PLAIN, 1825, 1),
    "Three years in Unix time, with unrounded numbers": (UNIX, 1096, 10),
    "Three years of American dates": (AMERICAN, 1096, 10),
    "Three years of a Campbell logger's 63 columns": (CAMPBELL, 1096, 10),
    "A year of Home Assistant's history by the minute": (HISTORY, 365, 1),
}


def rows(template: str, days: int, step_min: int) -> Iterator[str]:
    random, minutes = np.random.default_rng(0), np.arange(0, 1440, step_min)
    sun = -np.cos(2 * np.pi * (minutes / 1440 - 0.1))
    for day in range(days):
        (warmth, damp), noise = random.normal(size=2), random.normal(size=len(minutes))
        temp_c = 14 - 9 * np.cos(2 * np.pi * day / 365) + 5 * sun + 3 * warmth + 0.2 * noise
        rh_pct = np.clip(80 - 15 * sun + 9 * damp + noise, 15, 100)
        rain_mm = 0.2 * ((damp > 0.9) & (noise > 1.6))
        columns = (each.tolist() for each in (minutes, temp_c, rh_pct, rain_mm))
        for minute, c, rh, mm in zip(*columns, strict=True):
            time, wet = START + timedelta(days=day, minutes=minute), rh >= 90 or mm > 0
            yield template.format(
                time=time, unix=time.timestamp(), c=c, f=c * 1.8 + 32, rh=rh, mm=mm, wet=wet
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        weather = Path(folder) / "weather.csv"
        replay = ["-m", "leafwatch", "replay", weather, "--crop", "apple", "--timezone", "UTC"]
        for name, ((header, template), days, step_min) in FILES.items():
            with weather.open("w") as file:
                print(header, file=file)
                file.writelines(f"{row}\n" for row in rows(template, days, step_min))
            print(f"{name} ({weather.stat().st_size / 1e6:.0f} MB)")
            for each in [Path(__file__).parents[1], *map(Path, sys.argv[1:])]:
                read, replayed = (
                    cost_of([sys.executable, *words], checkout=each)
                    for words in (["-c", READ, weather], replay)
                )
                print(f"  {each}: read in {read}; replayed in {replayed}", flush=True)
