"""`leafwatch predict`"""

from datetime import tzinfo
from pathlib import Path
from typing import Any

import click

from leafwatch.base.console import json_option, print_json
from leafwatch.cli._weather_options import weather_options


@click.command()
@click.argument("table_path", metavar="TABLE", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--model", required=True, help="A file from `leafwatch-train severity` or `survey`.")
@click.option(
    "--weather",
    "weather_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Take each dated row's weather from this file.",
)
@weather_options
@json_option
def predict(
    table_path: Path,
    model: str,
    weather_path: Path | None,
    zone: tzinfo | None,
    columns: Any,
    date_order: Any,
    as_json: bool,
) -> None:
    """Run a severity or survey model on each row of a table.

    TABLE is shaped like the table that the model learned from, or has a column for each of the model's
    inputs. Other columns are ignored.
    """
    from leafwatch.api import predictions

    for place, prediction in predictions(table_path, model, weather_path, zone, columns, date_order):
        if as_json:
            print_json(place | prediction.to_json())
        else:
            risk = "" if prediction.level == "unknown" else f"Risk {prediction.level}. "
            click.echo(f"Line {place['line']}: {risk}{prediction.in_words}")
