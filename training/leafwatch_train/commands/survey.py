"""`leafwatch-train survey`"""

from pathlib import Path
from typing import Any

import click

from leafwatch_train.commands._options import credit_option, out_option, require_extra, seed_option
from leafwatch_train.commands._table_options import jobs_option, method_option, table_argument, target_option


def _check_permutations(ctx: click.Context, param: click.Parameter, count: int) -> int:
    if 0 < count < 19:
        raise click.BadParameter("fewer than 19 can never reach p = 0.05; give more, or 0 to skip the test")
    return count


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
    callback=_check_permutations,
    help="Whole searches on shuffled labels.",
)
@jobs_option
@out_option
@seed_option
@credit_option
def survey(
    table_path: Path,
    method: str,
    tune_by: str,
    folds: int,
    repeats: int,
    permutations: int,
    jobs: int | None,
    out: Path,
    seed: int,
    credit: str,
    **asked: Any,
) -> None:
    """Learn which sites are at risk, from a table with a row for each."""
    if asked["above"] and asked["positive"]:
        raise click.UsageError(
            "Give --above for a target of numbers, or --positive for one of text; not both."
        )
    require_extra("train")
    from leafwatch.tables import read_table
    from leafwatch_train.learning.learners import candidates
    from leafwatch_train.survey.job import train_survey
    from leafwatch_train.survey.report import notes
    from leafwatch_train.survey.sites import Question, read_survey
    from leafwatch_train.survey.validation import Plan

    candidates("survey", method)  # refuses a wrong name before the search
    sites = read_survey(read_table(table_path), Question(**asked))
    for note in notes(sites):
        click.echo(note)
    plan = Plan(method, tune_by, folds, repeats, permutations, seed, jobs or -1)
    for verdict in train_survey(sites, plan, out, credit):
        click.echo(verdict)
    click.echo(f"Wrote {out}, and its report {out.with_suffix('.html')}")
