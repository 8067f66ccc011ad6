"""`leafwatch status`."""

import textwrap
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import TYPE_CHECKING

import click

from leafwatch.base.console import config_option, json_option, print_json
from leafwatch.base.errors import InputError

if TYPE_CHECKING:
    from leafwatch.text.wording import Wording
    from leafwatch.web.overview import Card, Overview

# A running node stores its status every ten minutes.
RUNNING_WITHIN = timedelta(minutes=15)
_WIDTH = 100
_COLOURS = {"high": "red", "moderate": "yellow", "low": "blue", "none": "green"}


@click.command()
@config_option
@json_option
def status(config_path: Path, as_json: bool) -> None:
    """Say what to do today, as the page's first screen does."""
    from leafwatch.config.root import load_config
    from leafwatch.store.status import stored_status
    from leafwatch.store.store import Store
    from leafwatch.web.overview import overview

    config, now = load_config(config_path, needs_models=False), datetime.now(timezone.utc)
    with closing(Store(config.node.data_dir, "reader")) as store:
        last = stored_status(store)
        if last is None:
            raise InputError(
                f"the node has not run in {config.node.data_dir} yet; start it with `leafwatch run`"
            )
        is_current = abs(now - last.time) <= RUNNING_WITHIN
        screen = overview(config, last, store, last.time if is_current else now)
    if as_json:
        for card in _cards(screen):
            fields = {
                "block": card.block,
                "level": card.level,
                "title": card.heading,
                "message": _said(card, config.words),
            }
            print_json({"time": last.time.isoformat(), **fields})
        return
    words, when = config.words, config.words.moment(last.time, now)
    click.echo(
        f"{config.node.id}, {when}"
        if is_current
        else words.text("{node} has not run since {time}.", node=config.node.id, time=when)
    )
    if not last.time_trusted:
        click.echo(words.text("The node's clock has not been set, so the dates and times here may be wrong."))
    click.echo("\n".join(_lines(screen, config.words)))


def _cards(screen: "Overview") -> list["Card"]:
    rest = [
        *screen.others,
        *(
            card
            for block in screen.blocks
            for card in [*block.passes, block.climate, *block.diseases]
            if card
        ),
    ]
    return [screen.headline, *(card for card in rest if card is not screen.headline)]


def _lines(screen: "Overview", words: "Wording") -> Iterator[str]:
    passes = (card for block in screen.blocks for card in block.passes if card is not screen.headline)
    for card in [screen.headline, *passes, *screen.others]:
        yield from (
            "",
            _heading(card, words.labelled(card.block, "")),
            _indented(_said(card, words)),
        )
    for block in (each for each in screen.blocks if each.tiles or each.diseases):
        yield from ("", click.style(block.name, underline=True)) if block.name else ("",)
        tiles = (
            words.labelled(tile.label, tile.value) + f" ({tile.note})" * bool(tile.note)
            for tile in block.tiles
        )
        yield from tiles
        if block.tiles:
            yield ""
        if block.outlook and block.outlook not in screen.headline.message:
            yield textwrap.fill(block.outlook, _WIDTH)
        if block.waits and block.waits not in screen.headline.message:
            yield textwrap.fill(block.waits, _WIDTH)
        if block.climate and block.climate is not screen.headline:
            yield from (_heading(block.climate), *filter(None, [_indented(_said(block.climate, words))]))
        for card in block.diseases:
            yield _heading(card)
            if card.level != "none" and card is not screen.headline:
                yield _indented(_said(card, words))
        for growth in block.growth.values():
            yield (
                words.text("{question} Say it with `leafwatch stage`.", question=growth.question)
                if growth.question
                else words.say(growth.description)
            )


def _heading(card: "Card", place: str = "") -> str:
    return click.style(place + card.heading, _COLOURS.get(card.level), bold=True)


def _said(card: "Card", words: "Wording") -> str:
    from leafwatch.web.wording import plain

    return plain(" ".join([card.message, *card.lines]), words)


def _indented(text: str) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent="  ", subsequent_indent="  ")
