"""Scores each infection model for which disease was observed, beside a calendar.

python tools/score_models.py DATA [--choose]

A hit is a warning 14 to 4 days before the disease was seen. False cover is the share of the earlier days,
from emergence, that lie within a week after a warning. `--choose` shows only the years of late blight on
which its default was chosen, with the thresholds that were tried.
"""

import argparse
import csv
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time, timedelta, timezone
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import pandas as pd

from leafwatch.agronomy.block import Block
from leafwatch.agronomy.crops import known_crops
from leafwatch.agronomy.settings import CropSettings, DiseaseSettings, select_diseases
from leafwatch.agronomy.site import Site
from leafwatch.records.diary import Diary, StageEntry
from leafwatch.records.hour import Hour
from leafwatch.records.infection import Infection
from leafwatch.records.stage import Stage
from leafwatch.tables.weather import read_weather

DAY = timedelta(days=1)
LAST_YEAR_TO_CHOOSE_ON = 2016
BLIGHT_MODELS = ["late-blight", "late-blight-hutton", "late-blight-simcast", "late-blight-blitecast"]
# A vineyard takes its own station where that has the season, and else the first of these that does.
STATIONS = ["blenheim", "brancott"]
OWN_STATION = {"Booker": "brancott", "Oyster Bay": "oysterbay", "Squire": "rapaura"}
GREENHOUSE_CROPS = {"cucumber": "cucumber", "lettuce": "lettuce", "tomato": "tomato", "tunnel": "tomato"}


class Outbreak(NamedTuple):
    weather: Path
    crop: str
    planted: date
    seen: date


Warnings = Callable[[Outbreak], list[date]]


def rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


@cache
def hours_of(path: Path) -> list[Hour]:
    return read_weather(path, None).hours()


def infections(site: Site, hours: Sequence[Hour], stages: dict[Stage, date]) -> list[Infection]:
    entries = (StageEntry(datetime.combine(day, time(12), site.zone), stage) for stage, day in stages.items())
    block = Block(site, diary=Diary.of(entries))
    block.step_all(hours)
    return block.infections()


def by_model(model: str, **parameters: Any) -> Warnings:
    def warnings(outbreak: Outbreak) -> list[date]:
        disease = DiseaseSettings(model=model, crops=(outbreak.crop,), parameters=parameters)
        hours = [
            hour
            for hour in hours_of(outbreak.weather)
            if outbreak.planted <= hour.start.date() < outbreak.seen
        ]
        site = Site("score", None, timezone.utc, "field", [disease])
        return [each.time.date() for each in infections(site, hours, {"planted": outbreak.planted})]

    return warnings


def weekly(from_day: int) -> Warnings:
    return lambda each: [
        each.planted + day * DAY for day in range(from_day, (each.seen - each.planted).days, 7)
    ]


def foretold(outbreaks: Iterable[Outbreak], warnings: Warnings) -> str:
    hits, covered = [], []
    for outbreak in outbreaks:
        days = warnings(outbreak)
        hits.append(any(4 <= (outbreak.seen - day).days <= 14 for day in days))
        emerged = outbreak.planted + known_crops()[outbreak.crop].days_to_emerge * DAY
        earlier = (emerged + at * DAY for at in range((outbreak.seen - emerged).days - 14))
        covered += [any(0 <= (each - day).days < 7 for day in days) for each in earlier]
    return f"{sum(hits)} of {len(hits)} at {100 * fmean(covered):.0f} %"


def late_blight(folder: Path, choose: bool) -> None:
    outbreaks = [
        Outbreak(
            folder / f"weather_{row['year']}.csv.gz",
            "potato",
            date.fromisoformat(row["planted"] or f"{row['year']}-05-15"),
            date.fromisoformat(row["first_seen"]),
        )
        for row in rows(folder / "onsets.csv")
    ]
    chosen_on = [each for each in outbreaks if each.seen.year <= LAST_YEAR_TO_CHOOSE_ON]
    sets = [chosen_on] if choose else [chosen_on, outbreaks[len(chosen_on) :], outbreaks]
    rules = {model: by_model(model) for model in BLIGHT_MODELS}
    rules |= {f"weekly from day {day}": weekly(day) for day in (45, 60)}
    if choose:
        rules |= {
            f"{hours} blight hours": by_model("late-blight", blight_h=(hours, 12)) for hours in range(1, 7)
        }
    print("Late blight: to 2016, later years, all")
    for name, warnings in rules.items():
        print(f"  {name}:", "; ".join(foretold(each, cache(warnings)) for each in sets))


def rice_blast(folder: Path) -> None:
    outbreaks = [
        Outbreak(
            folder / f"field{row['field']}.csv.gz",
            "rice",
            *(date.fromisoformat(row[key]) for key in ("planted", "seen")),
        )
        for row in rows(folder / "observations.csv")
    ]
    print(f"Rice blast: {foretold(outbreaks, by_model('rice-blast'))}")
    print(f"  weekly from day 45: {foretold(outbreaks, weekly(45))}")


def bunch_rot(folder: Path) -> None:
    disease = DiseaseSettings(model="grey-mould", crops=("grape",))
    site = Site("score", None, timezone(timedelta(hours=12)), "field", [disease], latitude=-41.5)
    seasons = []
    for row in rows(folder / "harvest.csv"):
        if row["bloom"] == "Inf":
            continue
        bloom, ripening, harvest = (date.fromisoformat(row[key]) for key in ("bloom", "ripening", "harvest"))
        for station in filter(None, [OWN_STATION.get(row["Site"]), *STATIONS]):
            every = hours_of(folder / f"{station}.csv.gz")
            hours = [each for each in every if bloom <= each.start.date() < harvest and each.is_recorded]
            if len(hours) >= 0.9 * 24 * (harvest - bloom).days:
                found = infections(site, hours, {"bloom": bloom, "ripening": ripening})
                seasons.append(
                    {
                        "year": int(row["year"]),
                        "rot": float(row["botrytis_pct"]),
                        "severe infections": sum(each.grade == "severe" for each in found),
                        "their index": float(row["their_index"]),
                        "days from bloom to harvest": (harvest - bloom).days,
                    }
                )
                break
    table = pd.DataFrame(seasons)
    print(
        f"Bunch rot, by rank correlation over {len(table)} vineyard-years in {table.year.nunique()} seasons"
    )
    print(table.drop(columns="year").corr("spearman").rot.drop("rot").round(2).to_string())


def greenhouses(folder: Path) -> None:
    print("Greenhouses: weeks that called for scouting, outbreak weeks, and infections by grade")
    rotten = {
        f"lettuce_{row['compartment']}": row["with_botrytis"] for row in rows(folder / "lettuce_botrytis.csv")
    }
    for path in sorted(folder.glob("*.csv.gz")):
        name, record = path.name.removesuffix(".csv.gz"), read_weather(path, None)
        crop = CropSettings(name=GREENHOUSE_CROPS[name.split("_")[0]])
        site = Site("score", None, record.zone, "greenhouse", select_diseases([], [crop], "greenhouse")[0])
        found = infections(site, record.hours(), {})
        print(f"  {name}" + (f", with Botrytis on {rotten[name]} heads" if name in rotten else ""))
        for disease in site.diseases:
            kinds = Counter(each.kind or each.grade for each in found if each.disease == disease.name)
            print(
                f"    {disease.name}:", ", ".join(f"{count} {kind}" for kind, count in sorted(kinds.items()))
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--choose", action="store_true")
    options = parser.parse_args()
    late_blight(options.data / "outbreaks/oakpark-late-blight", options.choose)
    if not options.choose:
        rice_blast(options.data / "outbreaks/srilanka-rice-blast")
        bunch_rot(options.data / "outbreaks/marlborough-botrytis")
        greenhouses(options.data / "greenhouse")


if __name__ == "__main__":
    main()
