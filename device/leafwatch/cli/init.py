"""`leafwatch init`: writes a first configuration."""

import sys
from pathlib import Path
from typing import Any

import click

from leafwatch.base.console import SERVICE_CONFIG, config_option
from leafwatch.base.errors import InputError


@click.command()
@config_option
@click.option("--yes", "-y", is_flag=True, help="Ask nothing, as without a terminal.")
@click.option("--force", is_flag=True, help="Replace a configuration; the old one is kept beside it.")
@click.option("--id", "node_id", help="The node's name.  [default: this computer's]")
@click.option("--timezone", help="[default: this computer's]")
@click.option("--latitude", type=click.FloatRange(-90, 90))
@click.option("--longitude", type=click.FloatRange(-180, 180), help="East is positive.")
@click.option("--units", type=click.Choice(["metric", "us"], case_sensitive=False))
@click.option("--block", "blocks", multiple=True, metavar="NAME", help="A field or compartment, of several.")
@click.option("--setting", "settings", multiple=True, metavar="[BLOCK=]field|greenhouse")
@click.option("--crop", "crops", multiple=True, metavar="[BLOCK=]CROP", help="See `leafwatch diseases`.")
@click.option("--stage", "stages", multiple=True, metavar="[CROP=]STAGE", help="The growth stage now.")
@click.option(
    "--product",
    "products",
    multiple=True,
    metavar="NAME[:DAYS[:HOURS[:DISEASES]]]",
    help="One that you spray: the days that it protects, the hours that it reaches back, and against what.",
)
@click.option(
    "--port", "ports", multiple=True, type=click.Path(path_type=Path), help="A serial port to scan."
)
@click.option("--addresses", help="The Modbus addresses to try.  [default: 1-50]")
@click.option("--profile", "profiles", multiple=True, help="The one to take where several fit a device.")
@click.option("--broker", envvar="LEAFWATCH_BROKER", help="HOST, or mqtt://USER:PASSWORD@HOST:PORT.")
@click.option("--topic", help="Look for sensors only here, as in zigbee2mqtt/#, and take all of them.")
@click.option("--listen", metavar="ADDRESS:PORT", help="Wait there for an Ecowitt gateway's upload.")
@click.option(
    "--wait-s", type=click.FloatRange(0, 86400), default=70, help="How long to listen.  [default: 70]"
)
@click.option("--camera", "cameras", multiple=True, help="rpicam, jetson, a device, a URL or a folder.")
@click.option(
    "--use", "uses", multiple=True, metavar="NAME[=BLOCK]", help="Take only these of what is found."
)
@click.option("--notify", "notify_urls", multiple=True, metavar="URL", help="Such as ntfys://ntfy.sh/TOPIC.")
@click.option("--forecast", metavar="E-MAIL", help="Send the place and this contact to MET Norway.")
@click.option("--page/--no-page", default=None, help="Serve the page on the local network.")
def init(config_path: Path, yes: bool, force: bool, **given: Any) -> None:
    """Ask about the farm, find its sensors and cameras, send a test push, and write the configuration.

    What a flag has answered is not asked. Flags that take a name may be repeated.
    """
    from leafwatch.cli._setup.config_file import require_writable, write_config
    from leafwatch.cli._setup.devices import find_devices
    from leafwatch.cli._setup.dialogue import Dialogue, Flags
    from leafwatch.cli._setup.farm import ask_farm, ask_products
    from leafwatch.cli._setup.services import ask_broker, ask_forecast, ask_page, ask_push

    require_writable(config_path, force)
    flags, dialogue = Flags(**given), Dialogue(sys.stdin.isatty() and not yes)
    farm = ask_farm(dialogue, flags)
    products = ask_products(dialogue, flags)
    forecast = ask_forecast(dialogue, flags, farm)
    broker = ask_broker(dialogue, flags)
    sensors, cameras = find_devices(dialogue, flags, farm, broker)
    urls = ask_push(dialogue, flags, farm)
    page = ask_page(dialogue, flags)
    config = write_config(config_path, farm, products, broker, sensors, cameras, urls, forecast, page)

    click.echo("\n".join(["", *map(str, config.notes), f"Wrote {config_path}."]))
    if not (sensors or cameras):
        click.echo("It has no sensor or camera yet; `leafwatch sensors scan` prints the lines to add.")
    elif bare := [
        each.name for each in config.all_blocks if each.name and not (each.sensors or each.cameras)
    ]:
        click.echo(f"Nothing watches {' or '.join(bare)} yet; give each block a sensor or a camera.")
    if config_path == SERVICE_CONFIG:
        click.echo("A running service takes it up by itself. To start one: sudo leafwatch install")
    else:
        click.echo(f"To start the node: leafwatch run --config {config_path}")
    if dialogue.failures:
        cure = f"The rest is written. Mend that on the page or in {config_path}, then try `leafwatch doctor`."
        raise InputError("\n".join([*dialogue.failures, cure]))
