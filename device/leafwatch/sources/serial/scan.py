"""Finds the devices on a bus, and the shipped profiles that could be theirs."""

import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from leafwatch.base.reason import Reason
from leafwatch.sources.checks import History, Numbers, check
from leafwatch.sources.found import FoundDevice
from leafwatch.sources.serial.bus import Bus
from leafwatch.sources.serial.modbus import READ_HOLDING, READ_INPUT, Modbus, RefusedError, Request
from leafwatch.sources.serial.port import NoAnswerError, Port
from leafwatch.sources.serial.profile import Parity, Profile, Protocol, checked_address
from leafwatch.sources.serial.sdi12 import Sdi12, parse_identity
from leafwatch.sources.serial.settings import SensorSettings

_ADDRESSES = {
    "modbus": [str(number) for number in range(1, 248)],
    "sdi-12": list(string.digits + string.ascii_uppercase + string.ascii_lowercase),
}
# Bauds, addresses and seconds to wait. Shipped Modbus devices come at addresses up to 43.
DEFAULTS = {"modbus": ((9600, 4800, 19200), "1-50", 0.1), "sdi-12": ((9600,), "0-z", 0.5)}
# Cheap devices ignore, rather than refuse, a read that they do not know; each shipped one knows one of these.
_PROBES = [(READ_HOLDING, 0, 2), (READ_INPUT, 1, 2)]

# It is given each baud rate and address to try, and may show how far the scan has come.
Progress = Callable[[list[tuple[int, str]]], AbstractContextManager[Iterable[tuple[int, str]]]]


@dataclass(frozen=True)
class Found:
    address: str
    baud: int
    is_garbled: bool = False
    identity: str | None = None
    # By profile, what it would read. A wrong profile can give believable numbers, so none is singled out.
    profiles: dict[str, dict[str, float]] = field(default_factory=dict)


def parse_addresses(protocol: Protocol, text: str) -> list[str]:
    """The addresses in a list such as "1-10,20"."""
    every, chosen = _ADDRESSES[protocol], []
    for part in text.split(","):
        first, _, last = (end.strip() for end in part.partition("-"))
        start, stop = sorted(every.index(checked_address(protocol, end)) for end in (first, last or first))
        chosen += every[start : stop + 1]
    return list(dict.fromkeys(chosen))


def find_sensors(
    port: Path, progress: Progress, addresses: str | None = None
) -> tuple[list[FoundDevice], list[Reason]]:
    """The sensors of any protocol, and why other devices that answer cannot be used. Raises DeviceError."""
    devices = scan_port(port, progress, "modbus", addresses) or scan_port(port, progress, "sdi-12", "0-9")
    sensors, problems = [], []
    for device in devices:
        if sensor := as_sensor(device, port):
            sensors.append(sensor)
        else:
            problems.append(
                Reason("scan-shared" if device.is_garbled else "scan-unknown", address=device.address)
            )
    return (sensors if devices else list(scan_davis(port))), problems


def scan_port(
    port: Path,
    progress: Progress,
    protocol: Protocol,
    addresses: str | None = None,
    bauds: Sequence[int] = (),
    timeout_s: float | None = None,
    parity: Parity | None = None,
    crlf: bool = False,
) -> list[Found]:
    usual_bauds, usual_addresses, wait_s = DEFAULTS[protocol]
    chosen = parse_addresses(protocol, addresses or usual_addresses)
    places = [(baud, address) for baud in bauds or usual_bauds for address in chosen]
    with closing(Port(port)) as line, progress(places) as tried:
        if protocol == "modbus":
            return list(scan_modbus(line, tried, parity or "none", timeout_s or wait_s))
        return list(scan_sdi12(line, tried, crlf, timeout_s or wait_s))


def is_modbus_device(modbus: Modbus, address: int, wait_s: float) -> bool:
    """Raises NoAnswerError if something answers, but not soundly."""
    has_answered = False
    # Every probe is sent, since two devices on one address may refuse the first in perfect unison.
    for probe in _PROBES:
        try:
            with suppress(RefusedError):
                modbus.ask(Request(address, *probe), wait_s, attempts=1)
            has_answered = True
        except NoAnswerError as error:
            if error.is_garbled:
                raise
    return has_answered


def scan_modbus(
    port: Port, places: Iterable[tuple[int, str]], parity: Parity, wait_s: float
) -> Iterator[Found]:
    """`places` are pairs of a baud rate and an address."""
    for baud, address in places:
        port.open(baud, parity)
        try:
            if is_modbus_device(Modbus(port), int(address), wait_s):
                yield Found(address, baud, profiles=dict(_believable_readings(port, address, wait_s)))
        except NoAnswerError:
            yield Found(address, baud, is_garbled=True)


def scan_sdi12(port: Port, places: Iterable[tuple[int, str]], crlf: bool, wait_s: float) -> Iterator[Found]:
    """The scan only asks who is there: a measurement would reset a rain gauge."""
    driver = Sdi12(port)
    for baud, address in places:
        if port.open(baud):
            driver.start()
        sensor = _trial(port, "sdi-12", address, wait_s, values=["air_temp_c"], crlf=crlf)
        try:
            identity = driver.ask(sensor, "I", parse_identity, attempts=1)
        except NoAnswerError as error:
            if error.is_garbled:
                yield Found(address, baud, is_garbled=True)
            continue
        fitting = [name for name, profile in Profile.by_name().items() if identity.model in profile.models]
        yield Found(address, baud, False, " ".join(identity), {name: {} for name in fitting or ["sdi-12"]})


def _believable_readings(port: Port, address: str, wait_s: float) -> Iterator[tuple[str, dict[str, float]]]:
    for name in (name for name, each in Profile.by_name().items() if each.protocol == "modbus"):
        sensor = _trial(port, name, address, wait_s)
        with suppress(NoAnswerError, RefusedError):
            values = Modbus(port).read(sensor)
            reading = check(
                sensor, Numbers(values, dict.fromkeys(values, "SI")), datetime.now(timezone.utc), History()
            )
            if not reading.problems:
                yield name, reading.values


def _trial(port: Port, profile: str, address: str, wait_s: float, **more: object) -> SensorSettings:
    keys = {"name": "scan", "profile": profile, "port": port.path, "address": address, "timeout_s": wait_s}
    return SensorSettings.model_validate(keys | more)


def scan_davis(port: Path) -> Iterator[FoundDevice]:
    table: dict[str, Any] = {"name": "station", "profile": "davis-vantage", "port": str(port)}
    sensor = SensorSettings.model_validate(table)
    with closing(Bus([sensor])) as bus, suppress(NoAnswerError):
        reading = bus.read(sensor, datetime.now(timezone.utc))
        yield FoundDevice(table | {"ignore": list(reading.problems) or None}, reading.values)


def as_sensor(found: Found, port: Path, **keys: Any) -> FoundDevice | None:
    """The sensor with its likeliest profile; None if none reads it. `keys` are those that the scan used."""
    names = [name for name in found.profiles if Profile.load(name).values]
    # A device is mostly still at the baud rate that it came with.
    names = [name for name in names if Profile.load(name).baud == found.baud] or names
    if not names:
        return None
    device = Profile.load(names[0])
    kind = (
        "leaf" if "leaf_wetness_pct" in device.values else "station" if "wind_ms" in device.values else "air"
    )
    table = {
        "name": kind,
        "profile": names[0],
        "port": str(port),
        "address": int(found.address) if device.protocol == "modbus" else found.address,
        "baud": None if found.baud == device.baud else found.baud,
        **{key: value for key, value in keys.items() if value},
    }
    rivals = {name: found.profiles[name] for name in names[1:]}
    return FoundDevice(table, found.profiles[names[0]], rivals=rivals)
