"""`leafwatch undo`."""

from contextlib import closing
from itertools import takewhile
from pathlib import Path
from typing import Literal

import click

from leafwatch.base.console import config_option
from leafwatch.base.errors import InputError
from leafwatch.records.record import Record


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
        records = store.records(kind)
        if not records:
            raise InputError(f"no {kind} has been logged")
        # One command stores an entry for each of its diseases and blocks.
        last = list(takewhile(lambda each: _occasion(each) == _occasion(records[-1]), reversed(records)))
        store.remove(*(record.id for record in last))
    for record in reversed(last):
        said = ", ".join(f"{name} {value}" for name, value in record.fields.items() if value is not None)
        click.echo(f"Took back the {kind}: {said}.")


def _occasion(record: Record) -> dict[str, object]:
    return {name: value for name, value in record.fields.items() if name not in ("disease", "block")}
