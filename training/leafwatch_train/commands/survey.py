"""`leafwatch-train survey`"""

from pathlib import Path
from typing import Any

import click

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
    "--above",
    type=float,
    multiple=True,
    metavar="PERCENT",
    help="A site is diseased above this. Repeat it for several thresholds; omit it for a yes/no target.",
)
@click.option(
    "--positive", metavar="TEXT", help="The target's value that means diseased, if not a plain yes."
)
@click.option("--group", metavar="COLUMN", help="Rows that share this value stay on one side of every split.")
@click.option("--ignore", multiple=True, metavar="COLUMN", help="Not an input.")
@click.option(
    "--keep", multiple=True, metavar="COLUMN", help="An input, though it looks like an id or a leak."
)
@click.option("--category", "categories", multiple=True, metavar="COLUMN", help="Its numbers are codes.")
@method_option("blend")
@click.option(
    "--tune-by",
    type=click.Choice(["brier", "accuracy"]),
    default="brier",
    show_default=True,
    help="What selection and the grid search optimise.",
)
@click.option("--folds", type=click.IntRange(3, 100), default=5, show_default=True, help="Outer folds.")
@click.option("--repeats", type=click.IntRange(1, 100), default=3, show_default=True, help="Of those folds.")
@click.option(
    "--permutations",
    type=click.IntRange(0, 10_000),
    default=99,
    show_default=True,
    help="Shuffles of the labels, to test whether the inputs tell anything.",
)
@jobs_option
@out_option
@seed_option
@credit_option
def survey(table_path: Path, out: Path, **options: Any) -> None:
    """Learn which sites are at risk, from a table with a row for each."""
    require_extra("train")
    from leafwatch_train.api import train_survey

    say_what_was_written(train_survey(table_path, out, **options))
