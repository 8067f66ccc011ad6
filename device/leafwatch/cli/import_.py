"""`leafwatch import`."""

from contextlib import closing
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import click

from leafwatch.base.console import config_option
from leafwatch.cli._entries import block_option
from leafwatch.cli._weather_options import read_weather_aloud, weather_options


@click.command("import")
@config_option
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@block_option
@weather_options
def import_(config_path: Path, file: Path, block: str | None, **file_options: Any) -> None:
    """Load a logger's past weather from FILE. It fills only hours that the node has not recorded."""
    from leafwatch.config.root import load_config
    from leafwatch.inference.wetness.model import load_estimator
    from leafwatch.node.logbook import chosen_blocks
    from leafwatch.node.weather_import import import_hours
    from leafwatch.store.store import Store

    config, now = load_config(config_path), datetime.now(timezone.utc)
    blocks = chosen_blocks(config, block)
    hours_in = {
        setting: read_weather_aloud(file, site_zone=config.zone, setting=setting, **file_options).hours()
        for setting in dict.fromkeys(each.site.setting for each in blocks)
    }
    with closing(Store(config.node.data_dir)) as store:
        for each in blocks:
            model = each.wetness_model and config.model_in_service(each.wetness_model)
            hours = hours_in[each.site.setting]
            done = import_hours(store, each.site, hours, load_estimator(model, each.site.setting), now)
            days = [f"{hour.start.astimezone(config.zone):%Y-%m-%d}" for hour in done.hours]
            said = [f"Imported {len(days)} hours" + (f", from {days[0]} to {days[-1]}." if days else ".")]
            if done.known:
                said.append(f"The node already had {done.known} others, and keeps its own.")
            if done.outside:
                said.append(f"{done.outside} are left out, as over 400 days old or not yet past.")
            click.echo((f"{each.name}: " if each.name else "") + " ".join(said))
