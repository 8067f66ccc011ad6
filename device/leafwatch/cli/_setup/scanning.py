"""What `sensors scan` and `init` share."""

import sys
from pathlib import Path
from typing import Any

import click

from leafwatch.base.errors import InputError
from leafwatch.mqtt.settings import MqttSettings
from leafwatch.sources.cameras.address import parse_address
from leafwatch.sources.found import FoundDevice
from leafwatch.sources.network.discovery import scan_broker, scan_uploads
from leafwatch.sources.network.settings import parse_listen
from leafwatch.sources.serial.scan import Progress


def progress_bar(port: Path) -> Progress:
    return lambda places: click.progressbar(places, label=f"Scanning {port}", file=sys.stderr)


def scan_network(
    broker: dict[str, Any] | None, topic: str, listen: str | None, wait_s: float
) -> list[FoundDevice]:
    """On the broker if one is given, and otherwise at `listen`."""
    try:
        if broker:
            click.echo(f"Listening to the broker for {wait_s:g} s. Ctrl-C ends the wait.", err=True)
            click.echo("A LoRaWAN sensor is found only if its server has the decoder enabled.", err=True)
            return scan_broker(MqttSettings.model_validate(broker), topic, wait_s)
        port = parse_listen(listen or "")[1]
    except ValueError as error:
        raise InputError(f"{'--topic' if broker else '--listen'}: {error}") from None
    click.echo(
        "In the Ecowitt app, under Weather Services, set Customized to the protocol Ecowitt, this computer's "
        f"address and port {port}.\nWaiting up to {wait_s:g} s for an upload. Ctrl-C ends the wait.",
        err=True,
    )
    return scan_uploads(listen or "", wait_s)


def broker_table(text: str) -> dict[str, Any]:
    """The keys of [mqtt], from HOST, HOST:PORT or mqtt[s]://USER:PASSWORD@HOST:PORT."""
    try:
        address = parse_address(text if "://" in text else f"mqtt://{text.strip()}", ("mqtt", "mqtts"))
    except ValueError:
        raise InputError(
            "give the broker as HOST, HOST:PORT or mqtt://USER:PASSWORD@HOST:PORT (mqtts:// for TLS), "
            "and write @ # / ? in a user or password as %40 %23 %2F %3F"
        ) from None
    keys = {
        "host": address.host,
        "port": address.port,
        "tls": address.scheme == "mqtts",
        "username": address.username,
        "password": address.password,
    }
    return {key: value for key, value in keys.items() if value}
