"""Finds sensors and cameras, shows what each reads, and asks which to use and where."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from leafwatch.base.errors import DeviceError, InputError
from leafwatch.cli._setup.cameras import find_cameras
from leafwatch.cli._setup.dialogue import Dialogue, Flags, read_choice, read_list, read_name
from leafwatch.cli._setup.farm import Farm
from leafwatch.cli._setup.scanning import progress_bar, scan_network
from leafwatch.sources.found import USUAL_LISTEN, FoundDevice, with_distinct_names
from leafwatch.sources.serial.adapters import explain_portless_adapter, socket_name, usb_adapters
from leafwatch.sources.serial.scan import find_sensors


def find_devices(
    dialogue: Dialogue, flags: Flags, farm: Farm, broker: dict[str, Any] | None
) -> tuple[list[FoundDevice], list[FoundDevice]]:
    """The sensors and the cameras to configure."""
    sensors = [*_serial_sensors(dialogue, flags), *_network_sensors(dialogue, flags, broker)]
    found = list(with_distinct_names([*sensors, *find_cameras(dialogue, flags)]))
    blocks_of: dict[str, list[str]] = {}
    for name, _, blocks in (each.partition("=") for each in flags.uses):
        try:
            blocks_of.setdefault(read_choice(name, [each.table["name"] for each in found]), []).append(blocks)
        except ValueError:
            names = ", ".join(each.table["name"] for each in found) or "nothing"
            raise InputError(f'--use: "{name}" was not found; the scan found {names}') from None
    chosen = [_choose(dialogue, flags, farm, each, blocks_of) for each in found]
    taken = list(with_distinct_names(filter(None, chosen)))
    return [each for each in taken if "profile" in each.table], [
        each for each in taken if "type" in each.table
    ]


def _choose(
    dialogue: Dialogue, flags: Flags, farm: Farm, found: FoundDevice, blocks_of: dict[str, list[str]]
) -> FoundDevice | None:
    table, name = dict(found.table), found.table["name"]
    kind = table.get("profile") or f"{table['type']} camera"
    place = table.get("topic") or table.get("port") or table.get("listen")
    heading = f"\nFound {name}: {kind}" + (f" at {place}" if place else "")
    click.echo("\n  ".join([heading, *map(farm.words.say, found.comments)]))
    # A broker also has the bathroom's sensor, and in a block the most humid one decides.
    is_likely = not ("topic" in table and not flags.topic) and kind != "ecowitt-indoor"
    if not (name in blocks_of if blocks_of else dialogue.confirm("Use it?", is_likely, unasked=is_likely)):
        if not (blocks_of or dialogue.is_interactive):
            click.echo(f"  It is left out. To take it, give --use {name} and a --use for each other device.")
        return None
    if found.rivals:
        readings = {table["profile"]: found.values, **found.rivals}
        table["profile"] = dialogue.ask(
            f"--profile for {name}",
            next((each for each in flags.profiles if each in readings), None),
            f"Which is it, by its label and a thermometer: {' or '.join(readings)}?",
            lambda text: read_choice(text, list(readings)),
        )
        found = FoundDevice(table, readings[table["profile"]])
    if not blocks_of:
        table["name"] = dialogue.ask("--use", None, "A name for it", read_name, name)
    if len(names := farm.block_names) > 1:
        blocks = dialogue.ask(
            f"--use {name}=BLOCK",
            ",".join(filter(None, blocks_of.get(name, ()))) or None,
            f"Where is it ({', '.join(names)}; one or several)?",
            lambda text: read_list(text, lambda each: read_choice(each, names)) or [read_choice("", names)],
            table["name"] if table["name"] in names else "",
        )
        table["block"] = blocks[0] if len(blocks) == 1 else blocks
    return replace(found, table=table)


def _serial_sensors(dialogue: Dialogue, flags: Flags) -> Iterator[FoundDevice]:
    for port in flags.ports:
        if not (found := _on_port(port.absolute(), flags)):
            raise DeviceError(f"{port}: no known sensor answers; `leafwatch sensors scan {port}` tells more")
        yield from found
    if flags.ports:
        return
    if problem := explain_portless_adapter():
        click.echo(str(problem))
    # Never unasked: the probes would upset a Zigbee stick or a modem, which look like any adapter.
    for device, adapter in sorted(usb_adapters().items()):
        if dialogue.confirm(
            f"Are sensors wired to {device} ({adapter.product})? Not for a Zigbee stick.", True
        ):
            try:
                found = _on_port(Path(socket_name(device) or device), flags)
            except DeviceError as error:
                click.echo(f"  {error}")
                continue
            if not found:
                click.echo("  No known sensor answers. Check the power; on RS-485, try swapping A and B.")
            yield from found
        elif not dialogue.is_interactive:
            click.echo(f"{device} is not scanned; give --port {device} if sensors are wired to it.")


def _on_port(port: Path, flags: Flags) -> list[FoundDevice]:
    sensors, problems = find_sensors(port, progress_bar(port), flags.addresses)
    for problem in problems:
        click.echo(f"  {problem}")
    return sensors


def _network_sensors(dialogue: Dialogue, flags: Flags, broker: dict[str, Any] | None) -> list[FoundDevice]:
    found = []
    if broker and dialogue.confirm("Look for sensors on the broker?", True, unasked=True):
        click.echo("Breathe on each sensor or press its button, so that it reports.")
        if not (found := scan_network(broker, flags.topic or "#", None, flags.wait_s)):
            click.echo("No sensor of a known make has reported.")
    if flags.listen or dialogue.confirm("Do you have an Ecowitt gateway that should upload here?", False):
        if not (uploading := scan_network(None, "", flags.listen or USUAL_LISTEN, flags.wait_s)):
            click.echo("No upload has come.")
        found += uploading
    return found
