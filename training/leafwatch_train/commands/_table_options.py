"""Options that the severity and survey jobs share."""

from pathlib import Path

import click

table_argument = click.argument(
    "table_path", metavar="TABLE", type=click.Path(dir_okay=False, path_type=Path)
)
target_option = click.option("--target", required=True, metavar="COLUMN", help="The observed disease.")
method_option = click.option(
    "--method",
    default="best",
    show_default=True,
    help="The learner to export. The report compares them all, and a wrong name lists them.",
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(min=1), help="How many processes search at once.  [default: one a core]"
)
