"""What the commands that write in the diary share."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime, timedelta, timezone
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from leafwatch.config.root import Config
    from leafwatch.store.store import Store

_FORMATS = ["%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S"]


def _day_or_time(context: click.Context, option: click.Parameter, text: str | None) -> date | None:
    if text is None:
        return None
    time: datetime = click.DateTime(_FORMATS).convert(text, option, context)
    return time if ":" in text else time.date()


block_option = click.option("--block", help='Where, on a node with several blocks; or "all".')
blocks_option = click.option(
    "--block",
    "blocks",
    multiple=True,
    help='Where, on a node with several blocks; or "all". May be repeated.',
)
crop_option = click.option("--crop", help='Which crop, where there are several; or "all".')
at_option = click.option(
    "--at",
    callback=_day_or_time,
    metavar="TIME",
    help="When, in the node's zone, as in '2027-05-14 07:30'. A bare date means noon. Default: now.",
)


@contextmanager
def open_diary(config_path: Path) -> Iterator[tuple["Config", "Store"]]:
    from leafwatch.config.root import load_config
    from leafwatch.node.logbook import take_up_settings
    from leafwatch.store.store import Store

    config = load_config(config_path)
    with closing(Store(config.node.data_dir)) as store:
        take_up_settings(config, store)
        yield config, store


def read_clock(store: "Store", at: date | None) -> tuple[datetime | None, datetime | None]:
    """Now, to the minute. If the clock is known to be wrong: None, and the time that the node goes by."""
    from leafwatch.base.clock import SystemClock
    from leafwatch.node.timeline import NodeTime

    now, clock = datetime.now(timezone.utc).replace(second=0, microsecond=0), SystemClock()
    if clock.is_set():
        return now, None
    last_stamp = NodeTime(clock, store).last_stamp
    if last_stamp and last_stamp - now > timedelta(minutes=5):
        return None, last_stamp
    if at is None:
        click.echo(
            "Nothing has set this clock. If the time below is wrong, undo this and give --at.", err=True
        )
    return now, None
