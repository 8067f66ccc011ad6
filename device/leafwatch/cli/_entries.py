"""What `spray`, `stage` and `scout` share."""

from datetime import date, datetime

import click

_FORMATS = ["%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S"]


def _day_or_time(context: click.Context, option: click.Parameter, text: str | None) -> date | None:
    if text is None:
        return None
    time: datetime = click.DateTime(_FORMATS).convert(text, option, context)
    return time if ":" in text else time.date()


block_option = click.option("--block", help='Where, on a node with several blocks; or "all".')
crop_option = click.option("--crop", help='Which crop, where there are several; or "all".')
at_option = click.option(
    "--at",
    callback=_day_or_time,
    metavar="TIME",
    help="When, in the node's zone, as in '2027-05-14 07:30'. A bare date means noon. Default: now.",
)
