"""`leafwatch predict`"""

from datetime import tzinfo
from pathlib import Path
from typing import Any

import click

from leafwatch.base.console import json_option, print_json
from leafwatch.cli._weather_options import read_weather_aloud, weather_options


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
    from leafwatch.inference.prediction.predictor import Predictor
    from leafwatch.inference.prediction.rows import Dating, read_inputs
    from leafwatch.tables import read_table

    predictor = Predictor.load(model, "severity" if weather_path else None)
    table = read_table(table_path)
    record = read_weather_aloud(weather_path, zone, columns, date_order) if weather_path else None
    inputs = read_inputs(table, predictor.manifest, Dating.of(record, zone, date_order))
    for row, prediction in enumerate(predictor.predict_columns(inputs)):
        if as_json:
            print_json({"row": row + 1, "line": table.line(row), **prediction.to_json()})
        else:
            risk = "" if prediction.level == "unknown" else f"Risk {prediction.level}. "
            print(f"Line {table.line(row)}: {risk}{prediction.in_words}")
