"""`leafwatch schema`."""

import json
from pathlib import Path

import click

from leafwatch.base.console import print_json
from leafwatch.base.errors import InputError, suggest


@click.command()
@click.argument("names", nargs=-1, metavar="[MESSAGE]...")
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="Write MESSAGE.json files here."
)
@click.option("--json", "as_json", is_flag=True, help="Print one schema a line.")
def schema(names: tuple[str, ...], out: Path | None, as_json: bool) -> None:
    """Print the JSON Schema of each MQTT message, such as alert or risk. Default: all."""
    from leafwatch.records.messages import MESSAGES, json_schema

    for name in names:
        if name not in MESSAGES:
            raise InputError(f'no message is called "{name}"; {suggest(name, MESSAGES)}')
    for name in names or MESSAGES:
        text = json.dumps(json_schema(name), indent=2, ensure_ascii=False)
        if out:
            out.mkdir(parents=True, exist_ok=True)
            (out / f"{name}.json").write_text(text + "\n", encoding="utf-8")
        elif as_json:
            print_json(json_schema(name))
        else:
            click.echo(text)
