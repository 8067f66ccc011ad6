"""`leafwatch stage`."""

from datetime import date
from pathlib import Path

import click

from leafwatch.base.console import config_option
from leafwatch.cli._entries import at_option, block_option, crop_option, open_diary, read_clock


@click.command()
@config_option
@click.argument("words", metavar="STAGE", nargs=-1, required=True)
@block_option
@crop_option
@at_option
def stage(
    config_path: Path, words: tuple[str, ...], block: str | None, crop: str | None, at: date | None
) -> None:
    """Say that the crop has reached a STAGE, such as planted, green tip, bloom, last harvest or empty.

    With --at, it began on that day.
    """
    from leafwatch.node.logbook import log_stage
    from leafwatch.store.entries import read_diary

    typed = " ".join(words)
    with open_diary(config_path) as (config, store):
        entry = log_stage(config, store, read_clock(store, at)[0], at, typed, crop, block)
        sites = (
            each
            for each in config.sites
            if (block or "all").casefold() in ("all", str(each.block).casefold())
        )
        stages = (each for site in sites for each in read_diary(store, site).stages)
        later = [each for each in stages if each.time > entry.time and entry.crop in (None, each.crop)]
    click.echo(
        f"Logged {typed} for {entry.crop or 'every crop'} on {entry.time.astimezone(config.zone):%Y-%m-%d}."
    )
    if later:
        day = f"{later[-1].time.astimezone(config.zone):%Y-%m-%d}"
        click.echo(
            f"The entry of {later[-1].stage} on {day} still holds. If it is wrong, give this one no --at."
        )
    elif entry.stage == "harvest":
        click.echo("Its diseases are no longer watched. If picking goes on, run `leafwatch undo stage`.")
