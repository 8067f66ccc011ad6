"""Options that the severity and survey jobs share."""

from collections.abc import Callable
from pathlib import Path

import click

from leafwatch.cli._weather_options import Command

table_argument = click.argument(
    "table_path", metavar="TABLE", type=click.Path(dir_okay=False, path_type=Path)
)
target_option = click.option("--target", required=True, metavar="COLUMN", help="The observed disease.")
jobs_option = click.option(
    "--jobs", type=click.IntRange(min=1), help="How many processes search at once.  [default: one a core]"
)


def method_option(default: str) -> Callable[[Command], Command]:
    help = "The learner to export. The report compares them all, and a wrong name lists them."
    return click.option("--method", default=default, show_default=True, help=help)
