"""Reproduces the figures in docs/results.md for severity and surveys.

    python tools/table_figures.py DATA OUT [severity] [survey] [synthetic] [chance]

DATA holds the severity/ and survey/ tables. Models and reports go to OUT; none of them is for shipping.
"""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from leafwatch.tables import read_table
from leafwatch_train.severity.scores import coverage, score
from leafwatch_train.survey import synthetic
from leafwatch_train.survey.permutation import permutation_test, shuffle
from leafwatch_train.survey.selection import Sites
from leafwatch_train.survey.sites import Question, read_survey
from leafwatch_train.survey.validation import SIGNIFICANCE, Plan, validate

RICE = ["--target", "leaf_blast_pct", "--year", "year"]
SYNTHETIC_TABLES = 10
CHANCE_TABLES = 200


def run(program: str, *arguments: object) -> str:
    command = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def train(job: str, table: Path, model: Path, *options: object) -> Any:
    print(f"\n## {model.stem}\n{run('leafwatch-train', job, table, *options, '--out', model)}", end="")
    return json.loads(model.with_suffix(".json").read_text(encoding="utf-8"))


def show(title: str, figures: dict[str, Any]) -> None:
    numbers = {key: value for key, value in figures.items() if type(value) in (int, float, list)}
    print(f"{title}: " + ", ".join(f"{key} {np.round(value, 3)}" for key, value in numbers.items()))


def show_validation(figures: dict[str, Any]) -> None:
    show("model, pooled", figures["model"]["pooled"])
    show("model, mean of folds", figures["model"]["mean"])
    for name, each in figures["baselines"].items():
        show(name, each["pooled"])
    for method, each in figures["designs"]["last week's weather"].items():
        show(f"weather only, {method}", each["pooled"] | {"mean_r": each["mean"]["r"]})


def score_file(title: str, model: Path, table: Path, rows: Any) -> None:
    """Through `leafwatch predict`, on scored weeks that the file never saw."""
    lines = map(json.loads, run("leafwatch", "predict", "--json", "--model", model, table).splitlines())
    value, low, high = np.array([[line["value"], line["low"], line["high"]] for line in lines], float).T
    y = read_table(table).numbers("leaf_blast_pct")
    rows = rows & (y > 0)
    show(title, score(y[rows], value[rows]) | {"coverage": coverage(y[rows], low[rows], high[rows])})


def severity_figures(data: Path, out: Path) -> None:
    palampur = data / "severity/rice_leaf_blast_palampur.csv"
    second = data / "severity/rice_leaf_blast_rajendranagar_2002_2003.csv"
    figures = train("severity", palampur, out / "palampur.onnx", *RICE, "--zeros-missing")
    show_validation(figures["cross_year"])
    for name, head in figures["heads"].items():
        show(name, head)
    score_file("that file, at Rajendranagar", out / "palampur.onnx", second, True)

    header, *rows = palampur.read_text(encoding="utf-8").splitlines()
    early = read_table(palampur).numbers("year") < 2000
    (out / "early.csv").write_text("\n".join([header, *np.array(rows)[early]]), encoding="utf-8")
    train("severity", out / "early.csv", out / "until-1999.onnx", *RICE, "--zeros-missing")
    score_file("that file, 2000 to 2004", out / "until-1999.onnx", palampur, ~early)

    both = [header, *rows, *second.read_text(encoding="utf-8").splitlines()[1:]]
    (out / "both.csv").write_text("\n".join(both), encoding="utf-8")
    options = [*RICE, "--zeros-missing", "--location", "location"]
    across = train("severity", out / "both.csv", out / "two-places.onnx", *options)["cross_location"]
    show("Rajendranagar left out, model", across["model"]["folds"]["Rajendranagar"])
    show("calendar", across["baselines"]["calendar"]["folds"]["Rajendranagar"])
    show("no change", across["baselines"]["no change"]["folds"]["Rajendranagar"])
    show("weather only, svr", across["designs"]["last week's weather"]["svr"]["folds"]["Rajendranagar"])

    show_validation(train("severity", palampur, out / "zeros-as-real.onnx", *RICE)["cross_year"])
    options = ["--target", "infected_leaves_per_plant", "--year", "year", "--location", "location"]
    options += ["--date", "date_out", "--lagged"]
    boxwood = train("severity", data / "severity/boxwood_blight_weekly.csv", out / "boxwood.onnx", *options)
    show_validation(boxwood["cross_year"])


def survey_figures(data: Path, out: Path) -> None:
    coffee = (data / "survey/coffee_rust_ethiopia.csv", "--target", "inc", "--above", 30)
    pepper = (data / "survey/pepper_phytophthora.csv", "--target", "disease")
    runs: dict[str, tuple[Any, ...]] = {
        "coffee": coffee,
        "coffee-seed-100": (*coffee, "--seed", 100, "--permutations", 0),
        "coffee-by-district": (*coffee, "--group", "district", "--folds", 27),
        "pepper": pepper,
        "pepper-by-row": (*pepper, "--group", "row"),
    }
    for name, (table, *options) in runs.items():
        [outcome] = train("survey", table, out / f"{name}.onnx", *options)["outcomes"]
        show("nested", outcome["nested"])
        show("hold-out", outcome["hold_out"])
        show("AUC by method", {method: each["auc"] for method, each in outcome["nested_by_method"].items()})


def synthetic_figures(data: Path, out: Path) -> None:
    found, kept, true_aucs, shuffled = [], [], [], []
    for seed in range(SYNTHETIC_TABLES):
        table = read_table(synthetic.write_synthetic_survey(out / "synthetic.csv", seed))
        survey = read_survey(table, Question(synthetic.TARGET, above=[0]))
        sites = Sites(survey.columns, survey.outcomes[0].y, None)
        true = validate(sites, Plan(repeats=1, permutations=0, seed=seed), "True labels")
        found.append(len(set(synthetic.PLANTED) & set(true.choice.inputs)))
        kept.append(len(true.choice.inputs))
        true_aucs.append(true.nested_scores[true.plan.method]["auc"])
        mixed = shuffle(sites, np.random.default_rng(seed))
        shuffled.append(validate(mixed, Plan(repeats=1, permutations=19, seed=seed), "Shuffled labels"))
    aucs = [each.nested_scores[each.plan.method]["auc"] for each in shuffled]
    print(f"\n## {SYNTHETIC_TABLES} synthetic tables\nplanted inputs found: {found}\ninputs kept: {kept}")
    print(f"nested AUC {np.mean(true_aucs):.3f}")
    error = np.std(aucs, ddof=1) / len(aucs) ** 0.5
    print(f"shuffled: nested AUC {np.mean(aucs):.3f} ± {error:.3f} (standard error)")
    print(f"shuffled: {sum(each.beats_baseline for each in shuffled)} models are said to beat chance")


def chance_sites(seed: int, grouped: bool) -> Sites:
    """Twelve districts of unequal size, each with its own levels. No input bears on the disease."""
    random = np.random.default_rng(seed)
    district = np.repeat(np.arange(12), np.ceil(random.lognormal(2, 0.8, 12)).astype(int))
    risk, *inputs = random.normal(size=(5, 12))[:, district] + random.normal(0, 0.5, (5, len(district)))
    sites = Sites(dict(zip("abcd", inputs, strict=True)), (risk > np.median(risk)) * 1.0, district)
    return sites if grouped else shuffle(replace(sites, groups=None), random)


def chance_figures(data: Path, out: Path) -> None:
    for title, grouped in (("shuffled labels", False), ("unequal groups", True)):
        tests = [
            permutation_test(chance_sites(seed, grouped), 19, seed, 1, title) for seed in range(CHANCE_TABLES)
        ]
        passed = sum(test.p_value <= SIGNIFICANCE for test in tests)
        print(f"{title}: {passed} of {CHANCE_TABLES} synthetic tables pass the permutation test by chance")


PARTS = {
    "severity": severity_figures,
    "survey": survey_figures,
    "synthetic": synthetic_figures,
    "chance": chance_figures,
}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(data: Path, out: Path, parts: tuple[str, ...]) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for part in parts or PARTS:
        PARTS[part](data, out)


if __name__ == "__main__":
    main()
