"""`leafwatch scout`."""

from contextlib import closing
from datetime import date, datetime, timezone
from pathlib import Path

import click

from leafwatch.base.console import config_option
from leafwatch.cli._entries import at_option, block_option


@click.command()
@config_option
@click.argument("name")
@click.argument("severity", type=float)
@block_option
@at_option
def scout(config_path: Path, name: str, severity: float, block: str | None, at: date | None) -> None:
    """Log the SEVERITY that you saw in the crop, for the forecast called NAME."""
    from leafwatch.agronomy.prediction_settings import Scouting
    from leafwatch.config.root import load_config
    from leafwatch.inference.prediction.form import check_scouted_severity
    from leafwatch.node.logbook import entry_time, log_scouting
    from leafwatch.store.store import Store

    config = load_config(config_path)
    time = entry_time(config, datetime.now(timezone.utc).replace(microsecond=0), at)
    with closing(Store(config.node.data_dir)) as store:
        log_scouting(config, store, Scouting(time, name, severity, block), check_scouted_severity)
    click.echo(f"Logged {name} at {severity:g} on {time.astimezone(config.zone):%Y-%m-%d}.")
