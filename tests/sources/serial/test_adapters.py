"""USB adapters that Linux renumbers. Links stand in for device files, and a made-up listing for sysfs."""

import os
from types import SimpleNamespace

import pytest

from leafwatch.base.errors import DeviceError
from leafwatch.sim.modbus import ModbusBus
from leafwatch.sources.serial import adapters
from tests.sources.serial.rig import START, read_once, sensor

CH340, FTDI, CP2102 = (0x1A86, 0x7523), (0x0403, 0x6001), (0x10C4, 0xEA60)


class Usb:
    """Each adapter leads to an air sensor at address 1, which reads a temperature of its own."""

    def __init__(self, folder, keep):
        self.folder, self._keep, self._plugged = folder, keep, {}

    def plug(self, name, celsius, socket, product=CH340, serial_number=None, bus=1):
        device = self._keep(ModbusBus({1: "xy-md02"}, lambda: {"air_temp_c": celsius}))
        (self.folder / name).symlink_to(device.port)
        path = f"/sys/devices/platform/xhci/usb{bus}/{bus}-1/{bus}-1.{socket}/{bus}-1.{socket}:1.0"
        listing = {
            "vid": product[0],
            "pid": product[1],
            "serial_number": serial_number,
            "usb_interface_path": path,
        }
        self._plugged[name] = device, SimpleNamespace(device=os.path.realpath(device.port), **listing)

    def unplug(self, name):
        (self.folder / name).unlink()
        self._plugged.pop(name)[0].unplug()

    def listing(self):
        return [listed for _, listed in self._plugged.values()]


@pytest.fixture
def usb(tmp_path, keep, monkeypatch):
    usb = Usb(tmp_path, keep)
    monkeypatch.setattr(adapters.list_ports_linux, "comports", usb.listing)
    return usb


@pytest.fixture
def air(usb):
    return sensor("xy-md02", usb.folder / "ttyUSB0")


def celsius(bus, settings):
    """Of two polls, since the first after an unplugging finds the old port dead."""
    try:
        return bus.read(settings, START).values["air_temp_c"]
    except DeviceError:
        return bus.read(settings, START).values["air_temp_c"]


@pytest.mark.parametrize("usurper", [False, True])
def test_an_adapter_is_followed_to_its_new_number(usb, air, open_bus, usurper):
    usb.plug("ttyUSB0", 11, socket=1)
    bus = open_bus(air)
    assert celsius(bus, air) == 11
    usb.unplug("ttyUSB0")
    if usurper:
        usb.plug("ttyUSB0", 19, socket=2)
    with pytest.raises(DeviceError, match="is not read" if usurper else "is unplugged"):
        celsius(bus, air)
    usb.plug("ttyUSB1", 11, socket=1)
    assert celsius(bus, air) == 11


def test_an_adapter_with_a_serial_number_is_followed_to_another_socket(usb, air, open_bus):
    usb.plug("ttyUSB0", 11, 1, FTDI, "AB0KX3QF")
    bus = open_bus(air)
    celsius(bus, air)
    usb.unplug("ttyUSB0")
    usb.plug("ttyUSB0", 19, 1, FTDI, "AB0KX3QG")
    usb.plug("ttyUSB1", 11, 4, FTDI, "AB0KX3QF")
    assert celsius(bus, air) == 11


@pytest.mark.parametrize(
    ("product", "number", "twin_comes"),
    [
        (CH340, None, "later"),
        (CP2102, "0001", "later"),
        (FTDI, "A50285BI", "later"),
        (FTDI, "AB0KX3QF", "first"),
    ],
)
def test_a_twin_is_never_read(usb, air, open_bus, product, number, twin_comes):
    usb.plug("ttyUSB0", 11, 1, product, number)
    if twin_comes == "first":
        usb.plug("ttyUSB1", 19, 2, product, number)
    bus = open_bus(air)
    celsius(bus, air)
    usb.unplug("ttyUSB0")
    if twin_comes == "later":
        usb.plug("ttyUSB1", 19, 2, product, number)
    with pytest.raises(DeviceError, match="unplugged"):
        celsius(bus, air)


def test_numbers_swapped_by_a_reboot(usb, air, open_bus):
    usb.plug("ttyUSB0", 11, socket=1)
    before = open_bus(air)
    celsius(before, air)
    before.close()
    usb.unplug("ttyUSB0")
    usb.plug("ttyUSB0", 19, socket=2, bus=3)
    usb.plug("ttyUSB1", 11, socket=1, bus=3)
    assert celsius(open_bus(air, memory={air.name: before.memory(air)}), air) == 11


def test_a_moved_adapter_is_taken_on_once_the_configuration_names_it(usb, air, open_bus, monkeypatch):
    monkeypatch.setattr(adapters, "BY_PATH", usb.folder / "by-path")
    usb.plug("ttyUSB0", 11, socket=1)
    bus = open_bus(air)
    celsius(bus, air)
    usb.unplug("ttyUSB0")
    usb.plug("ttyUSB0", 12, socket=2)
    adapters.BY_PATH.mkdir()
    (adapters.BY_PATH / "socket-2").symlink_to(usb.folder / "ttyUSB0")
    with pytest.raises(DeviceError, match=r'set port = ".*by-path/socket-2"'):
        celsius(bus, air)
    renamed = sensor("xy-md02", adapters.BY_PATH / "socket-2")
    assert celsius(open_bus(renamed, memory={air.name: bus.memory(air)}), renamed) == 12


def test_a_sensor_that_never_answered_does_not_take_anothers_adapter(usb, air, open_bus):
    usb.plug("ttyUSB0", 11, socket=1)
    bus = open_bus(air)
    celsius(bus, air)
    usb.unplug("ttyUSB0")
    usb.plug("ttyUSB1", 11, socket=1)
    absent = sensor("xy-md02", usb.folder / "ttyUSB1", name="absent")
    with pytest.raises(DeviceError, match=r"is now the adapter of .*ttyUSB0"):
        celsius(open_bus(absent), absent)
    assert celsius(bus, air) == 11


def test_a_device_that_leaves_while_the_adapters_are_listed(air, open_bus, monkeypatch):
    monkeypatch.setattr(adapters.list_ports_linux, "comports", lambda: int(None, 16))
    with pytest.raises(DeviceError, match="try again"):
        celsius(open_bus(air), air)


def test_the_ports_command(usb, leafwatch):
    assert "No USB serial adapter" in leafwatch("sensors", "ports").stderr
    usb.plug("ttyUSB0", 11, 1, FTDI, "AB0KX3QF")
    assert "0403:6001  AB0KX3QF" in leafwatch("sensors", "ports").stdout
    assert '"is_unique": true' in leafwatch("sensors", "ports", "--json").stdout


@pytest.fixture
def portless_ch340(tmp_path, monkeypatch):
    """The folder of a CH340 in a made-up sysfs, as JetPack 6 has it: no driver has taken it."""
    device = tmp_path / "usb" / "devices" / "1-2"
    (device / "1-2:1.0").mkdir(parents=True)
    for name, text in {"idVendor": "1a86", "idProduct": "7523", "bDeviceClass": "ff"}.items():
        (device / name).write_text(f"{text}\n")
    monkeypatch.setattr(adapters, "USB_DEVICES", device.parent)
    monkeypatch.setattr(adapters, "UDEV_RULES", [tmp_path])
    return device


def test_an_adapter_without_a_port_is_not_called_unplugged(portless_ch340, tmp_path):
    def error():
        with pytest.raises(DeviceError) as failure:
            read_once("xy-md02", tmp_path / "ttyUSB0")
        return str(failure.value)

    assert "lacks its driver, ch341" in error() and "brltty" not in error()
    (tmp_path / "85-brltty.rules").write_text('ENV{PRODUCT}=="1a86/7523/*", GOTO="brltty_usb_run"\n')
    assert "ch341" in error() and "apt remove brltty" in error() and "plug in the adapter" not in error()
    (tmp_path / "usb" / "drivers" / "ch341").mkdir(parents=True)
    assert "ch341" not in error() and "brltty" in error()
    (portless_ch340 / "1-2:1.0" / "ttyUSB1").mkdir()
    assert "plug in the adapter" in error()
