"""`leafwatch stage`."""

from contextlib import closing
from datetime import datetime, timezone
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
    config_path: Path, words: tuple[str, ...], block: str | None, crop: str | None, at: datetime | None
) -> None:
    """Say that the crop has reached a STAGE, such as green tip, bloom, harvest or planted."""
    from leafwatch.config.root import load_config
    from leafwatch.node.logbook import entry_time, log_stage
    from leafwatch.store.store import Store

    config, typed = load_config(config_path), " ".join(words)
    time = entry_time(config, datetime.now(timezone.utc).replace(microsecond=0), at)
    with closing(Store(config.node.data_dir)) as store:
        entry = log_stage(config, store, time, typed, crop, block)
    click.echo(f"Logged {typed} for {entry.crop or 'every crop'} on {time.astimezone(config.zone):%Y-%m-%d}.")
