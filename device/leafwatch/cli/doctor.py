"""`leafwatch doctor`."""

from pathlib import Path

import click

from leafwatch.base.console import config_option, json_option, print_json

_COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}


@click.command()
@config_option
@json_option
def doctor(config_path: Path, as_json: bool) -> None:
    """Try every sensor, camera, model and the broker once. Stop the node first: it holds the ports."""
    from leafwatch.config.root import load_config
    from leafwatch.node.doctor import examine

    faults = 0
    for check in examine(load_config(config_path)):
        faults += check.status == "fault"
        if as_json:
            print_json(vars(check))
        else:
            status = click.style(f"{check.status:<8}", fg=_COLOURS[check.status])
            click.echo(f"{status}{check.part}: {check.message}")
    if faults:
        raise SystemExit(1)
