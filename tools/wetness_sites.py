"""Trains a wetness model for each public site and tests it on later hours; then tests one model for all.

python tools/wetness_sites.py DATA/wetness [--seed 0] [--ship exports/wetness.onnx]

Changins trains on 2023 and tests on 2024; the others train on the first 60 % of their hours. Each figure
is that of the exported file, run by the node's own code on every test hour, a stuck sensor's included.
"""

import argparse
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from datetime import timezone
from pathlib import Path
from statistics import mean
from zoneinfo import ZoneInfo

from leafwatch.inference.wetness.model import load_estimator
from leafwatch.tables.weather import read_weather
from leafwatch_train.wetness.data import Season
from leafwatch_train.wetness.job import Comparison, Options, compare, export, score_on
from leafwatch_train.wetness.methods import CALIBRATED_RULE, RULE
from leafwatch_train.wetness.scores import Scores

# Three files name no zone; read as UTC, their days still end at their own midnight.
SITES = {
    "Changins 2023": ("changins_ch_2023", ZoneInfo("Europe/Zurich")),
    "Changins 2024": ("changins_ch_2024", ZoneInfo("Europe/Zurich")),
    "Lowgap": ("lowgap_nc_us", timezone.utc),
    "Lambsburg": ("lambsburg_va_us", timezone.utc),
    "Freeville": ("freeville_ny_us", timezone.utc),
    "Oregon": ("oregon_site12_us", None),
}
MIT_SITES = ("Lowgap", "Lambsburg", "Oregon")
CREDIT = (
    "Lowgap and Lambsburg: Khaliq, Avenot, Baudoin, Coop and Hong (MIT). "
    "Oregon: Alcalá Briseño, LeBoldus et al. (MIT)."
)
GENERAL = "history"


def split(season: Season) -> tuple[Season, Season]:
    rows = season.scored_rows()
    cut = rows[len(rows) * 6 // 10]
    past = [replace(hour, leaf_wet_fraction=None) for hour in season.hours[:cut]]
    return replace(season, hours=season.hours[:cut]), replace(season, hours=past + season.hours[cut:])


def portable(season: Season) -> Season:
    """A general model cannot count on an anemometer, a pyranometer or one longitude."""
    hours = [replace(hour, wind_ms=None, solar_wm2=None) for hour in season.hours]
    return replace(season, hours=hours, has_true_times=False)


def tested(comparison: Comparison, options: Options, method: str, test: Season) -> Scores:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "wetness.onnx"
        export(out, comparison, replace(options, method=method))
        return score_on(test, load_estimator(str(out), "field"))


def print_row(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def cell(scores: Scores) -> str:
    return f"{scores['mae_h']:.2f} / {scores['accuracy']:.3f}"


def each_site(seasons: dict[str, Season], options: Options) -> None:
    pairs = {"Changins": (seasons["Changins 2023"], seasons["Changins 2024"])}
    pairs |= {name: split(season) for name, season in seasons.items() if not name.startswith("Changins")}
    results, winners = {}, {}
    for site, (train, test) in pairs.items():
        comparison = compare([train], options)
        results[site] = {method: tested(comparison, options, method, test) for method in comparison.fitted}
        winners[site] = comparison.winner
    print("Error in wet hours a day / hourly accuracy. Bold: chosen on the training hours.\n")
    print_row(["Estimator", *pairs])
    print_row(["---"] * (len(pairs) + 1))
    for method in results["Changins"]:
        marks = {site: "**" * (winners[site] == method) for site in pairs}
        print_row(
            [f"`{method}`", *(marks[site] + cell(results[site][method]) + marks[site] for site in pairs)]
        )
    lost = [
        rows[winners[site]]["mae_h"] - min(rows[RULE]["mae_h"], rows[CALIBRATED_RULE]["mae_h"])
        for site, rows in results.items()
    ]
    print_row(["Chosen, less the better RH rule", *(f"{hours:+.2f}" for hours in lost)])


def general_model(seasons: dict[str, Season], options: Options, ship: Path | None) -> None:
    """It ships only if it beats the rule at every site that it never saw. Changins 2024 has no say."""
    print("\nOne model from the MIT-licensed sites, each tested site left out of its training.\n")
    print_row(["Site left out", "RH rule", f"`{GENERAL}`", "Wet hours found: rule", "model"])
    print_row(["---"] * 5)
    seasons = {site: portable(season) for site, season in seasons.items()}
    from_all = compare([seasons[site] for site in MIT_SITES], options)
    gains = []
    for site in (*MIT_SITES, "Freeville", "Changins 2023"):
        others = [seasons[other] for other in MIT_SITES if other != site]
        comparison = compare(others, options) if site in MIT_SITES else from_all
        rule, model = (tested(comparison, options, method, seasons[site]) for method in (RULE, GENERAL))
        print_row([site, cell(rule), cell(model), *(f"{each['sensitivity']:.0%}" for each in (rule, model))])
        gains.append(rule["mae_h"] - model["mae_h"])
    method = GENERAL if min(gains) > 0 else RULE
    print(f"\nGain over the rule: {mean(gains):+.2f} h/day on average, {min(gains):+.2f} at worst: {method}.")
    if ship:
        export(ship, from_all, replace(options, method=method, credit=CREDIT))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="holds the sites' CSV files")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--ship", type=Path, help="write the general model here, and skip the sites' own")
    arguments = parser.parse_args()
    records = {
        site: read_weather(arguments.folder / f"{stem}.csv", zone) for site, (stem, zone) in SITES.items()
    }
    seasons = {site: Season(site, record.hours(), record.zone) for site, record in records.items()}
    options = Options(setting="field", seed=arguments.seed)
    if not arguments.ship:
        each_site(seasons, options)
    general_model(seasons, options, arguments.ship)


if __name__ == "__main__":
    main()
