"""The trainers in a notebook; `leafwatch-train` calls the same functions. See docs/python.md.

Each writes the model to `out`, with its report beside it. A table is a path or a pandas data frame.
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timezone as fixed_zone
from pathlib import Path
from typing import Any

import click

from leafwatch.api import ColumnNames, Zone, dating, read_weather
from leafwatch.base.errors import InputError, suggest
from leafwatch.base.settings import Cultivation
from leafwatch.tables import read_table
from leafwatch.tables.dates import DateOrder
from leafwatch.tables.opening import Source
from leafwatch.tables.weather import NoZoneError, WeatherRecord
from leafwatch_train.export import model_path
from leafwatch_train.leaf.methods import Recipe, require_within
from leafwatch_train.report import Training
from leafwatch_train.report.provenance import recorded

__all__ = ["Training", "train_leaf", "train_severity", "train_survey", "train_wetness"]

Weather = Source | WeatherRecord


@recorded
def train_wetness(
    files: Weather | Sequence[Weather],
    out: str | Path,
    *,
    method: str | None = None,
    setting: Cultivation | None = None,
    test: Weather | Sequence[Weather] = (),
    timezone: Zone = None,
    columns: ColumnNames = (),
    date_order: DateOrder | None = None,
    seed: int = 0,
    credit: str = "",
) -> Training:
    """Calibrates leaf wetness for a site, from weather with measured wetness."""
    from leafwatch_train.wetness.data import Season, require_unseen
    from leafwatch_train.wetness.job import Options, compare, export
    from leafwatch_train.wetness.report import write_report

    def season(source: Weather, number: int) -> Season:
        place = str(source) if isinstance(source, str | Path) else f"record {number}"
        try:
            record, has_true_times = read_weather(source, timezone=timezone, setting=setting, **reading), True
        except NoZoneError:
            click.echo(
                f"{place}: no zone is named, so the model will not use the time of day; give --timezone.",
                err=True,
            )
            record, has_true_times = (
                read_weather(source, timezone=fixed_zone.utc, setting=setting, **reading),
                False,
            )
        found = Season(Path(place).name, record.hours(trusted_wetness_only=True), record.zone, has_true_times)
        if not found.scored_rows():
            raise InputError(
                f"{place}: no hour has measured leaf wetness together with temperature and humidity (it has "
                f'{", ".join(record.quantities)}). Name it, as in --column "NAME=leaf_wet_fraction:min"'
            )
        return found

    _require_one_of("setting", setting, None, "field", "greenhouse")
    reading: dict[str, Any] = {"columns": columns, "date_order": date_order}
    path, sources = (
        model_path(out),
        {each if isinstance(each, str | Path) else id(each): each for each in _several(files)},
    )
    seasons = [season(source, number) for number, source in enumerate(sources.values(), 1)]
    held_out = [season(source, number) for number, source in enumerate(_several(test), len(seasons) + 1)]
    require_unseen(held_out, seasons)
    options = Options(method and method.lower(), setting, seed, credit)
    comparison = compare(seasons, options, _progress)
    return write_report(
        path, comparison, options, seasons, held_out, export(path, comparison, options, held_out)
    )


@recorded
def train_severity(
    table: Source,
    out: str | Path,
    *,
    target: str,
    year: str | None = None,
    location: str | None = None,
    week: str | None = None,
    date: str | None = None,
    inputs: Sequence[str] = (),
    site_inputs: Sequence[str] = (),
    lagged: bool = False,
    zeros_missing: bool = False,
    maximum: float | None = None,
    weather: Weather | None = None,
    timezone: Zone = None,
    columns: ColumnNames = (),
    date_order: DateOrder | None = None,
    use: str = "scouting",
    method: str = "best",
    jobs: int | None = None,
    seed: int = 0,
    credit: str = "",
) -> Training:
    """Learns to forecast severity from the weather of the week before, the season and the last scouting."""
    from leafwatch_train.learning.learners import candidates
    from leafwatch_train.severity.designs import USES
    from leafwatch_train.severity.job import fit_severity
    from leafwatch_train.severity.question import Question
    from leafwatch_train.severity.records import read_records
    from leafwatch_train.severity.validation import Plan

    candidates("severity", method)  # refuses a wrong name before the search
    _require_one_of("use", use, *USES)
    path = model_path(out)
    question = Question(
        target,
        year,
        location,
        week,
        date,
        _several(inputs),
        _several(site_inputs),
        lagged,
        zeros_missing,
        maximum,
    )
    records = read_records(read_table(table), question, dating(weather, timezone, columns, date_order))
    used = dict.fromkeys(each.column for each in records.inputs if each.role == "weather")
    for note in (f"The weather inputs are {', '.join(used)}; --input chooses others.", *records.notes):
        click.echo(note)
    return fit_severity(records, Plan(method, use, seed, jobs or -1), path, credit)


@recorded
def train_survey(
    table: Source,
    out: str | Path,
    *,
    target: str,
    above: float | Sequence[float] = (),
    positive: str | None = None,
    group: str | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    categories: Sequence[str] = (),
    method: str = "blend",
    tune_by: str = "brier",
    folds: int = 5,
    repeats: int = 3,
    permutations: int = 99,
    jobs: int | None = None,
    seed: int = 0,
    credit: str = "",
) -> Training:
    """Learns which sites are at risk, from a table with a row for each."""
    from leafwatch_train.learning.learners import candidates
    from leafwatch_train.survey.job import fit_survey
    from leafwatch_train.survey.report import notes
    from leafwatch_train.survey.sites import Question, read_survey
    from leafwatch_train.survey.validation import Plan

    candidates("survey", method)  # refuses a wrong name before the search
    _require_one_of("tune_by", tune_by, "brier", "accuracy")
    if _several(above) and positive:
        raise InputError("Give --above for a target of numbers, or --positive for one of text; not both.")
    if 0 < permutations < 19:
        raise InputError(
            "Fewer than 19 permutations can never reach p = 0.05; give more, or 0 to skip the test."
        )
    if folds < 3 or repeats < 1:
        raise InputError("Nested validation needs at least 3 folds and 1 repeat.")
    path = model_path(out)
    question = Question(target, _several(above), positive, group, *map(_several, (ignore, keep, categories)))
    sites = read_survey(read_table(table), question)
    for note in notes(sites):
        click.echo(note)
    return fit_survey(
        sites, Plan(method, tune_by, folds, repeats, permutations, seed, jobs or -1), path, credit
    )


@recorded
def train_leaf(
    folder: str | Path,
    out: str | Path,
    *,
    labels: Source | None = None,
    healthy: str | None = None,
    other: str | Path | Sequence[str | Path] = (),
    compare: str | Sequence[str] = (),
    frames: bool = False,
    folds: int | None = None,
    size: int | tuple[int, int] | None = None,
    min_confidence: float | Mapping[str, float] = 0,
    seed: int = 0,
    credit: str = "",
    **choices: Any,
) -> Training:
    """Trains a leaf model on a folder of photos, or a ZIP of it. `choices` are as in `Recipe`."""
    from leafwatch_train.leaf.job import Job, run_job
    from leafwatch_train.leaf.photos import read_photo_set
    from leafwatch_train.leaf.site_frames import teach_symptoms
    from leafwatch_train.leaf.unpacking import unpacked

    bars = min_confidence if isinstance(min_confidence, Mapping) else {"": min_confidence}
    sides = (size, size) if isinstance(size, int) else size
    recipe = Recipe(seed=seed, size=sides, min_confidence=tuple(bars.items()), **choices)
    compared = [replace(recipe, method=each).method for each in _several(compare)]
    others, path = [Path(each) for each in _several(other)], model_path(out)
    recipe.require_effect([recipe.method, *compared], bool(others))
    require_within("folds", folds, 2, 20)
    if frames and (others or compared or folds or recipe != Recipe(seed=seed, min_confidence=(("", 0),))):
        raise InputError("--frames trains no network of its own; leave out the options that choose one")
    with unpacked(Path(folder)) as photos:
        photo_set = read_photo_set(photos, healthy, labels)
        for label in bars.keys() - {"", *photo_set.classes}:
            raise InputError(
                f'--min-confidence: there is no class "{label}"; {suggest(label, photo_set.classes)}'
            )
        job = Job(photos, photo_set, path, recipe, others, compared, folds, credit)
        (teach_symptoms if frames else run_job)(job)
    return Training.beside(path)


def _several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _require_one_of(name: str, given: object, *allowed: str | None) -> None:
    if given not in allowed:
        raise InputError(f'{name} is "{given}"; give {" or ".join(filter(None, allowed))}')


def _progress(names: list[str]) -> Iterator[str]:
    with click.progressbar(names, label="Comparing estimators", file=sys.stderr) as bar:
        yield from bar
