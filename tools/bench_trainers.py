"""Times the trainers with their default settings, on real tables and on larger synthetic ones.

    python -m tools.bench_trainers DATA [wetness] [severity] [survey]

The leaf trainer is left out: it ends by the clock, as leafwatch_train/leaf/schedule.py says.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from leafwatch_train.learning.columns import MOST_INPUTS, MOST_ROWS
from tools.bench_replay import write_weather
from tools.processes import cost_of

OPTIONS = {
    "wetness": "--timezone Europe/Zurich",
    "severity": "--target leaf_blast_pct --year year --location location --zeros-missing",
    "survey": "--target inc --above 30",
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


def widest_survey(out: Path) -> Path:
    """As many rows and inputs as a survey may have. Seven inputs matter, and noise makes the fitting slow."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(MOST_ROWS, MOST_INPUTS))
    risk = x[:, :5].sum(axis=1) + x[:, 5] * x[:, 6] + rng.normal(0, 3, MOST_ROWS)
    pd.DataFrame(x).add_prefix("x").assign(inc=30 + risk).round(3).to_csv(out, index=False)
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
            "survey": [
                coffee,
                tenfold(coffee, "farm", [], folder / "farms.csv"),
                widest_survey(folder / "wide.csv"),
            ],
        }
        for job in sys.argv[2:] or inputs:
            for table in inputs[job]:
                command = [Path(sys.executable).with_name("leafwatch-train"), job, table, "--out", "m.onnx"]
                start = time.perf_counter()
                cost = cost_of([*command, *OPTIONS[job].split()], folder)
                clock = (
                    f"{time.perf_counter() - start:.0f} s on the clock, at a load of {os.getloadavg()[0]:.1f}"
                )
                print(f"{job}, {table.name}: CPU {cost}; {clock}", flush=True)
