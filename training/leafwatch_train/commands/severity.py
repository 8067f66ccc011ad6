"""`leafwatch-train severity`"""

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
from leafwatch_train.commands._table_options import jobs_option, method_option, table_argument, target_option


@click.command()
@table_argument
@target_option
@click.option(
    "--year", metavar="COLUMN", help="Validation leaves out one at a time.  [default: from the dates]"
)
@click.option("--location", metavar="COLUMN", help="Tells places apart, and adds validation across them.")
@click.option("--week", metavar="COLUMN", help="The week of the year.  [default: found by its heading]")
@click.option("--date", metavar="COLUMN", help="The day of the score.  [default: found by its heading]")
@click.option(
    "--input",
    "inputs",
    multiple=True,
    metavar="COLUMN[=QUANTITY]",
    help="A weather column to use.  [default: temperature, humidity and rain, found by their headings]",
)
@click.option(
    "--site-input",
    "site_inputs",
    multiple=True,
    metavar="COLUMN",
    help="An input from the scored row itself, such as the cultivar.",
)
@click.option(
    "--lagged", is_flag=True, help="Each row already holds the weather of the week before its score."
)
@click.option("--zeros-missing", is_flag=True, help="A severity of zero means that nobody scored it.")
@click.option("--maximum", type=click.FloatRange(0, min_open=True), help="The top of the severity scale.")
@click.option(
    "--weather",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A weather file, to be joined to TABLE's dated scouting records.",
)
@weather_options
@click.option(
    "--use",
    type=click.Choice(["weather", "season", "lags", "scouting"]),
    default="scouting",
    show_default=True,
    help="The most that the model may use; each adds to those before it. `weather` is the published method.",
)
@method_option("best")
@jobs_option
@out_option
@seed_option
@credit_option
def severity(table_path: Path, out: Path, zone: tzinfo | None, **options: Any) -> None:
    """Learn to forecast severity from the weather of the week before, the season and the last scouting."""
    require_extra("train")
    from leafwatch_train.api import train_severity

    say_what_was_written(train_severity(table_path, out, timezone=zone, **options))
