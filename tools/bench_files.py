"""CPU time and memory of `leafwatch replay` on five synthetic years of one-minute rows.

Usage: python -m tools.bench_files [OTHER_CHECKOUT ...], to compare other releases in the same run.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from tools.processes import cost_of

DAYS, ROWS_A_DAY = 5 * 365, 1440


def write_weather(path: Path) -> None:
    random = np.random.default_rng(0)
    sun = -np.cos(2 * np.pi * (np.arange(ROWS_A_DAY) / ROWS_A_DAY - 0.1))
    with path.open("w") as file:
        file.write("time,air_temp_c,rh_pct,rain_mm,leaf_wet_fraction\n")
        for day in range(DAYS):
            (warmth, damp), noise = random.normal(size=2), random.normal(size=ROWS_A_DAY)
            temp_c = 14 - 9 * np.cos(2 * np.pi * day / 365) + 5 * sun + 3 * warmth + 0.2 * noise
            rh_pct = np.clip(80 - 15 * sun + 9 * damp + noise, 15, 100)
            rain_mm = 0.2 * ((damp > 0.9) & (noise > 1.6))
            times = np.datetime64("2015-01-01T00:00:00") + 60 * (day * ROWS_A_DAY + np.arange(ROWS_A_DAY))
            columns = times.astype(str), temp_c, rh_pct, rain_mm, (rh_pct >= 90) | (rain_mm > 0)
            rows = zip(*(column.tolist() for column in columns), strict=True)
            file.writelines("{}+00:00,{:.2f},{:.1f},{:g},{:d}\n".format(*row) for row in rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_weather(weather := Path(folder) / "weather.csv")
        command = [sys.executable, "-m", "leafwatch", "replay", weather, "--crop", "apple"]
        for each in [Path(__file__).parents[1], *map(Path, sys.argv[1:])]:
            print(f"{each}: {cost_of(command, checkout=each)}")
