"""The pseudo-terminal behind every simulated instrument, and the faults that any of them can show."""

import os
import select
import shutil
import tempfile
import termios
import threading
import tty
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from leafwatch.sources.sensor import RAIN_TOTAL
from leafwatch.sources.serial.profile import Profile

# Gives the weather now, by the names in QUANTITIES. Rain is a running total, `rain_total_mm`.
Conditions = Callable[[], Mapping[str, float]]

MILD_DAY = {
    "air_temp_c": 18.0,
    "rh_pct": 60.0,
    "leaf_temp_c": 18.0,
    "leaf_wetness_pct": 0.0,
    "leaf_wet_fraction": 0.0,
    RAIN_TOTAL: 0.0,
    "rain_mm": 0.0,
    "wind_ms": 1.0,
    "wind_direction_deg": 180.0,
    "solar_wm2": 0.0,
    "pressure_hpa": 1013.0,
}

SimulatorT = TypeVar("SimulatorT", bound="Simulator")


class Instrument:
    """Turns the weather into the raw numbers that a profile's device sends."""

    def __init__(self, device: Profile, conditions: Conditions) -> None:
        self.device = device
        self._conditions = conditions
        self._rain_total_mm: float | None = None

    def measure(self) -> dict[str, float]:
        given = self._conditions()
        now = {**MILD_DAY, **given}
        now["leaf_temp_c"] = given.get("leaf_temp_c", now["air_temp_c"])
        now["leaf_wetness_pct"] = given.get("leaf_wetness_pct", 100 * now["leaf_wet_fraction"])
        if RAIN_TOTAL in given:
            now["rain_mm"] = 0 if self._rain_total_mm is None else now[RAIN_TOTAL] - self._rain_total_mm
            self._rain_total_mm = now[RAIN_TOTAL]
        return {name: (now[name] - value.offset) / value.scale for name, value in self.device.values.items()}


class Simulator:
    """A context manager. `port` is a link, which keeps its name when the instrument is plugged in again.

    Set `echo` for an adapter that hands back each request. Replace `tamper` to change, withhold or
    hold back replies: it gets each one, and returns the bytes to send in its place.
    """

    port: str

    def __init__(self) -> None:
        self.echo = False
        self.tamper: Callable[[bytes], bytes] = lambda reply: reply
        self._thread: threading.Thread | None = None

    def __enter__(self: SimulatorT) -> SimulatorT:
        self.port = str(Path(tempfile.mkdtemp(prefix="leafwatch-")) / "port")
        self.plug_in()
        return self

    def __exit__(self, *_: object) -> None:
        self.unplug()
        shutil.rmtree(Path(self.port).parent)

    def plug_in(self) -> None:
        # Holding the host's end open too keeps ours readable while no program has the port.
        self._our_end, self._host_end = os.openpty()
        self._stop_signal, self._stop_switch = os.pipe()
        tty.setraw(self._host_end)
        os.set_blocking(self._our_end, False)
        Path(self.port).symlink_to(os.ttyname(self._host_end))
        self._thread = threading.Thread(target=self._serve, name="simulator", daemon=True)
        self._thread.start()

    def unplug(self) -> None:
        if self._thread is None:
            return
        Path(self.port).unlink()
        os.close(self._stop_switch)
        self._thread.join()
        self._thread = None
        for descriptor in (self._our_end, self._host_end, self._stop_signal):
            os.close(descriptor)

    def send(self, content: bytes) -> None:
        # As on a wire, what nobody reads is lost.
        with suppress(BlockingIOError):
            os.write(self._our_end, content)

    def reply(self, content: bytes) -> None:
        self.send(self.tamper(content))

    def is_at_baud(self, baud: int) -> bool:
        return bool(termios.tcgetattr(self._host_end)[5] == getattr(termios, f"B{baud}", None))

    def hear(self, heard: bytes) -> bytes:
        """Acts on the whole requests in `heard`, and returns the rest."""
        return b""

    def idle_s(self) -> float | None:
        """After this long without a request, `act_unasked` is called."""
        return None

    def act_unasked(self) -> None:
        """For instruments that speak first."""

    def _serve(self) -> None:
        heard = b""
        while True:
            ready = select.select([self._our_end, self._stop_signal], [], [], self.idle_s())[0]
            if self._stop_signal in ready:
                return
            if not ready:
                self.act_unasked()
                continue
            with suppress(BlockingIOError):
                chunk = os.read(self._our_end, 4096)
                if self.echo:
                    self.send(chunk)
                heard = self.hear(heard[-256:] + chunk)
