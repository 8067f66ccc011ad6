"""`leafwatch replay`."""

import gc
import sys
from dataclasses import replace
from datetime import timezone, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

import click

from leafwatch.base.console import json_option
from leafwatch.cli._weather_options import read_weather_aloud, weather_options

if TYPE_CHECKING:
    from leafwatch.agronomy.site import Site
    from leafwatch.base.settings import Cultivation
    from leafwatch.config.root import Config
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
    help="Take diseases, zone, setting, wetness model and node id from a node's file. Options overrule it.",
)
@click.option("--wetness-model", metavar="MODEL", help="Estimates wetness where no sensor gives it.")
@click.option("--estimate-wetness", is_flag=True, help="Ignore the file's measured wetness.")
@weather_options
@click.option("--report", type=_FILE, callback=_check_report, metavar="FILE.html", help="Draw the season.")
@json_option
def replay(
    file: Path,
    diseases: tuple[str, ...],
    crops: tuple[str, ...],
    setting: "Cultivation | None",
    config_path: Path | None,
    wetness_model: str | None,
    estimate_wetness: bool,
    zone: tzinfo | None,
    columns: "list[Column]",
    date_order: str | None,
    report: Path | None,
    as_json: bool,
) -> None:
    """Run a weather file through the node's own logic, and print the alerts that it would have sent.

    --disease and --crop may be repeated. With neither, and no --config, every model runs.
    """
    from leafwatch.inference.wetness.model import load_estimator
    from leafwatch.replay import lines
    from leafwatch.replay.run import replay_record

    config = None
    if config_path:
        from leafwatch.config.root import load_config

        config = load_config(config_path)
        if not wetness_model and config.node.wetness_model:
            wetness_model = config.model_in_service(config.node.wetness_model)
    site, notes = _choose_site(diseases, crops, setting, config)
    # Hours and alerts hold no cycles, and searching years of them for some takes a fifth of the time.
    gc.disable()
    click.get_current_context().call_on_close(gc.enable)
    record = read_weather_aloud(file, zone, columns, date_order, config.zone if config else None)
    site = replace(site, zone=record.zone)
    result = replay_record(record, site, load_estimator(wetness_model, site.setting), estimate_wetness)
    notes += lines.blind_spots(result)
    for note in notes:
        click.echo(note, err=True)
    if report:
        from leafwatch.replay.report import write_report

        write_report(report, result, file.name, record.notes + notes)
    sys.stdout.writelines(f"{line}\n" for line in (lines.json_lines if as_json else lines.text_lines)(result))
    if report:
        click.echo(f"Wrote {report}", err=True)


def _choose_site(
    names: tuple[str, ...],
    crop_names: tuple[str, ...],
    setting: "Cultivation | None",
    config: "Config | None",
) -> "tuple[Site, list[str]]":
    from leafwatch.agronomy.catalog import find_crop, known_diseases
    from leafwatch.agronomy.settings import CropSettings, disease_named, select_diseases
    from leafwatch.agronomy.site import Site

    node_id = config.node.id if config else "replay"
    setting = setting or (config.sites[0].setting if config else "field")
    if names or crop_names:
        named = [disease_named(name, config.watched if config else []) for name in names]
        own_crops = {crop.name: crop for crop in config.crops} if config else {}
        crops = [own_crops.get(name) or CropSettings(name=name) for name in map(find_crop, crop_names)]
        diseases, notes = select_diseases(list({each.name: each for each in named}.values()), crops, setting)
    elif config:
        diseases, notes = select_diseases(config.diseases, config.crops, setting)
    else:
        diseases = [disease_named(name) for name in known_diseases()]
        notes = ["Running every model; choose among them with --disease or --crop."]
    return Site(node_id, None, timezone.utc, setting, diseases), notes
