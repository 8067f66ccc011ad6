"""`leafwatch stage`."""

from contextlib import closing
from datetime import date, datetime, timezone
from pathlib import Path

import click

from leafwatch.base.console import config_option
from leafwatch.cli._entries import at_option, block_option, crop_option


@click.command()
@config_option
@click.argument("words", metavar="STAGE", nargs=-1, required=True)
@block_option
@crop_option
@at_option
def stage(
    config_path: Path, words: tuple[str, ...], block: str | None, crop: str | None, at: date | None
) -> None:
    """Say that the crop has reached a STAGE, such as planted, green tip, bloom or last harvest.

    With --at, it began on that day.
    """
    from leafwatch.config.root import load_config
    from leafwatch.node.logbook import log_stage
    from leafwatch.store.store import Store

    config, typed = load_config(config_path), " ".join(words)
    now = datetime.now(timezone.utc).replace(microsecond=0)
    with closing(Store(config.node.data_dir)) as store:
        entry = log_stage(config, store, now, at, typed, crop, block)
    click.echo(
        f"Logged {typed} for {entry.crop or 'every crop'} on {entry.time.astimezone(config.zone):%Y-%m-%d}."
    )
    if entry.stage == "harvest":
        click.echo("Its diseases are no longer watched. If picking goes on, run `leafwatch undo stage`.")
