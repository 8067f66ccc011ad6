"""Fits the degree-days of apple, pear and grape to observed stages, and scores them on years left out.

python tools/fit_stages.py DATA/phenology

It prints the tables for agronomy/crops.toml, fitted on all years. The scores are from five folds of whole
years, in which every choice is made without the fold, and are those of the node's own `DeciduousYear`.
"""

import argparse
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leafwatch.agronomy.crops import Crop, known_crops
from leafwatch.agronomy.growth import DeciduousYear, Growth

FOLDS, DAYS = 5, 285
STAGE_OF = {
    "bud break": "bud-break",
    "first bloom": "bloom",
    "early bloom": "bloom",
    "end of bloom": "fruit-set",
    "ripening": "ripening",
}
# Where only full bloom was noted, bloom is taken to begin and end so many days from it. Pear's are the
# medians at Klein-Altendorf, and grape's are assumed.
AROUND_FULL_BLOOM = {"pear": {"bloom": -3, "fruit-set": 8}, "grape": {"bloom": -5, "fruit-set": 5}}
# A date this far from its site's other cultivars in that year is a slip of the pen.
SLIP_DAYS = 30
# The earliest and the latest sums lie this far beyond all but 2 % of a site's observations.
MARGIN = 1.1
# Green tip was not observed, so apple and pear keep NEWA's way of counting, in which it is known.
MILD_WINTERS = list(product([3, 4, 5], [0, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35]))
CHOICES = {
    "pear": list(product([6.1], [31], MILD_WINTERS)),
    "grape": list(product([0, 5, 10], [31, 45, 59], [(3, 0), (3, 0.02), (3, 0.05)])),
}

Counting = tuple[float, int, tuple[float, float]]  # base_c, counts_from_day and mild_winter


def midwinter(site: str, day: date) -> date:
    return date(day.year - (day.month < 7), 7, 1) if site.startswith("nz") else date(day.year, 1, 1)


@cache
def daily(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, parse_dates=["date"], index_col="date").asfreq("D").interpolate(limit=7)


@cache
def hourly(folder: Path, site: str, first_day: date) -> np.ndarray:
    """A row of 24 temperatures for each day from midwinter, on a cosine between its low and its high."""
    days = daily(folder / f"{site}.csv.gz").reindex(pd.date_range(first_day, periods=DAYS))
    low, high = days.tmin.to_numpy()[:, None], days.tmax.to_numpy()[:, None]
    return (high + low) / 2 + (high - low) / 2 * np.cos(np.arange(24) * np.pi / 12)


def observations(folder: Path) -> pd.DataFrame:
    seen = pd.read_csv(folder / "observations.csv", parse_dates=["date"])
    seen["midwinter"] = [midwinter(row.site, row.date) for row in seen.itertuples()]
    seen["day"] = (seen.date - pd.to_datetime(seen.midwinter)).dt.days
    seen["fold"] = [each.year % FOLDS for each in seen.midwinter]
    usual = seen.groupby(["crop", "site", "midwinter", "stage"]).day.transform("median")
    has_weather = [not np.isnan(hourly(folder, row.site, row.midwinter)).any() for row in seen.itertuples()]
    return seen[((seen.day - usual).abs() < SLIP_DAYS) & np.array(has_weather)]


def beginnings(seen: pd.DataFrame, crop: str) -> pd.DataFrame:
    """The days on which the node's stages began."""
    seen = seen[seen.crop == crop]
    full = seen[(seen.stage == "full bloom") & ~seen.site.isin(seen.site[seen.stage == "end of bloom"])]
    shifts = AROUND_FULL_BLOOM.get(crop, {}).items()
    inferred = (full.assign(stage=stage, day=full.day + days) for stage, days in shifts)
    return pd.concat([seen.assign(stage=seen.stage.map(STAGE_OF)).dropna(), *inferred], ignore_index=True)


def fit(folder: Path, began: pd.DataFrame, counting: Counting) -> tuple[float, dict[str, list[int]]]:
    """The mean error in days, in which every site weighs the same, and each stage's three sums."""
    base_c, from_day, (mild_c, per_c) = counting
    curves = {}
    for site, first_day in set(zip(began.site, began.midwinter, strict=True)):
        temps = hourly(folder, site, first_day)
        heat = np.clip(temps - base_c, 0, None).mean(axis=1) * (np.arange(DAYS) >= from_day)
        curves[site, first_day] = np.r_[0, heat.cumsum()], 1 + per_c * max(temps[:31].mean() - mild_c, 0)
    sums, errors = {}, []
    for stage, rows in began.groupby("stage"):
        own = [curves[key] for key in zip(rows.site, rows.midwinter, strict=True)]
        plain = pd.Series([curve[day] for (curve, _), day in zip(own, rows.day, strict=True)], rows.index)
        scaled = (plain / [delay for _, delay in own]).groupby(rows.site)
        usual = scaled.median().median()
        earliest, latest = plain.groupby(rows.site).quantile(0.02).min(), scaled.quantile(0.98).max()
        sums[str(stage)] = [round(min(earliest / MARGIN, usual)), round(usual), round(latest * MARGIN)]
        missed_by = rows.day - [np.searchsorted(curve, usual * delay) for curve, delay in own]
        errors.append(missed_by.abs().groupby(rows.site).mean().mean())
    return float(np.mean(errors)), sums


def fit_crops(folder: Path, seen: pd.DataFrame) -> dict[str, Crop]:
    """Apples were observed at one cold site only, so they take the pear's delay after a mild winter."""
    began = {name: beginnings(seen, name) for name in ("apple", "pear", "grape")}
    best = {
        name: min(choices, key=lambda counting: fit(folder, began[name], counting)[0])
        for name, choices in CHOICES.items()
    }
    crops = {}
    for name, counting in (best | {"apple": best["pear"]}).items():
        shipped = known_crops()[name]
        fitted: dict[str, Any] = dict(
            zip(["base_c", "counts_from_day", "mild_winter"], counting, strict=True),
            degree_days={**shipped.degree_days, **fit(folder, began[name], counting)[1]},
        )
        crops[name] = shipped.model_copy(update=fitted)
    return crops


def calendar_errors(seen: pd.DataFrame, by: list[str]) -> pd.Series:
    """The baseline: days from the median date of the like observations in the other folds."""
    errors = []
    for fold in range(FOLDS):
        usual = seen[seen.fold != fold].groupby(by).day.median().rename("usual")
        own = seen[seen.fold == fold].join(usual, on=by)
        errors.append((own.day - own.usual).abs())
    return pd.concat(errors).groupby([seen.crop, seen.stage]).mean()


def season(temps: np.ndarray, name: str, crop: Crop, first_day: date) -> Iterator[Growth]:
    year = DeciduousYear(name, crop, first_day, {})
    for days_on, day_temps in enumerate(temps.tolist()):
        today = first_day + timedelta(days_on)
        yield year.growth(today, has_winter=True, days=())
        year.close_day(today, day_temps)


def score(folder: Path, seen: pd.DataFrame, crops: dict[str, Crop]) -> Iterator[dict[str, Any]]:
    """For each observation: whether its stage was watched on that day, and how late it was estimated."""
    for (name, site, first_day), rows in seen.groupby(["crop", "site", "midwinter"]):
        days = list(season(hourly(folder, site, first_day), name, crops[name], first_day))
        for row in rows.itertuples():
            stage = STAGE_OF.get(row.stage)
            watched = "bloom" if "bloom" in row.stage else stage
            estimate = days[-1].began.get(stage, first_day + timedelta(DAYS)) if stage else None
            yield {
                "crop": name,
                "seen": row.stage,
                "site": "marlborough" if site.startswith("nz") else site,
                "year": first_day.year,
                "watched": watched in days[row.day].possible,
                "late_days": (estimate - first_day).days - row.day if estimate else np.nan,
                "bloom_days": sum("bloom" in each.possible for each in days),
            }


def summary(scores: list[dict[str, Any]], by: list[str]) -> pd.DataFrame:
    return (
        pd.DataFrame(scores)
        .groupby(by)
        .agg(
            years=("year", "nunique"),
            seen=("year", "size"),
            watched=("watched", "sum"),
            late_days=("late_days", "median"),
            error_days=("late_days", lambda days: days.abs().mean()),
            bloom_days=("bloom_days", "median"),
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    seen = observations(folder)
    left_out = [
        each
        for fold in range(FOLDS)
        for each in score(folder, seen[seen.fold == fold], fit_crops(folder, seen[seen.fold != fold]))
    ]
    for by in (["crop", "seen", "site"], ["crop", "seen"]):
        print(summary(left_out, by).round(1).to_string(), end="\n\n")
    calendars = {"one calendar": ["crop", "stage"], "the site's own": ["crop", "stage", "site"]}
    errors = pd.DataFrame({title: calendar_errors(seen, by) for title, by in calendars.items()})
    print(errors.round(1).to_string(), end="\n\n")
    for name, crop in fit_crops(folder, seen).items():
        print(f"[{name}]\nbase_c = {crop.base_c}\ncounts_from_day = {crop.counts_from_day}")
        print(f"mild_winter = {list(crop.mild_winter)}")
        print("\n".join(f"degree_days.{stage} = {list(sums)}" for stage, sums in crop.degree_days.items()))


if __name__ == "__main__":
    main()
