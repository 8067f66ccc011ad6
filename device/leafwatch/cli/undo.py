"""`leafwatch undo`."""

from contextlib import closing
from pathlib import Path
from typing import Literal

import click

from leafwatch.base.console import config_option
from leafwatch.base.errors import InputError


@click.command()
@config_option
@click.argument("kind", type=click.Choice(["spray", "stage", "scouting", "import"], case_sensitive=False))
def undo(config_path: Path, kind: Literal["spray", "stage", "scouting", "import"]) -> None:
    """Take back the last spray, growth stage, scouting or import."""
    from leafwatch.config.root import load_config
    from leafwatch.node.weather_import import undo_import
    from leafwatch.store.store import Store

    with closing(Store(load_config(config_path).node.data_dir)) as store:
        if kind == "import":
            click.echo(f"Took back the import of {undo_import(store)} hours.")
            return
        last = store.records(kind, last=1)
        if not last:
            raise InputError(f"no {kind} has been logged")
        store.remove(last[0].id)
    said = ", ".join(f"{name} {value}" for name, value in last[0].fields.items() if value is not None)
    click.echo(f"Took back the {kind}: {said}.")
