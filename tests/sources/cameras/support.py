"""Cameras, pictures and servers for the camera tests."""

import io
import socket
import socketserver
import subprocess
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from PIL import Image
from pydantic import TypeAdapter

from leafwatch.isolation.process_group import process_group
from leafwatch.sim.leaves import DRAWN_MODEL, draw_leaf
from leafwatch.sources.cameras.settings import CameraSettings
from tests import needs

PASSWORD = "s3cr@t:/#% word"
LEAF = draw_leaf("scab", 1)

_settings = TypeAdapter(CameraSettings)


def camera(kind, **keys):
    return _settings.validate_python({"name": "row-3", "type": kind, "model": str(DRAWN_MODEL), **keys})


def capture(settings):
    return settings.capture()


def pixels(photo):
    return np.array(Image.open(io.BytesIO(photo)).convert("RGB"))


def encoded(rgb, kind="JPEG", **options):
    photo = io.BytesIO()
    Image.fromarray(rgb).save(photo, kind, **options)
    return photo.getvalue()


def look_alike(photo, other):
    return np.abs(pixels(photo).astype(int) - pixels(other)).mean() < 5


def smeared(rgb, start=0.5):
    row = int(len(rgb) * start)
    return np.concatenate([rgb[:row], np.repeat(rgb[row : row + 1], len(rgb) - row, axis=0)])


def greened(rgb, start=0.5):
    rgb = rgb.copy()
    rgb[int(len(rgb) * start) :] = (0, 135, 0)
    return rgb


@contextmanager
def tcp_server(talk):
    """Yields a loopback port, where `talk(socket)` serves each connection."""

    def handle(connection, *_):
        with suppress(OSError):
            talk(connection)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handle) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def stay_silent(connection):
    while connection.recv(1024):
        pass


@contextmanager
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@contextmanager
def rtsp_server(folder):
    """Yields the port. The user is admin."""
    for program in ("/usr/bin/python3", "gst-launch-1.0"):
        needs.program(program)
    script = Path(__file__).with_name("rtsp_server.py")
    with process_group(
        ["/usr/bin/python3", "-I", script, folder, PASSWORD], stdout=subprocess.PIPE
    ) as server:
        with server.stdout:
            port = server.stdout.readline()
        if not port:
            needs.missing(
                "needs python3-gi, gir1.2-gst-rtsp-server-1.0 and GStreamer's good, bad and ugly plugins"
            )
        yield int(port)
