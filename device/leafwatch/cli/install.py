"""`leafwatch install`: the service's user, units and udev rule."""

import os
from pathlib import Path

import click

from leafwatch.base.console import SERVICE_CONFIG
from leafwatch.base.errors import InputError


@click.command()
@click.option("--dry-run", is_flag=True, help="Show what would be done, and do nothing.")
@click.option(
    "--timer", is_flag=True, help="Run a round every 15 minutes in place of the daemon, on a battery."
)
@click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    default="/",
    help="Install into a system that is mounted here, and start nothing.",
)
def install(dry_run: bool, timer: bool, root: Path) -> None:
    """Set the node up as a service that starts at boot. Repeat it after an upgrade by pip."""
    from leafwatch.cli._setup.service import is_configured, steps

    planned = steps(root, timer)
    if not dry_run and os.geteuid() != 0:
        raise InputError("this needs root; run it with sudo, or see what it would do with --dry-run")
    for step in planned:
        click.echo(step.describe())
        if not dry_run:
            step.run()
    if dry_run:
        click.echo("\nNothing was changed.")
    elif is_configured(root):
        click.echo("\nInstalled. `sudo -u leafwatch leafwatch status` shows how the node is doing.")
    elif timer:
        click.echo(
            f"\nInstalled, but {SERVICE_CONFIG} is missing. Run `sudo leafwatch init`, then this again."
        )
    else:
        click.echo("\nInstalled. `systemctl status leafwatch` shows the address and the code for your phone.")
