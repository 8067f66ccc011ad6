"""`leafwatch spray`."""

from contextlib import closing
from datetime import date, datetime, timezone
from pathlib import Path

import click

from leafwatch.base.console import config_option
from leafwatch.cli._entries import at_option, block_option, crop_option


@click.command()
@config_option
@click.option(
    "--disease", "diseases", multiple=True, help="What it was against. Default: all but fire blight."
)
@click.option("--protects-days", type=float, help="Default: its product's, or else 7.")
@click.option("--product", help="One of [[products]], or any name for the record.")
@block_option
@crop_option
@at_option
def spray(
    config_path: Path,
    diseases: tuple[str, ...],
    protects_days: float | None,
    product: str | None,
    block: str | None,
    crop: str | None,
    at: date | None,
) -> None:
    """Log a spray. A running node takes it up within a minute."""
    from leafwatch.config.root import load_config
    from leafwatch.node.logbook import entry_time, log_spray
    from leafwatch.records.spray import Spray
    from leafwatch.store.store import Store

    config = load_config(config_path)
    time = entry_time(config, datetime.now(timezone.utc).replace(microsecond=0), at)
    with closing(Store(config.node.data_dir)) as store:
        sprays = [Spray(time, disease, protects_days, product, block, crop) for disease in diseases or [None]]
        against = log_spray(config, store, *sprays)
    when = f"{time.astimezone(config.zone):%Y-%m-%d %H:%M}"
    otherwise = "none of the watched diseases; name one with --disease" if config.watched else "every disease"
    click.echo(f"Logged a spray at {when} against {', '.join(against) or otherwise}.")
