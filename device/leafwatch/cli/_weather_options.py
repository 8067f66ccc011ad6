"""Options of every command that reads a weather file."""

from collections.abc import Callable, Sequence
from datetime import tzinfo
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import click

from leafwatch.base.errors import InputError

if TYPE_CHECKING:
    from leafwatch.base.settings import Cultivation
    from leafwatch.tables.weather import Column, WeatherRecord

Command = TypeVar("Command", bound=Callable[..., Any])


def _read_zone(ctx: click.Context, param: click.Parameter, text: str | None) -> tzinfo | None:
    from leafwatch.tables.zones import read_zone

    try:
        return None if text is None else read_zone(text)
    except InputError as error:
        raise click.BadParameter(str(error)) from None


def _read_columns(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> "list[Column]":
    from leafwatch.tables.weather import parse_column

    return list(map(parse_column, texts))


def weather_options(command: Command) -> Command:
    """Passes `zone`, `columns` and `date_order`, ready for `read_weather`."""

    @wraps(command)
    def with_profile(*, profile: Path | None, save_profile: Path | None, columns: Any, **others: Any) -> None:
        if save_profile and (profile or save_profile.exists()):
            raise InputError(
                f"{profile or save_profile} is a file already; add your answers to it, or name another"
            )
        command(columns=[*columns, profile] if profile else columns, **others)
        if save_profile:
            from leafwatch.tables.weather.profile import profile_text

            save_profile.write_text(
                profile_text(others["zone"], columns, others["date_order"]), encoding="utf-8"
            )
            click.echo(f"Saved. For files like this one, give --profile {save_profile}", err=True)

    decorated, file = cast(Command, with_profile), click.Path(dir_okay=False, path_type=Path)
    for option in (
        click.option(
            "--save-profile", type=file, help="Keep --timezone, --column and --date-order in this file."
        ),
        click.option("--profile", type=file, help="A TOML file that says how the weather file is laid out."),
        click.option(
            "--date-order",
            type=click.Choice(["dmy", "mdy", "ymd"], case_sensitive=False),
            help="For dates that could be read in more than one order.",
        ),
        click.option(
            "--column",
            "columns",
            multiple=True,
            metavar="NAME=QUANTITY:UNIT",
            callback=_read_columns,
            help='What a column holds, such as "Temp=air_temp_c:F"; or NAME=ignore. May be repeated.',
        ),
        click.option(
            "--timezone",
            "zone",
            metavar="ZONE",
            callback=_read_zone,
            help="Europe/Madrid, or an offset such as UTC+01:00. Overrides a zone that a header names.",
        ),
    ):
        decorated = option(decorated)
    return decorated


def read_weather_aloud(
    path: Path,
    zone: tzinfo | None,
    columns: "Sequence[Column | Path]",
    date_order: Any,
    site_zone: tzinfo | None = None,
    setting: "Cultivation | None" = None,
) -> "WeatherRecord":
    """Tells the user, on standard error, what was chosen or dropped."""
    from leafwatch.tables.weather import read_weather

    record = read_weather(path, zone, columns, date_order, site_zone, setting)
    for note in record.notes:
        click.echo(note, err=True)
    return record
