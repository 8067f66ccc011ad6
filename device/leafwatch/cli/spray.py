"""`leafwatch spray`."""

import shlex
import sys
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import click

from leafwatch.base.console import config_option
from leafwatch.cli._entries import at_option, blocks_option, crop_option, open_diary, read_clock


@click.command()
@config_option
@click.option(
    "--product", "products", multiple=True, help="One of [[products]], or any name. Repeat it for a tank mix."
)
@click.option(
    "--disease",
    "diseases",
    multiple=True,
    help='What it was against; "all" for the fungal diseases, or "none". It is remembered for a product that '
    "is not listed. Default: the product's, or with no product all but fire blight.",
)
@click.option("--protects-days", type=float, help="Default: its product's, or else 7.")
@click.option("--dose", help="For the record. Default: its product's.")
@click.option("--bbch", type=int, help="The crop's stage, for the record, where the label restricts it.")
@blocks_option
@crop_option
@at_option
def spray(
    config_path: Path,
    products: tuple[str, ...],
    diseases: tuple[str, ...],
    protects_days: float | None,
    dose: str | None,
    bbch: int | None,
    blocks: tuple[str, ...],
    crop: str | None,
    at: date | None,
) -> None:
    """Log a spray. A running node takes it up within a minute."""
    from leafwatch.agronomy.product_book import waiting_times
    from leafwatch.node.logbook import Pass, entry_time, log_spray, new_products, with_near_name
    from leafwatch.node.season_record import diaries, warnings

    with open_diary(config_path) as (config, store):
        now, node_now = read_clock(store, at)
        time, names = entry_time(config, now, at), [name.strip() for name in products if name.strip()]
        new = [] if diseases else new_products(config, store, names)
        if len(new) == 1 and sys.stdin.isatty():
            diseases, new = (
                _ask(with_near_name(config, store, new[0]), [each.name for each in config.watched]),
                [],
            )
        told = Pass(
            time, names, diseases, blocks, crop, protects_days, dose, bbch, node_now and min(node_now, time)
        )
        logged = log_spray(config, store, told)
        when, books = f"{time.astimezone(config.zone):%Y-%m-%d %H:%M}", diaries(config, store)
        for block, entry in logged:
            product, place = f" of {entry.product.name}" * bool(names), f" in {block}" * bool(block)
            against = ", ".join(entry.diseases) or "none of the watched diseases"
            click.echo(f"Logged a spray{product}{place} at {when} against {against}.")
            for warning in warnings(books[block], entry):
                click.echo(f"Warning: {config.words.say(warning)}")
        for block in dict.fromkeys(each.block for each in logged):
            if waits := waiting_times(books[block].diary, now or time):
                click.echo(f"{block}: " * bool(block) + config.words.say(waits))
        where = [word for each in blocks for word in ("--block", each)] + (["--crop", crop] if crop else [])
        for name in new:
            click.echo(
                f"{with_near_name(config, store, name)} is not a listed product, so it covers nothing.\n"
                'Say once which disease it works against, or "all" or "none":\n'
                f"  leafwatch spray {shlex.join(['--product', name, '--at', when, *where])} --disease NAME"
            )


def _ask(product: str, watched: Sequence[str]) -> tuple[str, ...]:
    click.echo(f"{product} is not a listed product. The watched diseases are {', '.join(watched) or 'none'}.")
    answer: str = click.prompt('Which does it work against? Name them with commas, or "all" or "none"')
    return tuple(name.strip() for name in answer.split(",") if name.strip())
