"""`leafwatch spray`."""

from contextlib import closing
from datetime import datetime, timezone
from pathlib import Path

import click

from leafwatch.base.console import config_option
from leafwatch.cli._entries import at_option


@click.command()
@config_option
@click.option("--disease", "diseases", multiple=True, help="What it was against. Default: every disease.")
@click.option("--protects-days", default=7.0, show_default=True, help="Alerts within this time say so.")
@click.option("--product", help="For the record.")
@at_option
def spray(
    config_path: Path,
    diseases: tuple[str, ...],
    protects_days: float,
    product: str | None,
    at: datetime | None,
) -> None:
    """Log a spray. Accumulating models start again; a running node takes it up within a minute."""
    from leafwatch.agronomy.sprays import Spray
    from leafwatch.config.root import load_config
    from leafwatch.node.logbook import entry_time, log_spray
    from leafwatch.store.store import Store

    config = load_config(config_path)
    time = entry_time(config, datetime.now(timezone.utc).replace(microsecond=0), at)
    with closing(Store(config.node.data_dir)) as store:
        for disease in diseases or [None]:
            against = log_spray(config, store, Spray(time, disease, protects_days, product))
            when = f"{time.astimezone(config.zone):%Y-%m-%d %H:%M}"
            click.echo(f"Logged a spray at {when} against {', '.join(against) or 'every disease'}.")
