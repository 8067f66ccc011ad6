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
    from leafwatch.node.doctor import Doctor

    faults = 0
    for finding in Doctor(load_config(config_path)).findings():
        faults += finding.status == "fault"
        if as_json:
            print_json(vars(finding))
        else:
            status = click.style(f"{finding.status:<8}", fg=_COLOURS[finding.status])
            click.echo(f"{status}{finding.part}: {finding.message}")
    if faults:
        raise SystemExit(1)
