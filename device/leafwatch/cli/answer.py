"""`leafwatch answer`."""

import shlex
from pathlib import Path

import click

from leafwatch.base.console import config_option
from leafwatch.base.errors import InputError
from leafwatch.cli._entries import open_diary


@click.command()
@config_option
@click.argument("name", required=False)
@click.option("--was", metavar="OLD", help="It had this name, and goes on from those records.")
@click.option("--new", "is_new", is_flag=True, help="It is new, and has no past.")
def answer(config_path: Path, name: str | None, was: str | None, is_new: bool) -> None:
    """Say whether the block or product NAME is new, or was renamed. Without NAME, list what the node asks.

    A node without [[blocks]] goes by its id. A wrong answer is mended by answering again.
    """
    from leafwatch.node.logbook import log_answer, questions

    with open_diary(config_path) as (config, store):
        if name is not None:
            if is_new == (was is not None):
                raise InputError("give either --was OLD or --new")
            log_answer(config, store, name, was)
            click.echo(f"{name} is new." if is_new else f"{name} goes on from the records of {was}.")
        asked = questions(config, store).values()
    for question in asked:
        command = f"  leafwatch answer {shlex.quote(question.values['name'])}"
        choices = [*(f"--was {shlex.quote(each)}" for each in question.values["left"]), "--new"]
        click.echo("\n".join([config.words.say(question), *(f"{command} {each}" for each in choices)]))
    if name is None and not asked:
        click.echo("The node has no question about its blocks or products.")
