"""Times `leafwatch replay` through every model on years of synthetic 10-minute weather, and what the node's
start and page do with a season of it. Usage: python tools/bench_replay.py [YEARS ...]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import timezone
from pathlib import Path

import numpy as np

from leafwatch.agronomy.block import Block, Site
from leafwatch.agronomy.catalog import known_diseases
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.agronomy.wetness import WetnessJudge, rule_estimator
from leafwatch.charts import draw_season, trace_season
from leafwatch.tables.weather import read_weather

ROWS_A_DAY = 144
RUNS = {
    "apple and grape": ["--crop", "apple", "--crop", "grape", "--json"],
    "every model": ["--json"],
    "greenhouse": ["--setting", "greenhouse", "--json"],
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


def time_command(path: Path, options: list[str]) -> str:
    command = [
        sys.executable,
        "-m",
        "leafwatch",
        "replay",
        str(path),
        "--timezone",
        "Europe/Zurich",
        *options,
    ]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    wall_s, cpu_s = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    return f"{cpu_s:7.2f} {wall_s:7.2f} {usage.ru_maxrss / 1024:8.0f}"


def best_cpu_ms(work: Callable[[], object]) -> float:
    timings = []
    for _ in range(5):
        started = time.process_time()
        work()
        timings.append(time.process_time() - started)
    return 1000 * min(timings)


def time_node_work(path: Path) -> None:
    zone = timezone.utc
    hours = [
        hour
        for hour, _ in WetnessJudge("field", rule_estimator("field")).judge(read_weather(path, zone).hours())
    ]
    every = [DiseaseSettings(model=name) for name in known_diseases()]
    for diseases in (every[:1], every[-4:], every):
        season = trace_season(hours[-180 * 24 :], Site("bench", None, zone, "field", diseases))

        def recompute(diseases: list[DiseaseSettings] = diseases) -> None:
            block = Block(Site("bench", None, zone, "field", diseases))
            for hour in hours:
                block.restore(hour)

        print(
            f"{len(diseases):2} diseases: recompute 400 days {best_cpu_ms(recompute):4.0f} ms, "
            f"draw 180 days {best_cpu_ms(lambda season=season: draw_season(season)):3.0f} ms"
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "synthetic.csv"
        print(f"{len(known_diseases())} models\nyears {'options':<18}   CPU s  wall s  peak MB")
        for years in map(float, sys.argv[1:] or [1, 5, 10]):
            # In a process of its own, or a child's peak memory would start from this one's.
            with ProcessPoolExecutor(1) as writer:
                writer.submit(write_weather, path, round(years * 365.25)).result()
            for name, options in RUNS.items():
                print(f"{years:5g} {name:<18} {time_command(path, options)}", flush=True)
        write_weather(path, 400)
        time_node_work(path)


if __name__ == "__main__":
    main()
