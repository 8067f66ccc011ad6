"""`leafwatch replay`."""

from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from leafwatch.base.console import json_option
from leafwatch.cli._weather_options import read_weather_aloud, weather_options
from leafwatch.text.languages import Language

if TYPE_CHECKING:
    from leafwatch.tables.weather import Column

_FILE = click.Path(dir_okay=False, path_type=Path)


def _check_report(ctx: click.Context, param: click.Parameter, report: Path | None) -> Path | None:
    """Keeps a slip of the arguments from writing over a weather file."""
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter("the name must end in .html")
    return report


@click.command()
@click.argument("file", type=_FILE)
@click.option("--disease", "diseases", multiple=True, metavar="NAME", help="One of `leafwatch diseases`.")
@click.option("--crop", "crops", multiple=True, metavar="NAME", help="Selects this crop's diseases.")
@click.option(
    "--setting",
    type=click.Choice(["field", "greenhouse"], case_sensitive=False),
    help="Where the crop grows. Default: field.",
)
@click.option(
    "--config",
    "config_path",
    type=_FILE,
    help="Take blocks, diseases, products, place and wetness model from a node's file. Options overrule it.",
)
@click.option("--block", metavar="NAME", help="Only this one of the configuration's blocks.")
@click.option("--latitude", type=click.FloatRange(-90, 90), metavar="DEGREES", help="South is negative.")
@click.option("--longitude", type=click.FloatRange(-180, 180), metavar="DEGREES", help="West is negative.")
@click.option(
    "--units", type=click.Choice(["metric", "us"], case_sensitive=False), help="For sentences and charts."
)
@click.option(
    "--language",
    type=click.Choice(get_args(Language), case_sensitive=False),
    help="For sentences and charts.",
)
@click.option(
    "--sprays", type=_FILE, metavar="TABLE", help="A diary: time, and disease, protects_days or product."
)
@click.option(
    "--stages", type=_FILE, metavar="TABLE", help="Growth stages that were seen: time, stage, crop."
)
@click.option(
    "--forecast", type=_FILE, metavar="TABLE", help="Past runs: issued, time, air_temp_c, rh_pct, rain_mm."
)
@click.option(
    "--scouting", type=_FILE, metavar="TABLE", help="Counts in the crop: time, disease, leaves_pct."
)
@click.option(
    "--follow", is_flag=True, help="Have a simulated grower carry out the plan, and count the passes."
)
@click.option("--wetness-model", metavar="MODEL", help="Estimates wetness where no sensor gives it.")
@click.option("--estimate-wetness", is_flag=True, help="Ignore the file's measured wetness.")
@weather_options
@click.option("--report", type=_FILE, callback=_check_report, metavar="FILE.html", help="Draw the season.")
@click.option("--notices", is_flag=True, help="Print what would reach a phone, in place of every alert.")
@json_option
def replay(
    file: Path,
    config_path: Path | None,
    zone: tzinfo | None,
    columns: "list[Column]",
    report: Path | None,
    notices: bool,
    as_json: bool,
    **choices: Any,
) -> None:
    """Run a weather file through the node's own logic, and print the alerts that it would have sent.

    --disease and --crop may be repeated. With neither, and no --config, every model runs.
    """
    from leafwatch.replay import lines
    from leafwatch.replay.setup import Choices, replay_weather, weather_setting

    config = None
    if config_path:
        from leafwatch.config.root import load_config

        config = load_config(config_path)
    chosen, site_zone = Choices(config=config, **choices), config.zone if config else None
    record = read_weather_aloud(file, zone, columns, chosen.date_order, site_zone, weather_setting(chosen))
    result = replay_weather(record, chosen)
    for note in result.notes:
        click.echo(note, err=True)
    if report:
        from leafwatch.replay.report import write_report

        write_report(report, result, file.name, record.notes + result.notes)
    printed = lines.json_lines(result) if as_json else lines.text_lines(result, notices)
    with click.open_file("-", "w") as stdout:
        stdout.writelines(f"{line}\n" for line in printed)
        stdout.flush()
    if report:
        click.echo(f"Wrote {report}", err=True)
