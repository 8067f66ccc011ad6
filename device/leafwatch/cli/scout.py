"""`leafwatch scout`."""

import re
from datetime import date
from pathlib import Path

import click

from leafwatch.base.console import config_option
from leafwatch.base.errors import InputError
from leafwatch.cli._entries import at_option, blocks_option, open_diary, read_clock

_NUMBER = r"(\d+(?:[.,]\d+)?|\.\d+)"


@click.command()
@config_option
@click.argument("name")
@click.argument("words", metavar="SEEN", nargs=-1, required=True)
@blocks_option
@at_option
def scout(
    config_path: Path, name: str, words: tuple[str, ...], blocks: tuple[str, ...], at: date | None
) -> None:
    """Log what you have SEEN of the disease NAME in the crop.

    Give the diseased leaves as "3 of 600", as a percentage such as 0.5, or as "found" if you did not count.
    For one of [[forecasts]], give the severity.
    """
    from leafwatch.agronomy.prediction_settings import Scouting
    from leafwatch.inference.prediction.form import check_scouted_severity
    from leafwatch.node.logbook import entry_time, log_count, log_scouting, share_of_leaves
    from leafwatch.records.diary import Count

    seen = " ".join(words).lower()
    with open_diary(config_path) as (config, store):
        time = entry_time(config, read_clock(store, at)[0], at)
        if any(each.name.casefold() == name.casefold() for each in config.forecasts):
            severity = float(seen.replace(",", ".")) if re.fullmatch(_NUMBER, seen) else -1
            log_scouting(config, store, Scouting(time, name, severity), blocks, check_scouted_severity)
            said = f"at {severity:g}"
        else:
            leaves = None
            if counted := re.fullmatch(r"(\d+) ?(?:/|of|out of|in) ?(\d+)(?: leaves)?", seen):
                leaves_pct, leaves = share_of_leaves(int(counted[1]), int(counted[2])), int(counted[2])
            elif share := re.fullmatch(rf"{_NUMBER} ?%?", seen):
                leaves_pct = float(share[1].replace(",", "."))
            elif seen != "found":
                raise InputError(f'"{seen}" is no count; write it as "3 of 600", as "0.5 %", or as "found"')
            log_count(
                config, store, Count(time, name, None if seen == "found" else leaves_pct), blocks, leaves
            )
            said = "as found" if seen == "found" else f"on {leaves_pct:g} % of leaves"
    click.echo(f"Logged {name} {said} on {time.astimezone(config.zone):%Y-%m-%d}.")
