"""What the sensor tests share."""

from contextlib import closing
from datetime import datetime, timedelta, timezone
from pathlib import Path

from leafwatch.sim.terminal import Simulator
from leafwatch.sources.serial.bus import Bus
from leafwatch.sources.serial.port import Port
from leafwatch.sources.serial.settings import SensorSettings

START = datetime(2024, 5, 1, tzinfo=timezone.utc)
# For an answer that will come, however busy the machine; and for one that will not.
PATIENT_S, HASTY_S = 20, 0.02
# For a test in which some answers come and others do not.
FAIR_S = 0.5


def minute(number):
    return START + timedelta(minutes=number)


def sensor(profile, port="/nowhere", **keys):
    return SensorSettings(profile=profile, port=port, **{"name": "probe", "timeout_s": PATIENT_S, **keys})


def waiting(settings, timeout_s):
    return settings.model_copy(update={"timeout_s": timeout_s})


def read_once(profile, port, **keys):
    settings = sensor(profile, port, **keys)
    with closing(Bus([settings])) as bus:
        return bus.read(settings, START)


def profile_file(folder, text, name="own"):
    path = folder / f"{name}.toml"
    path.write_text(f'title = "A test device"\n{text}')
    return str(path)


class Script(Simulator):
    """Answers exactly these requests with exactly these bytes, knowing nothing of any protocol."""

    def __init__(self, replies):
        super().__init__()
        self.replies = replies
        self.requests = []

    def hear(self, heard):
        if heard not in self.replies:
            return heard
        self.requests.append(heard)
        self.reply(self.replies[heard])
        return b""


class Wire(Port):
    """A port without a clock. `answer` gives the bytes that come back, in pieces of the given sizes."""

    def __init__(self, answer, sizes):
        super().__init__(Path("/nowhere"))
        self.has_wire, self._answer, self._sizes, self.coming = False, answer, sizes, b""

    def discard_input(self):
        pass

    def send(self, request, patience_s):
        self.coming = self._answer(request)

    def receive(self, wait_s):
        self._sizes = self._sizes[1:] + self._sizes[:1]
        piece, self.coming = self.coming[: self._sizes[0]], self.coming[self._sizes[0] :]
        return piece

    def listen(self, wait_s):
        return iter(lambda: self.receive(wait_s), b"")


class Laggard:
    """A `tamper` that holds replies back while `is_holding`, and lets them out ahead of the next one."""

    def __init__(self, is_holding=True):
        self.is_holding = is_holding
        self.held = []

    def __call__(self, reply):
        self.held.append(reply)
        if self.is_holding:
            return b""
        released, self.held = b"".join(self.held), []
        return released
