"""Times the trainers on real tables, and on synthetic ones of ten times the size.

    python -m tools.bench_trainers DATA

The leaf trainer is left out: it ends by the clock, as leafwatch_train/leaf/schedule.py says.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tools.bench_replay import write_weather
from tools.processes import cost_of

OPTIONS = {
    "wetness": "--timezone Europe/Zurich",
    "severity": "--target leaf_blast_pct --year year --location location --zeros-missing --jobs 1",
    "survey": "--target inc --above 30 --jobs 1",
}


def tenfold(table: Path, named_by: str, exact: list[str], out: Path) -> Path:
    """Ten copies under other names, with noise on every number but the `exact` ones."""
    rows, rng = pd.read_csv(table), np.random.default_rng(0)
    rows = pd.concat(
        rows.assign(**{named_by: rows[named_by].astype(str) + letter}) for letter in "abcdefghij"
    )
    noisy = rows.select_dtypes("number").columns.difference(exact)
    rows[noisy] *= rng.uniform(0.95, 1, (len(rows), len(noisy)))
    rows.to_csv(out, index=False)
    return out


if __name__ == "__main__":
    data = Path(sys.argv[1]).resolve()
    rice, coffee = data / "severity/rice_leaf_blast_palampur.csv", data / "survey/coffee_rust_ethiopia.csv"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_weather(folder / "years.csv", 2730)
        inputs = {
            "wetness": [data / "wetness/changins_ch_2023.csv", folder / "years.csv"],
            "severity": [rice, tenfold(rice, "location", ["year", "week"], folder / "places.csv")],
            "survey": [coffee, tenfold(coffee, "farm", [], folder / "farms.csv")],
        }
        for job, tables in inputs.items():
            for table in tables:
                command = [Path(sys.executable).with_name("leafwatch-train"), job, table, "--out", "m.onnx"]
                print(
                    f"{job}, {table.name}: {cost_of([*command, *OPTIONS[job].split()], folder)}", flush=True
                )
