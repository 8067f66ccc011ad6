"""`leafwatch demo`."""

import logging
import sys
from datetime import tzinfo
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from leafwatch.base.console import json_option
from leafwatch.base.errors import LeafwatchError
from leafwatch.cli._weather_options import read_weather_aloud, weather_options


@click.command()
@click.option(
    "--photos",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Show the camera up to twelve photos from this folder. Default: drawn leaves.",
)
@click.option("--model", help="The leaf model for --photos. Default: olive.")
@click.option(
    "--weather",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Play this record through the simulated sensors. Default: a synthetic day and night in spring.",
)
@click.option("--disease", "diseases", multiple=True, default=["apple-scab"], show_default=True)
@click.option("--stay/--no-stay", default=None, help="Keep the page up at the end. Default: in a terminal.")
@weather_options
@json_option
def demo(
    photos: Path | None,
    model: str | None,
    weather: Path | None,
    diseases: tuple[str, ...],
    stay: bool | None,
    zone: tzinfo | None,
    as_json: bool,
    **file_options: Any,
) -> None:
    """See the node at work, with no hardware or broker."""
    if find_spec("amqtt") is None:
        raise LeafwatchError("The demo needs its embedded broker: in the checkout, run pip install '.[demo]'")
    from zoneinfo import ZoneInfo

    from leafwatch.agronomy.catalog import find_model
    from leafwatch.base.times import system_zone
    from leafwatch.sim.demo.story import Story
    from leafwatch.sim.weather import Playback

    logging.basicConfig(level=logging.ERROR)  # the subscriber tells the story
    record = read_weather_aloud(weather, zone, **file_options) if weather else None
    Story(
        playback=Playback(record.samples()) if record else None,
        zone=record.zone if record else zone or ZoneInfo(system_zone()),
        photos=photos,
        model=model,
        diseases=list(dict.fromkeys(map(find_model, diseases))),
        as_json=as_json,
        stay=sys.stdin.isatty() and sys.stdout.isatty() if stay is None else stay,
    ).play()
