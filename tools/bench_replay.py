"""Times `leafwatch replay` on ten years of synthetic 10-minute weather.

Usage: python -m tools.bench_replay [OTHER_CHECKOUT ...], to compare other releases in the same run.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from tools.processes import cost_of

ROWS_A_DAY = 144
RUNS = {
    "apple and grape": ["--crop", "apple", "--crop", "grape", "--json"],
    "every model": ["--json"],
}


def write_weather(path: Path, days: int) -> None:
    """A damp climate, with dew on most nights: it keeps the models busier than most real ones."""
    random = np.random.default_rng(0)
    day = np.arange(days * ROWS_A_DAY) / ROWS_A_DAY
    warmth, damp = (np.interp(day, np.arange(days), random.normal(size=days)) for _ in range(2))
    sun = -np.cos(2 * np.pi * (day - 0.1))
    temp_c = (
        14 - 9 * np.cos(2 * np.pi * day / 365.25) + 5 * sun + 3 * warmth + random.normal(0, 0.2, len(day))
    )
    rh_pct = np.clip(80 - 15 * sun + 9 * damp + random.normal(0, 1, len(day)), 15, 100)
    rain_mm = np.where((damp > 0.9) & (random.random(len(day)) < 0.3), 0.4, 0)
    wet = (rh_pct >= 90) | (rain_mm > 0)
    times = np.datetime64("2010-01-01T00:00:00") + np.arange(len(day)) * np.timedelta64(10, "m")
    with path.open("w") as file:
        file.write("time,air_temp_c,rh_pct,rain_mm,leaf_wet_fraction\n")
        for row in zip(times.astype(str), temp_c, rh_pct, rain_mm, wet.astype(int), strict=True):
            file.write("{}+00:00,{:.1f},{:.0f},{:g},{}\n".format(*row))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_weather(weather := Path(folder) / "weather.csv", 3652)
        command = [sys.executable, "-m", "leafwatch", "replay", weather, "--timezone", "Europe/Zurich"]
        for name, options in RUNS.items():
            for each in [Path(__file__).parents[1], *map(Path, sys.argv[1:])]:
                print(f"{name}, {each}: {cost_of([*command, *options], checkout=each)}", flush=True)
