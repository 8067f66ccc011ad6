"""`leafwatch-train wetness`"""

from datetime import tzinfo
from pathlib import Path
from typing import Any

import click

from leafwatch.cli._weather_options import weather_options
from leafwatch_train.commands._options import (
    credit_option,
    out_option,
    require_extra,
    say_what_was_written,
    seed_option,
)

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
@click.option("--test", multiple=True, type=_FILE, help="Also score the model on this file. May be repeated.")
@weather_options
@seed_option
@credit_option
def wetness(files: tuple[Path, ...], out: Path, zone: tzinfo | None, **options: Any) -> None:
    """Calibrate leaf wetness for a site.

    FILES hold weather with measured wetness: a logger's files, or the node's own export.
    """
    require_extra("train")
    from leafwatch_train.api import train_wetness

    training = train_wetness(files, out, timezone=zone, **options)
    for warning in training.warnings:
        click.echo(warning, err=True)
    click.echo(f"{'':20}{'Error, h/day':>13}{'Accuracy':>10}")
    for name, row in training.figures["cross_validation"].items():
        written = "  written" * (name == training.figures["method"])
        click.echo(f"{name:20}{row['mae_h']:13.2f}{row['accuracy']:10.3f}{written}")
    for name, by_estimator in training.figures["test"].items():
        row = by_estimator[out.name]
        error = "no whole day" if row["mae_h"] is None else f"{row['mae_h']:.2f} h/day"
        click.echo(f"On {name}: {error}, accuracy {row['accuracy']:.3f}")
    say_what_was_written(training)
