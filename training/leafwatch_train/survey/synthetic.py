"""A made-up survey shaped like the olive anthracnose study's. It tests the method and predicts nothing."""

import csv
from pathlib import Path

import numpy as np

ROWS = 58
TARGET = "incidence_pct"
PLANTED = ("water_content", "leaf_ca", "soil_mg")

_CATEGORIES = {
    "cultivar": ("Koroneiki", "Kalamon", "Manaki"),
    "location": ("North", "East", "South", "West", "Hills"),
    "soil_texture": ("clay", "loam", "sandy loam"),
}
_NUMBERS = [
    "maturity",
    "water_content",
    *(f"leaf_{name}" for name in ("n", "p", "ca", "mg", "k", "fe", "mn", "zn", "cu", "b")),
    *(f"soil_{name}" for name in ("saturation", "ph", "ec", "organic", "p", "ca", "mg", "k", "na", "sand")),
    *(
        f"soil_{name}"
        for name in ("silt", "clay", "soluble_mg", "soluble_k", "b", "fe", "mn", "zn", "cu", "n")
    ),
]


def write_synthetic_survey(path: Path, seed: int = 0) -> Path:
    """35 inputs, of which only PLANTED matter. Half the sites have disease, and a third more than 10 %."""
    random = np.random.default_rng(seed)
    normal = {name: random.normal(size=ROWS) for name in _NUMBERS}
    risk = normal["water_content"] - normal["leaf_ca"] - normal["soil_mg"] + random.normal(0, 0.4, ROWS)
    none, tenth = np.quantile(risk, [0.53, 0.66])
    columns = {
        **{name: random.choice(kinds, ROWS) for name, kinds in _CATEGORIES.items()},
        **{name: (20 * np.exp(0.25 * values)).round(2) for name, values in normal.items()},
        TARGET: np.interp(risk, [none, tenth, risk.max()], [0, 10, 80]).round(2),
    }
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return path
