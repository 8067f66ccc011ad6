"""A microcontroller that prints a JSON object or a row of numbers on each line, at its own pace."""

import csv
import json
import math
import re
from collections import deque
from contextlib import suppress

from leafwatch.base.errors import DeviceError
from leafwatch.base.reason import Reason
from leafwatch.sources.serial.port import BUFFER_BYTES, NoAnswerError, Port
from leafwatch.sources.serial.profile import Profile
from leafwatch.sources.serial.settings import BOOT_S, SensorSettings

LONGEST_LINE = 1024
# A board that stays silent this long after the port opens is between two lines.
_BETWEEN_LINES_S = 0.1
# What boards print for a reading that failed.
_NO_NUMBER = r"-?nan|-?inf|ovf|none|null"


class LineSplitter:
    """A splitter gives whole lines only: the tail of one would hold believable, wrong numbers."""

    def __init__(self, is_mid_line: bool = False) -> None:
        self.rest = b""
        self.is_mid_line = is_mid_line

    def feed(self, chunk: bytes) -> list[str]:
        *lines, self.rest = re.split(rb"[\r\n]", self.rest + chunk)
        if lines and self.is_mid_line:
            lines, self.is_mid_line = lines[1:], False
        if len(self.rest) > LONGEST_LINE:
            self.rest, self.is_mid_line = b"", True
        text = (line for line in lines if 0 < len(line) <= LONGEST_LINE and b"\0" not in line)
        return [line.decode("utf-8-sig", "replace") for line in text]


def parse_line(line: str, device: Profile) -> dict[str, float]:
    """The raw numbers that a line holds of the profile's values, NaN for a failed one. Chatter holds none."""
    line = line.lower()
    if line.lstrip().startswith("{"):
        return _parse_object(line, device)
    cells = _cells(line, device)
    numbers = [_number(cell) for cell in cells]
    if len(numbers) != device.value_count or None in numbers or not any(cells):
        return {}
    return {
        name: number for name, value in device.values.items() if (number := numbers[value.at]) is not None
    }


def header_conflict(line: str, device: Profile) -> str | None:
    """A value that a header line puts in another column than the profile does."""
    cells = _cells(line.lower(), device)
    if any(_number(cell) is not None for cell in cells if cell):
        return None
    for name, value in device.values.items():
        key = (value.key or name).lower()
        if key in cells and cells.index(key) != value.at and len(cells) == device.value_count:
            return key
    return None


def _parse_object(line: str, device: Profile) -> dict[str, float]:
    try:
        fields = json.loads(re.sub(rf":\s*({_NO_NUMBER})\b", ":null", line))
    except (ValueError, RecursionError):
        return {}
    keys = {name: (value.key or name).lower() for name, value in device.values.items()}
    numbers = {name: _number(str(fields[key]).lower()) for name, key in keys.items() if key in fields}
    return {name: math.nan if number is None else number for name, number in numbers.items()}


def _cells(line: str, device: Profile) -> list[str]:
    separator = next((each for each in ";\t," if each in line), " ")
    cells = [
        cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    ]
    # Printing in a loop leaves a separator after the last cell.
    return cells[:-1] if len(cells) > device.value_count and not cells[-1] else cells


def _number(cell: str) -> float | None:
    if not cell or re.fullmatch(rf"{_NO_NUMBER}|na|n/a", cell):
        return math.nan
    with suppress(ValueError):
        return float({"true": "1", "false": "0"}.get(cell, cell.replace(",", ".")))
    return None


class Lines:
    def __init__(self, port: Port) -> None:
        self._port = port
        self._splitter = LineSplitter()
        # Several sensors may share a board, so each keeps its own place among the newest lines.
        self._lines: deque[tuple[int, str]] = deque(maxlen=64)
        self._line_count = 0
        self._read_up_to: dict[str, int] = {}
        self._conflicts: dict[str, str] = {}

    def start(self) -> None:
        """Joins the stream afresh. The first bytes may be old ones from the adapter, and are passed over."""
        self._lines.clear()
        self._port.discard_input()
        *_, last_piece = b"\n", *self._port.listen(_BETWEEN_LINES_S)
        self._splitter = LineSplitter(is_mid_line=not last_piece.endswith((b"\r", b"\n")))

    def read(self, sensor: SensorSettings) -> dict[str, float | None]:
        device, heard_before = sensor.device, self._line_count
        self._take_waiting()
        numbers = self._unread(sensor)
        booting_s = BOOT_S if self._port.has_wire and not self._lines else 0
        pieces = self._port.listen(sensor.answer_s + booting_s)
        while not numbers and (piece := next(pieces, b"")):
            self._take(piece)
            numbers = self._unread(sensor)
        if key := self._conflicts.get(sensor.name):
            raise DeviceError(Reason("board-header-differs", port=str(sensor.port), key=key))
        if not numbers:
            raise self._no_line(sensor, is_garbled=self._line_count > heard_before)
        return {name: value.measured(numbers.get(name, math.nan)) for name, value in device.values.items()}

    def _take_waiting(self) -> None:
        waiting = b""
        while piece := self._port.receive(0):
            waiting += piece
            # A buffer that has filled up keeps the oldest lines and loses the newest.
            if len(waiting) >= BUFFER_BYTES // 2:
                self.start()
                return
        self._take(waiting)

    def _take(self, piece: bytes) -> None:
        for line in self._splitter.feed(piece):
            self._line_count += 1
            self._lines.append((self._line_count, line))

    def _unread(self, sensor: SensorSettings) -> dict[str, float]:
        numbers: dict[str, float] = {}
        for place, line in self._lines:
            if place > self._read_up_to.get(sensor.name, 0):
                numbers |= parse_line(line, sensor.device)
                if conflict := header_conflict(line, sensor.device):
                    self._conflicts[sensor.name] = conflict
        self._read_up_to[sensor.name] = self._line_count
        return numbers

    def _no_line(self, sensor: SensorSettings, is_garbled: bool) -> NoAnswerError:
        port, device = str(sensor.port), sensor.device
        if not (is_garbled and self._lines):
            return NoAnswerError(Reason("board-silent", port=port, seconds=sensor.answer_s), is_garbled)
        keys = [value.key or name for name, value in device.values.items()]
        line = repr(self._lines[-1][1][:60])
        reason = Reason("board-garbled", port=port, line=line, count=device.value_count, keys=keys)
        return NoAnswerError(reason, is_garbled=True)
