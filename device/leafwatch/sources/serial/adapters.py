"""Follows a USB adapter when Linux renumbers it, and never takes another device in its place.

Once a sensor has answered through /dev/ttyUSB0, that name stands for the adapter, not for the number.
"""

import os
import re
from pathlib import Path
from typing import ClassVar
from weakref import WeakSet

from serial.tools import list_ports_linux

from leafwatch.base.errors import DeviceError
from leafwatch.base.reason import Reason
from leafwatch.sources.sensor import Remembered

BY_PATH = Path("/dev/serial/by-path")
# Whole production runs of counterfeit FT232R chips carry these.
_CLONED_SERIAL_NUMBERS = {"A50285BI", "00000000"}
USB_DEVICES = Path("/sys/bus/usb/devices")
UDEV_RULES = (Path("/usr/lib/udev/rules.d"), Path("/lib/udev/rules.d"))
_USB_FILES, _HUB = ("idVendor", "idProduct", "bDeviceClass"), "09"
_CHIPS = {"1a86": "CH340", "10c4": "CP210x", "0403": "FTDI", "067b": "PL2303"}


class Adapter(Remembered):
    product: str
    serial_number: str
    socket: str
    is_unique: bool

    def is_same(self, other: "Adapter") -> bool:
        """Without a serial number of its own, an adapter is known only by the USB socket that it is in."""
        alike = (self.product, self.serial_number) == (other.product, other.serial_number)
        return alike and (self.socket == other.socket or (self.is_unique and other.is_unique))


def usb_adapters() -> dict[str, Adapter]:
    """The adapters that are plugged in now, by device file."""
    try:
        ports = [port for port in list_ports_linux.comports() if port.vid is not None]
    except (OSError, TypeError, ValueError):  # pyserial trips over a device that leaves while it is listed
        raise DeviceError(Reason("usb-changing")) from None
    numbers = [port.serial_number or "" for port in ports]
    return {
        port.device: Adapter(
            product=f"{port.vid:04x}:{port.pid:04x}",
            serial_number=number,
            # The controller and the chain of hub ports, without the bus number, which a reboot can change.
            socket=re.sub(r"/usb\d+/(.*/)?\d+-", " ", port.usb_interface_path or ""),
            # Short numbers, like a CP2102's "0001", are factory defaults.
            is_unique=len(number) > 5 and number not in _CLONED_SERIAL_NUMBERS and numbers.count(number) == 1,
        )
        for port, number in zip(ports, numbers, strict=True)
    }


def explain_portless_adapter() -> Reason | None:
    """Why an adapter that is plugged in has no device file, if there is one such."""
    for usb in sorted(USB_DEVICES.glob("*")):
        try:
            vendor, product, kind = ((usb / name).read_text().strip() for name in _USB_FILES)
        except OSError:
            continue  # an interface, or a device that has just left
        if vendor not in _CHIPS or kind == _HUB or any(usb.glob("*:*/tty*")):
            continue
        # Some of these makers' chips are keyboards or card readers, which their own drivers have taken.
        if {link.resolve().name for link in usb.glob("*:*/driver")} - {"usbfs"}:
            continue
        rules = (file.read_text() for folder in UDEV_RULES for file in folder.glob("*brltty*.rules"))
        claim = rf'(?m)^ENV{{PRODUCT}}=="{int(vendor, 16):x}/{int(product, 16):x}/'
        cures = [Reason("adapter-taken-by-brltty")] if any(re.search(claim, text) for text in rules) else []
        if vendor == "1a86" and not (USB_DEVICES.parent / "drivers" / "ch341").exists():
            cures.append(Reason("adapter-lacks-ch341"))
        return Reason("adapter-portless", chip=_CHIPS[vendor], cures=cures or [Reason("adapter-unclaimed")])
    return None


def socket_name(device: str) -> str | None:
    """The name that stands for whatever is plugged in where `device` is."""
    return next((str(link) for link in sorted(BY_PATH.glob("*")) if os.path.realpath(link) == device), None)


class AdapterFinder:
    """Finds the device file that a configured port stands for now."""

    _in_use: ClassVar["WeakSet[AdapterFinder]"] = WeakSet()

    def __init__(self, port: Path) -> None:
        self.known: Adapter | None = None
        self._port = port
        self._found: Adapter | None = None
        # Numbers are handed out anew, and look-alike adapters share a by-id name. Any other name is a choice.
        self._can_change_hands = port.parent.name == "by-id" or bool(re.match(r"tty(USB|ACM)\d", port.name))
        self._in_use.add(self)

    def find(self) -> str:
        self._in_use.add(self)  # again, after a pause
        device = os.path.realpath(self._port)
        if not self._can_change_hands:
            return device
        present = usb_adapters()
        self._found = present.get(device)
        if self.known is None:
            self._refuse_taken()
            return device
        for candidate, adapter in present.items():
            if self.known.is_same(adapter):
                return candidate
        port, socket = str(self._port), socket_name(device) or str(BY_PATH / "...")
        if self._found is None:
            raise DeviceError(explain_portless_adapter() or Reason("adapter-unplugged", port=port))
        raise DeviceError(Reason("adapter-replaced", port=port, socket=socket))

    def confirm(self) -> None:
        """A sensor has answered through the device last found, so that is the right one."""
        self.known = self.known or self._found

    def release(self) -> None:
        self._in_use.discard(self)

    def _refuse_taken(self) -> None:
        for other in list(self._in_use):
            if self._found and other.known and other._port != self._port and other.known.is_same(self._found):
                raise DeviceError(Reason("adapter-of-another", port=str(self._port), other=str(other._port)))
