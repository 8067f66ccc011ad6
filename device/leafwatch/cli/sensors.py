"""`leafwatch sensors`: find, try and set up sensors."""

import os
import signal
import sys
import textwrap
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict
from datetime import datetime, timezone
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from leafwatch.base.console import json_option, print_json
from leafwatch.base.errors import DeviceError, InputError
from leafwatch.text.wording import Wording

if TYPE_CHECKING:
    from leafwatch.sources.found import FoundDevice
    from leafwatch.sources.serial.bus import Bus
    from leafwatch.sources.serial.scan import Found
    from leafwatch.sources.serial.settings import SensorSettings

_CALIBRATION_READINGS = 5
_WET_NIGHT = {"air_temp_c": 15, "rh_pct": 98, "leaf_wetness_pct": 80}

_port_argument = click.argument("port", type=click.Path(readable=False, path_type=Path))
_parity_option = click.option("--parity", type=click.Choice(["none", "even", "odd"]), help="[default: none]")
_crlf_option = click.option("--crlf", is_flag=True, help="The SDI-12 adapter wants CR LF after each command.")
_units_option = click.option(
    "--units",
    "words",
    type=click.Choice(["metric", "us"], case_sensitive=False),
    default="metric",
    callback=lambda _context, _option, units: Wording(units=units),
    help="Of the readings in words; JSON is always metric.",
)


def _sensor_options(command: Callable[..., None]) -> Callable[..., None]:
    """They mirror the keys of a [[sensors]] table."""
    for option in [
        click.option("--timeout-s", type=float, help="The wait for one answer."),
        click.option("--crc/--no-crc", default=True, help="SDI-12 sensors before version 1.3 have no CRC."),
        _crlf_option,
        click.option("--fahrenheit", is_flag=True, help="It sends temperatures in °F."),
        click.option("--command", help="Starts an SDI-12 measurement, such as M1."),
        click.option(
            "--values", help="For sdi-12 and lines: the quantities sent, as in air_temp_c,-,rh_pct."
        ),
        _parity_option,
        click.option("--baud", type=int, help="[default: the profile's]"),
        click.option("--address", help="[default: the profile's]"),
        click.option("--profile", required=True, help="A shipped profile's name, or a .toml file."),
    ]:
        command = option(command)
    return command


@click.group(invoke_without_command=True)
@click.pass_context
def sensors(ctx: click.Context) -> None:
    """Find, try and set up sensors."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(profiles)
        click.echo("\nTo find, try, re-address or calibrate a sensor, see `leafwatch sensors --help`.")


@sensors.command()
@json_option
def profiles(as_json: bool) -> None:
    """List the shipped device profiles."""
    from leafwatch.sources.network.profile import NetworkProfile
    from leafwatch.sources.serial.profile import Profile, checked_address

    for name, device in (Profile.by_name() | NetworkProfile.by_name()).items():
        if isinstance(device, Profile):
            protocol, baud = str(device.protocol), device.baud
            address = checked_address(device.protocol, device.address) or None
        else:
            protocol, baud, address = "http or mqtt" if device.protocol == "form" else "mqtt", None, None
        if as_json:
            fields = {"title": device.title, "basis": device.basis, "protocol": protocol, "baud": baud}
            print_json({"profile": name, **fields, "address": address, "values": list(device.values)})
        else:
            talk = protocol + (f", {baud} baud" if baud else "") + (f", address {address}" if address else "")
            click.echo(f"{name:17}{talk:31}{device.title}")


@sensors.command()
@json_option
def ports(as_json: bool) -> None:
    """List the USB serial adapters that are plugged in."""
    from leafwatch.sources.serial.adapters import explain_portless_adapter, socket_name, usb_adapters

    adapters = usb_adapters()
    for device, adapter in sorted(adapters.items()):
        if as_json:
            print_json({"port": device, "by_socket": socket_name(device), **adapter.model_dump()})
        else:
            number = adapter.serial_number or "no serial number"
            click.echo(f"{device}  {adapter.product}  {number}  {socket_name(device) or adapter.socket}")
    if problem := explain_portless_adapter():
        click.echo(str(problem), err=True)
    elif not adapters:
        click.echo("No USB serial adapter is plugged in.", err=True)


@sensors.command()
@click.argument("port", required=False, type=click.Path(readable=False, path_type=Path))
@click.option("--broker", envvar="LEAFWATCH_BROKER", help="HOST, or mqtt://USER:PASSWORD@HOST:PORT.")
@click.option("--topic", default="#", help="With --broker: listen only here, as in zigbee2mqtt/#.")
@click.option("--listen", metavar="ADDRESS:PORT", help="Wait there for an Ecowitt gateway's upload.")
@click.option(
    "--wait-s", type=click.FloatRange(0, 86400), default=70, help="How long to listen.  [default: 70]"
)
@click.option("--protocol", type=click.Choice(["modbus", "sdi-12"]), default="modbus", show_default=True)
@click.option("--addresses", help="Such as 1-10,20.  [default: 1-50, or all of SDI-12's]")
@click.option("--baud", "bauds", multiple=True, type=click.IntRange(300, 4_000_000), help="May be repeated.")
@_parity_option
@_crlf_option
@click.option("--timeout-s", type=click.FloatRange(0.001, 120), help="The wait at each address.")
@_units_option
@json_option
def scan(
    port: Path | None,
    broker: str | None,
    topic: str,
    listen: str | None,
    wait_s: float,
    words: Wording,
    as_json: bool,
    **bus: Any,
) -> None:
    """Find the sensors on a serial PORT, a broker or an Ecowitt gateway, and print the TOML to paste."""
    from leafwatch.sources.found import toml_table, with_distinct_names

    if port:
        found = _scan_bus(port, bus, words, as_json)
    elif listen or broker:
        found = _scan_network(None if listen else broker, topic, listen, wait_s)
    else:
        raise click.UsageError("Give a serial PORT (see `leafwatch sensors ports`), --broker or --listen.")
    for each in with_distinct_names(found):
        if not as_json:
            click.echo("\n" + toml_table("[[sensors]]", each.table, map(words.say, each.comments)), nl=False)
        elif not port:
            print_json({**each.table, "values": each.values})


@sensors.command()
@_port_argument
@_sensor_options
@_units_option
@json_option
def read(words: Wording, as_json: bool, **keys: Any) -> None:
    """Read one sensor once."""
    from leafwatch.sources.serial.bus import Bus

    sensor, now = _sensor(keys), datetime.now(timezone.utc)
    with closing(Bus([sensor])) as bus:
        reading = bus.read(sensor, now)
    problems = {quantity: words.say(reason) for quantity, reason in reading.problems.items()}
    if as_json:
        print_json({"time": now.isoformat(timespec="seconds"), **reading.values, "problems": problems})
    else:
        click.echo("\n".join([words.reading(reading.values), *problems.values()]))


@sensors.command("set-address")
@_port_argument
@click.argument("new_address")
@_sensor_options
def set_address_command(new_address: str, **keys: Any) -> None:
    """Give a device a new address. Connect it without any other that has its present one."""
    from leafwatch.sources.serial.setup import set_address

    # Any SDI-12 sensor is re-addressed alike, whatever it measures.
    if keys["profile"] == "sdi-12":
        keys["values"] = keys["values"] or "air_temp_c"
    if set_address(_sensor(keys), new_address):
        click.echo(f"The device now answers at address {new_address}.")
    else:
        click.echo(f"The device has stored address {new_address}. Switch its power off and on to use it.")


@sensors.command()
@_port_argument
@_sensor_options
@click.option("--every-s", default=1.0, show_default=True, help="Seconds between readings.")
@json_option
def calibrate(as_json: bool, **keys: Any) -> None:
    """Find a leaf sensor's wet threshold: read it dry, then misted."""
    from leafwatch.sources.serial.bus import Bus
    from leafwatch.sources.serial.setup import wet_threshold

    sensor = _sensor(keys)
    if "leaf_wetness_pct" not in sensor.quantities:
        raise InputError(f"the profile {sensor.profile} measures no leaf wetness; name a leaf sensor's")
    with closing(Bus([sensor])) as bus:
        dry = _wetness_readings(bus, sensor, "Wipe the sensor clean and dry, and let go of it.")
        wet = _wetness_readings(bus, sensor, "Mist it lightly, so that it is covered in fine droplets.")
    threshold = wet_threshold(dry, wet)
    if as_json:
        print_json({"dry": dry, "wet": wet, "wet_threshold": threshold})
    else:
        click.echo(f"Add this line to the sensor's [[sensors]] table:\n\nwet_threshold = {threshold:g}")


@sensors.command()
@_sensor_options
@click.option("--also", multiple=True, metavar="PROFILE", help="Another device on the same Modbus bus.")
@click.option("--wet", is_flag=True, help="A wet night in place of a dry day. SIGUSR1 changes over.")
@click.option("--link", type=click.Path(path_type=Path), help="A name of your choice for its port.")
def simulate(also: tuple[str, ...], wet: bool, link: Path | None, **keys: Any) -> None:
    """Run a simulated sensor until Ctrl-C, and print its port."""
    from leafwatch.sim.instruments import simulator_for

    devices = [_sensor(each | {"port": "-"}) for each in (keys, *({"profile": name} for name in also))]
    if also and any(each.device.protocol != "modbus" for each in devices):
        raise InputError("--also is for Modbus devices; run a simulator of its own for any other")

    def change_over(*_: object) -> None:
        nonlocal wet
        wet = not wet

    signal.signal(signal.SIGUSR1, change_over)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        port = stack.enter_context(simulator_for(devices, lambda: _WET_NIGHT if wet else {})).port
        if link:
            if link.is_symlink() and not link.exists():  # left by a simulator that was killed
                link.unlink()
            if link.exists():
                raise InputError(f"{link} exists; stop the simulator that has it, or give another --link")
            link.symlink_to(port)
            stack.callback(link.unlink, missing_ok=True)
        click.echo(link or port)
        click.echo(f"To wet or dry the leaves: kill -USR1 {os.getpid()}", err=True)
        while True:
            time.sleep(3600)


def _scan_bus(port: Path, options: Mapping[str, Any], words: Wording, as_json: bool) -> list["FoundDevice"]:
    from leafwatch.cli._setup.scanning import progress_bar
    from leafwatch.sources.serial.scan import as_sensor, scan_port

    devices = scan_port(port, progress_bar(port), **options)
    if not devices:
        raise DeviceError(
            f"{port}: no device answers; check the power and the wiring (on RS-485, try swapping A and B), "
            "then try other --addresses, another --baud or a longer --timeout-s"
        )
    for found in devices:
        if as_json:
            print_json(asdict(found))
        else:
            click.echo(textwrap.indent(_describe_found(found, words), "# "))
    keys = {key: options[key] for key in ("parity", "crlf")}
    return [sensor for found in devices if (sensor := as_sensor(found, port, **keys))]


def _scan_network(broker: str | None, topic: str, listen: str | None, wait_s: float) -> list["FoundDevice"]:
    from leafwatch.cli._setup.scanning import broker_table, scan_network

    if found := scan_network(broker_table(broker) if broker else None, topic, listen, wait_s):
        return found
    raise DeviceError(
        "no sensor of a known make has reported; many speak only once an hour, "
        "so breathe on yours or press its button during the scan, or give a longer --wait-s"
        if broker
        else "no upload has come; check the address and port of the gateway's customized server"
    )


def _sensor(options: Mapping[str, Any]) -> "SensorSettings":
    from pydantic import ValidationError

    from leafwatch.base.settings import problem_of
    from leafwatch.sources.serial.settings import SensorSettings

    keys = {key: value for key, value in options.items() if value is not None}
    keys["values"] = keys.get("values", "").replace(",", " ").split()
    try:
        return SensorSettings.model_validate({"name": "sensor", **keys})
    except ValidationError as error:
        first = error.errors()[0]
        option = f"--{first['loc'][0]}: ".replace("_", "-") if first["loc"] else ""
        raise InputError(option + problem_of(first)) from None


def _wetness_readings(bus: "Bus", sensor: "SensorSettings", instruction: str) -> list[float]:
    click.echo(f"{instruction} Then press Enter.", err=True)
    if not sys.stdin.readline():
        raise click.Abort
    readings = []
    for _ in range(_CALIBRATION_READINGS):
        time.sleep(sensor.every_s)
        reading = bus.read(sensor, datetime.now(timezone.utc))
        if "leaf_wetness_pct" not in reading.values:
            raise DeviceError(f"{sensor.port}: {reading.problems.get('leaf_wetness_pct', 'no leaf wetness')}")
        readings.append(reading.values["leaf_wetness_pct"])
        click.echo(f"  {readings[-1]:g} %", err=True)
    return readings


def _describe_found(found: "Found", words: Wording) -> str:
    lines = [
        f"Address {found.address} at {found.baud} baud" + (f": {found.identity}" if found.identity else "")
    ]
    lines += [f"  {name:17}{words.reading(values)}".rstrip() for name, values in found.profiles.items()]
    if found.is_garbled:
        lines.append("  A garbled answer: two devices may share this address. Connect one at a time.")
    elif not found.profiles:
        lines.append("  No shipped profile gives believable numbers; write one from the device's manual.")
    elif len(found.profiles) > 1:
        lines.append("  Several profiles fit. Go by the device's label, and compare with a thermometer.")
    return "\n".join(lines)
