"""Counts what a greenhouse's phone would get: python tools/score_notices.py DATA [NAME...]

It runs the `leafwatch` command that Python finds, so another release's folder on PYTHONPATH gives its counts.
"""

import argparse
import gzip
import json
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

CROPS = {"cucumber": "cucumber", "lettuce": "lettuce", "tomato": "tomato", "tunnel": "tomato"}
WEEK = timedelta(days=7)
SATURATED_PCT, SATURATED_H = 95, 2


def replay(path: Path) -> list[dict]:
    with TemporaryDirectory() as folder:
        plain = Path(folder) / "weather.csv"  # release 0.3.0 reads no gzip
        plain.write_bytes(gzip.decompress(path.read_bytes()))
        crop = CROPS[path.name.split("_")[0]]
        options = ["--crop", crop, "--setting", "greenhouse", "--json"]
        command = [sys.executable, "-m", "leafwatch", "replay", str(plain), *options]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    lines = map(json.loads, output.splitlines())
    return [line | {"time": datetime.fromisoformat(line["time"])} for line in lines]


def days_until_told_to_dry(hours: list[dict], notices: list[dict]) -> float | None:
    """From the start of the first saturated night."""
    runs = zip(*(hours[at:] for at in range(SATURATED_H)), strict=False)
    first = next(
        (run[0]["time"] for run in runs if all((h["rh_pct"] or 0) >= SATURATED_PCT for h in run)), None
    )
    told = (each["time"] for each in notices if "climate" in each.get("actions", ()))
    return first and next(
        (round((time - first) / timedelta(days=1), 1) for time in told if time > first), None
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*")
    options = parser.parse_args()
    print("record, days, notices, most in 7 days, at night, curatives, days from saturation to advice")
    for path in sorted((options.data / "greenhouse").glob("*.csv.gz")):
        name = path.name.removesuffix(".csv.gz")
        if options.names and name not in options.names:
            continue
        lines = replay(path)
        hours, notices = ([line for line in lines if line["type"] == kind] for kind in ("hour", "notice"))
        times = [each["time"] for each in notices]
        print(
            name,
            round(len(hours) / 24),
            len(notices),
            max((sum(start <= time < start + WEEK for time in times) for start in times), default=0),
            sum(not 7 <= time.hour < 21 for time in times),
            sum("curative" in each["message"].lower() for each in notices),  # 0.3.0 has no `actions`
            days_until_told_to_dry(hours, notices),
            sep=", ",
        )


if __name__ == "__main__":
    main()
