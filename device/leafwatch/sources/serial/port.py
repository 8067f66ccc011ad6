"""A serial port that opens when needed, and turns every way of failing into a DeviceError."""

import errno
import logging
import select
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import serial

from leafwatch.base.errors import DeviceError
from leafwatch.base.reason import Reason
from leafwatch.sources.serial.adapters import AdapterFinder, explain_portless_adapter
from leafwatch.sources.serial.profile import Parity

# More than any frame, and as much as Linux holds for a port that nobody reads.
BUFFER_BYTES = 4096

# termios.error is no OSError, and pyserial refuses a baud rate with ValueError.
_PORT_ERRORS = (OSError, termios.error, ValueError)
_PARITIES = {"none": serial.PARITY_NONE, "even": serial.PARITY_EVEN, "odd": serial.PARITY_ODD}
_CAUSES = {errno.ENOENT: "port-absent", errno.EACCES: "port-denied", errno.EAGAIN: "port-busy"}
_BITS_PER_BYTE = 11

log = logging.getLogger(__name__)


class NoAnswerError(DeviceError):
    """Nothing came, or nothing that could be the answer."""

    def __init__(self, reason: Reason, is_garbled: bool = False) -> None:
        super().__init__(reason)
        self.is_garbled = is_garbled


def crc16(content: bytes, crc: int) -> int:
    """The CRC of both Modbus (which starts from 0xFFFF) and SDI-12 (from 0)."""
    for byte in content:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0xA001 if crc & 1 else crc >> 1
    return crc


class Port:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.finder = AdapterFinder(path)
        # A pseudo-terminal has no wire to wait for, and no adapter that boots.
        self.has_wire = True
        self._serial = serial.Serial(timeout=0, write_timeout=2, exclusive=True)
        self._heard_at = 0.0

    def open(self, baud: int, parity: Parity = "none", stop_bits: int = 1) -> bool:
        """False if the port was open already, and only its framing has changed."""
        framing = {"baudrate": baud, "parity": _PARITIES[parity], "stopbits": stop_bits}
        device = None if self._serial.is_open else self.finder.find()
        with self._guard():
            self._serial.apply_settings(framing)
            if device is not None:
                self._serial.port = device
                self._serial.open()
                self.has_wire = not device.startswith("/dev/pts/")
                if self.finder.find() != device:
                    raise OSError("the adapter changed while it was being opened")
        return device is not None

    def close(self) -> None:
        with suppress(*_PORT_ERRORS):
            self._serial.close()
        self._serial.is_open = False

    def wire_s(self, byte_count: float) -> float:
        return byte_count * _BITS_PER_BYTE / self._serial.baudrate if self.has_wire else 0

    def discard_input(self) -> None:
        with self._guard():
            self._serial.reset_input_buffer()

    def send(self, request: bytes, patience_s: float) -> None:
        """Waits for a quiet line and drops what was on it, since none of that answers this request."""
        give_up_at = time.monotonic() + patience_s
        quiet_s = self.wire_s(4)
        while self.receive(self._heard_at + quiet_s - time.monotonic()) and time.monotonic() < give_up_at:
            pass
        self.discard_input()
        with self._guard():
            self._serial.write(request)

    def receive(self, wait_s: float) -> bytes:
        """What has arrived, as soon as anything has; nothing after `wait_s`."""
        with self._guard():
            if not select.select([self._serial], [], [], max(wait_s, 0))[0]:
                return b""
            chunk = self._serial.read(BUFFER_BYTES)
        self._heard_at = time.monotonic()
        return chunk

    def listen(self, wait_s: float) -> Iterator[bytes]:
        """Each piece that arrives within `wait_s`."""
        deadline = time.monotonic() + wait_s
        while chunk := self.receive(deadline - time.monotonic()):
            yield chunk
            if time.monotonic() >= deadline:
                return

    def gather(self, wait_s: float) -> Iterator[bytes]:
        """All that has arrived so far (of a flood, the newest part), each time that there is more."""
        heard = b""
        for chunk in self.listen(wait_s):
            heard = heard[-BUFFER_BYTES:] + chunk
            yield heard

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except _PORT_ERRORS as error:
            # Closing lets Linux give the adapter its old name back.
            self.close()
            log.debug("%s failed: %r", self.path, error)
            code = _CAUSES.get(getattr(error, "errno", 0), "port-failed")
            portless = explain_portless_adapter() if code == "port-absent" else None
            raise DeviceError(portless or Reason(code, port=str(self.path))) from None
