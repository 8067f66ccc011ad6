"""Counts what a greenhouse's phone would get: python tools/score_notices.py DATA [NAME...]

The baseline is a plain alarm, which sounds whenever an hour's humidity has risen to 85 %.
"""

import argparse
import json
import subprocess
import sys
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

CROPS = {"cucumber": "cucumber", "lettuce": "lettuce", "tomato": "tomato", "tunnel": "tomato"}
WEEK = timedelta(days=7)
SATURATED_PCT, SATURATED_H = 95, 2
ALARM_PCT = 85


def replay(path: Path) -> list[dict]:
    options = ["--crop", CROPS[path.name.split("_")[0]], "--setting", "greenhouse", "--json"]
    command = [sys.executable, "-m", "leafwatch", "replay", str(path), *options]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    lines = map(json.loads, output.splitlines())
    return [line | {"time": datetime.fromisoformat(line["time"])} for line in lines]


def days_until_told_to_dry(hours: list[dict], notices: list[dict]) -> float | None:
    """From the start of the first saturated night."""
    runs = zip(*(hours[at:] for at in range(SATURATED_H)), strict=False)
    first = next(
        (run[0]["time"] for run in runs if all((h["rh_pct"] or 0) >= SATURATED_PCT for h in run)), None
    )
    told = (each["time"] for each in notices if "climate" in each["actions"])
    return first and next(
        (round((time - first) / timedelta(days=1), 1) for time in told if time > first), None
    )


def at_night(times: list[datetime]) -> int:
    return sum(not 7 <= time.hour < 21 for time in times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*")
    options = parser.parse_args()
    print(
        "record, days, notices, most in 7 days, at night, curatives, days from saturation to advice, "
        "infections, severe ones, plain alarms, those at night"
    )
    for path in sorted((options.data / "greenhouse").glob("*.csv.gz")):
        name = path.name.removesuffix(".csv.gz")
        if options.names and name not in options.names:
            continue
        lines = replay(path)
        hours, notices, periods = (
            [line for line in lines if line["type"] == kind] for kind in ("hour", "notice", "infection")
        )
        grades = [each["grade"] for each in periods if each["kind"] != "favourable"]
        known = (each for each in hours if each["rh_pct"] is not None)
        alarms = [
            hour["time"] for last, hour in pairwise(known) if last["rh_pct"] < ALARM_PCT <= hour["rh_pct"]
        ]
        times = [each["time"] for each in notices]
        print(
            name,
            round(len(hours) / 24),
            len(notices),
            max((sum(start <= time < start + WEEK for time in times) for start in times), default=0),
            at_night(times),
            sum("cure" in each["actions"] for each in notices),
            days_until_told_to_dry(hours, notices),
            len(grades),
            grades.count("severe"),
            len(alarms),
            at_night(alarms),
            sep=", ",
        )


if __name__ == "__main__":
    main()
