"""A node's surroundings for a test: its folder and configuration, simulated sensors, and a fast clock."""

import os
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone

from leafwatch.config.root import load_config
from leafwatch.node.node import Node
from leafwatch.sim.clock import FastClock
from leafwatch.sim.leaves import DRAWN_MODEL, draw_leaf
from leafwatch.sim.modbus import ModbusBus
from leafwatch.sim.weather import synthetic_weather

NOON = datetime(2026, 5, 4, 12, tzinfo=timezone.utc)
SCAB = '[[diseases]]\nmodel = "apple-scab"\n'
# Its sprays follow the weather alone, where apple scab's also keep cover through the spring.
PEAR_SCAB = '[[diseases]]\nmodel = "pear-scab"\nparameters = {wet_min_h = 4, wet_max_h = 5}\n'


def sensors(port, every_s=600, timeout_s=2):
    return "".join(
        f'[[sensors]]\nname = "{name}"\nprofile = "{profile}"\nport = "{port}"\n'
        f"address = {address}\nevery_s = {every_s}\ntimeout_s = {timeout_s}\n"
        for name, profile, address in [("leaf", "renke-rs-ym", 1), ("air", "xy-md02", 2)]
    )


def folder_camera(model=DRAWN_MODEL, every_s=900):
    return (
        '[[cameras]]\nname = "row-3"\ntype = "folder"\npath = "inbox"\n'
        f'model = "{model}"\nevery_s = {every_s}\n'
    )


def blocks(*names):
    return "".join(f'[[blocks]]\nname = "{name}"\n' for name in names)


def three_blocks(sensors, camera):
    """The wetness sensor serves two of them, and the third estimates its wetness."""
    leaf, air = sensors.split("[[sensors]]")[1:]
    return (
        f'{blocks("a", "b", "c")}[[sensors]]{leaf}block = ["a", "b"]\n'
        f'[[sensors]]{air}block = ["a", "b", "c"]\n{camera}block = "a"\n'
    )


def mqtt(port, more=""):
    return f'[mqtt]\nhost = "127.0.0.1"\nport = {port}\n{more}\n'


class Site:
    """The leaves are wet every night from 19:00 to 07:00, unless a test replaces `weather`."""

    def __init__(self, folder, start=NOON):
        self.folder = folder
        self.inbox = folder / "inbox"
        self.inbox.mkdir(exist_ok=True)
        self.config_path = folder / "node.toml"
        self.clock = FastClock(start)
        self.weather = synthetic_weather
        self.bus = ModbusBus({1: "renke-rs-ym", 2: "xy-md02"}, lambda: self.weather(self.clock.now()))

    def configure(self, *sections, node='timezone = "UTC"\nsetting = "field"'):
        self.config_path.write_text("\n".join([f'[node]\nid = "house-1"\n{node}\n', *sections]), "utf-8")
        return self.config_path

    @contextmanager
    def running(self, start=None, is_set=True):
        """A node that has done its first round. Each has a clock of its own, which goes on from the last."""
        self.clock = FastClock(start or self.clock.now(), is_set=is_set)
        with Node(load_config(self.config_path), self.clock) as node:
            node.start()
            self.wait()
            yield node

    def wait(self, **duration):
        self.clock.run_until(self.clock.now() + timedelta(**duration))

    def drop_photo(self, name, label="scab", seed=1, photo=None):
        (self.inbox / name).write_bytes(draw_leaf(label, seed) if photo is None else photo)
        os.utime(self.inbox / name, (1e9 + seed, 1e9 + seed))


def records(node, kind, /, **wanted):
    found = [record.fields for record in node.store.records(kind)]
    return [fields for fields in found if all(fields[name] == value for name, value in wanted.items())]
