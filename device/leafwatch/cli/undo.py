"""`leafwatch undo`."""

from pathlib import Path
from typing import Literal

import click

from leafwatch.base.console import config_option
from leafwatch.base.errors import InputError
from leafwatch.cli._entries import open_diary

_KINDS = ["spray", "stage", "scouting", "count", "import"]


@click.command()
@config_option
@click.argument("kind", type=click.Choice(_KINDS, case_sensitive=False))
def undo(config_path: Path, kind: Literal["spray", "stage", "scouting", "count", "import"]) -> None:
    """Take back the last spray, growth stage, scouting or import. A count is scouting too."""
    from leafwatch.node.season_record import describe
    from leafwatch.node.weather_import import undo_import
    from leafwatch.store.entries import last_occasion, take_back

    with open_diary(config_path) as (config, store):
        if kind == "import":
            click.echo(f"Took back the import of {undo_import(store)} hours.")
            return
        last = last_occasion(store, ["scouting", "count"] if kind == "scouting" else [kind])
        if not last:
            raise InputError(f"no {kind} has been logged")
        take_back(store, last[0].entry.id)
    title, details = describe(last, config)
    when = f"{last[0].entry.time.astimezone(config.zone):%Y-%m-%d %H:%M}"
    click.echo(f"Took back: {', '.join(filter(None, [title, when, details]))}.")
