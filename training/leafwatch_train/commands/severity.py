"""`leafwatch-train severity`"""

from datetime import tzinfo
from pathlib import Path
from typing import Any

import click

from leafwatch.cli._weather_options import read_weather_aloud, weather_options
from leafwatch_train.commands._options import credit_option, out_option, require_extra, seed_option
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
    "weather_path",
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
def severity(
    table_path: Path,
    weather_path: Path | None,
    zone: tzinfo | None,
    columns: Any,
    date_order: Any,
    use: str,
    method: str,
    jobs: int | None,
    out: Path,
    seed: int,
    credit: str,
    **asked: Any,
) -> None:
    """Learn to forecast severity from the weather of the week before, the season and the last scouting."""
    require_extra("train")
    from leafwatch.inference.prediction.rows import Dating
    from leafwatch.tables import read_table
    from leafwatch_train.learning.learners import candidates
    from leafwatch_train.severity.job import train_severity
    from leafwatch_train.severity.question import Question
    from leafwatch_train.severity.records import read_records
    from leafwatch_train.severity.validation import Plan

    candidates("severity", method)  # refuses a wrong name before the search
    table = read_table(table_path)
    record = read_weather_aloud(weather_path, zone, columns, date_order) if weather_path else None
    records = read_records(table, Question(**asked), Dating.of(record, zone, date_order))
    used = dict.fromkeys(each.column for each in records.inputs if each.role == "weather")
    click.echo(f"The weather inputs are {', '.join(used)}; --input chooses others.")
    for note in records.notes:
        click.echo(note)
    for verdict in train_severity(records, Plan(method, use, seed, jobs or -1), out, credit):
        click.echo(verdict)
    click.echo(f"Wrote {out}, and its report {out.with_suffix('.html')}")
