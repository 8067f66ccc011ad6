"""`leafwatch watch`."""

import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from leafwatch.base.console import config_option, json_option, stop_on
from leafwatch.base.errors import InputError

if TYPE_CHECKING:
    from leafwatch.mqtt.settings import MqttSettings

PASSWORD_VARIABLE = "LEAFWATCH_MQTT_PASSWORD"

_file = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@config_option
@click.option("--host", help="The broker. Default: the one in the configuration's [mqtt].")
@click.option("--port", type=click.IntRange(1, 65535), help="1883, or 8883 with TLS.")
@click.option("--username", help=f"Its password is asked for, or taken from ${PASSWORD_VARIABLE}.")
@click.option("--tls/--no-tls", default=None, help="On by itself with port 8883 or a certificate file.")
@click.option("--ca-file", type=_file, help="Trust this authority instead of the system's.")
@click.option("--cert-file", type=_file, help="Your own certificate, if the broker asks.")
@click.option("--key-file", type=_file, help="That certificate's key.")
@click.option(
    "--session", help='Each session gets every alert once. Default: "table", or "json" with --json.'
)
@click.option("--seconds", type=click.FloatRange(0, 1e9, min_open=True), help="End after this long.")
@json_option
def watch(
    config_path: Path, session: str | None, seconds: float | None, as_json: bool, **broker: Any
) -> None:
    """Follow every node on a broker: online or not, risks and alerts."""
    from leafwatch.fleet.session import open_session
    from leafwatch.fleet.views import JsonLines, Log, Screen
    from leafwatch.fleet.watcher import Watcher

    given = {key: value for key, value in broker.items() if value is not None}
    settings = _from_options(given) if given else _from_config(config_path)
    # A character that the terminal lacks would otherwise end every run at the same alert.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    view = JsonLines() if as_json else Screen() if sys.stdout.isatty() else Log()
    stop = stop_on(signal.SIGINT, signal.SIGTERM, signal.SIGALRM)
    with open_session(settings, session or ("json" if as_json else "table")) as kept:
        signal.setitimer(signal.ITIMER_REAL, seconds or 0)
        try:
            Watcher(settings, kept, view).run(stop)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)  # going off during an early exit, it would kill us


def _from_config(path: Path) -> "MqttSettings":
    from leafwatch.config.root import load_config

    if not path.exists():
        raise InputError(f"{path}: no such file; name a broker with --host, or a configuration with --config")
    if (settings := load_config(path).mqtt) is None:
        raise InputError(f"{path}: there is no [mqtt]; add it, or name a broker with --host")
    return settings


def _from_options(given: dict[str, Any]) -> "MqttSettings":
    from pydantic import ValidationError

    from leafwatch.mqtt.settings import MqttSettings

    if click.get_current_context().get_parameter_source("config_path") is ParameterSource.COMMANDLINE:
        raise InputError("--config names the broker already; leave it out, or the other broker options")
    if "host" not in given:
        raise InputError("the broker's options need --host too")
    if "username" in given:
        given["password"] = os.environ.get(PASSWORD_VARIABLE)
        if given["password"] is None and sys.stdin.isatty():
            given["password"] = click.prompt("Password", "", hide_input=True, show_default=False, err=True)
    try:
        return MqttSettings(**given)
    except ValidationError:
        raise InputError(
            "--host takes the broker's name or address alone; see --port and --username"
        ) from None
