import sys
from collections.abc import Iterator
from datetime import timezone, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from leafwatch.base.errors import InputError
from leafwatch.cli._weather_options import read_weather_aloud, weather_options
from leafwatch_train.commands._options import credit_option, out_option, require_extra, seed_option

if TYPE_CHECKING:
    from leafwatch.tables.weather import Column
    from leafwatch_train.wetness.data import Season

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("files", nargs=-1, required=True, type=_FILE)
@out_option
@click.option(
    "--method",
    metavar="NAME",
    help="rh, dpd, cart or network, each also with -calibrated; or history. Default: the simplest that wins.",
)
@click.option(
    "--setting",
    type=click.Choice(["field", "greenhouse"], case_sensitive=False),
    help="Where the record is from. In a greenhouse rain is ignored, and the rule to beat is the indoor one.",
)
@click.option(
    "--test", "tests", multiple=True, type=_FILE, help="Also score the model on this file. May be repeated."
)
@weather_options
@seed_option
@credit_option
def wetness(
    files: tuple[Path, ...],
    out: Path,
    method: str | None,
    setting: Any,
    tests: tuple[Path, ...],
    zone: tzinfo | None,
    columns: "list[Column]",
    date_order: str | None,
    seed: int,
    credit: str,
) -> None:
    """Calibrate leaf wetness for a site.

    FILES hold weather with measured wetness: a logger's files, or the node's own export.
    """
    require_extra("train")
    from leafwatch_train.wetness.job import Options, compare, export
    from leafwatch_train.wetness.report import write_report

    seasons = [_read_season(path, zone, columns, date_order) for path in dict.fromkeys(files)]
    held_out = [_read_season(path, zone, columns, date_order) for path in tests]
    _require_unseen(held_out, seasons)
    options = Options(method and method.lower(), setting, seed, credit)
    comparison = compare(seasons, options, _progress)
    scores = export(out, comparison, options, held_out)
    for warning in write_report(out, comparison, options, seasons, held_out, scores):
        click.echo(warning, err=True)

    written = options.method or comparison.winner
    click.echo(f"{'':20}{'Error, h/day':>13}{'Accuracy':>10}")
    for name, row in comparison.scores.items():
        click.echo(f"{name:20}{row['mae_h']:13.2f}{row['accuracy']:10.3f}{'  written' * (name == written)}")
    for name, row in scores.get("test", {}).items():
        error = "no whole day" if row["mae_h"] is None else f"{row['mae_h']:.2f} h/day"
        click.echo(f"On {name}: {error}, accuracy {row['accuracy']:.3f}")
    click.echo(f"Wrote {out}; its report is {out.with_suffix('.html')}")


def _progress(names: list[str]) -> Iterator[str]:
    with click.progressbar(names, label="Comparing estimators", file=sys.stderr) as bar:
        yield from bar


def _read_season(
    path: Path, zone: tzinfo | None, columns: "list[Column]", date_order: str | None
) -> "Season":
    from leafwatch.tables.weather import NoZoneError
    from leafwatch_train.wetness.data import Season

    try:
        record, has_true_times = read_weather_aloud(path, zone, columns, date_order), True
    except NoZoneError:
        click.echo(
            f"{path}: no zone is named, so the model will not use the time of day; give --timezone.", err=True
        )
        record, has_true_times = read_weather_aloud(path, timezone.utc, columns, date_order), False
    season = Season(path.name, record.hours(trusted_wetness_only=True), record.zone, has_true_times)
    if not season.scored_rows():
        raise InputError(
            f"{path}: no hour has measured leaf wetness together with temperature and humidity (it has "
            f'{", ".join(record.quantities)}). Name it, as in --column "NAME=leaf_wet_fraction:min"'
        )
    return season


def _require_unseen(tests: "list[Season]", seasons: "list[Season]") -> None:
    seen = {season.hours[row] for season in seasons for row in season.scored_rows()}
    for test in tests:
        if any(test.hours[row] in seen for row in test.scored_rows()):
            raise InputError(
                f"--test {test.name}: it shares hours with the training files; keep the two apart"
            )
