import logging
import socket
import threading
from contextlib import suppress
from urllib.parse import quote

import pytest

from leafwatch.base.errors import DeviceError
from leafwatch.isolation.process import IsolatedProcess
from leafwatch.sim.leaves import draw_leaf
from leafwatch.sources.cameras.capture import take_photo
from tests.sources.cameras.support import (
    LEAF,
    PASSWORD,
    camera,
    closed_port,
    encoded,
    greened,
    look_alike,
    pixels,
    rtsp_server,
    smeared,
    stay_silent,
    tcp_server,
)

# On a loaded machine the deadline may come first, which gives no photo either.
SLOW = "in time|did not finish|does not open"


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    (folder / "leaf.jpg").write_bytes(LEAF)
    (folder / "changing.jpg").write_bytes(LEAF)
    (folder / "smeared.jpg").write_bytes(encoded(smeared(pixels(LEAF))))
    (folder / "green.jpg").write_bytes(encoded(greened(pixels(LEAF))))
    return folder


@pytest.fixture(scope="module")
def port(scenes):
    with rtsp_server(scenes) as port:
        yield port


def stream(port, path, **keys):
    keys = {"username": "admin", "password": PASSWORD, "deadline_s": 120, **keys}
    return camera("rtsp", url=f"rtsp://127.0.0.1:{port}/{path}", **keys)


def lossy_link(port, is_lost):
    """Passes RTSP on, but for the video packets for whose (frame, place in the frame) `is_lost` holds."""

    def talk(client):
        with socket.create_connection(("127.0.0.1", port)) as server, server.makefile("rb") as replies:

            def pass_requests():
                with suppress(OSError):
                    while request := client.recv(4096):
                        server.sendall(request)
                    server.shutdown(socket.SHUT_RDWR)

            threading.Thread(target=pass_requests, daemon=True).start()
            frame = place = 0
            while data := replies.read(1):
                if data == b"$":
                    data += replies.read(3)
                    data += replies.read(int.from_bytes(data[2:], "big"))
                if data.startswith(b"$\0"):
                    lost, ends_frame = is_lost(frame, place), data[5] & 0x80
                    frame, place = (frame + 1, 0) if ends_frame else (frame, place + 1)
                    if lost:
                        continue
                client.sendall(data)

    return tcp_server(talk)


@pytest.mark.parametrize("path", ["leaf", "leaf.h265", "leaf.mjpeg"])
def test_a_frame_of_the_stream_is_the_photo(port, isolated, path):
    assert look_alike(take_photo(stream(port, path), isolated), LEAF)


def test_each_photo_shows_the_scene_as_it_is_now(port, scenes, isolated):
    settings = camera("rtsp", url=f"rtsp://admin:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/changing")
    assert look_alike(take_photo(settings, isolated), LEAF)
    later = draw_leaf("healthy", 2)
    (scenes / "changing.jpg").write_bytes(later)
    assert look_alike(take_photo(settings, isolated), later) and not look_alike(later, LEAF)


@pytest.mark.parametrize("path", ["leaf", "leaf.h265"])
def test_frames_that_lost_a_packet_are_never_the_photo(port, isolated, path):
    with (
        lossy_link(port, lambda _, place: place == 9) as link,
        pytest.raises(DeviceError, match=f"parts missing|{SLOW}"),
    ):
        take_photo(stream(link, path, deadline_s=4), isolated)


def test_a_passing_loss_costs_no_photo(port, isolated):
    losses = [True]
    with lossy_link(port, lambda _, place: place == 9 and losses and losses.pop()) as link:
        assert look_alike(take_photo(stream(link, "leaf"), isolated), LEAF)
    assert not losses


@pytest.mark.parametrize("path", ["smeared", "green"])
def test_a_camera_that_sends_only_damage_gives_no_photo(port, isolated, path):
    with pytest.raises(DeviceError, match=f"{path}|{SLOW}"):
        take_photo(stream(port, path, deadline_s=3), isolated)


@pytest.mark.parametrize(
    ("path", "password", "cause"),
    [("leaf?pwd=hunter2", "hunter2", "login was refused"), ("password=hunter2", PASSWORD, "no such address")],
)
def test_a_refusal_is_explained_and_ffmpeg_leaks_no_password(
    port, capfd, caplog, monkeypatch, path, password, cause
):
    monkeypatch.setenv("OPENCV_LOG_LEVEL", "DEBUG")  # which prints the whole URL
    caplog.set_level(logging.DEBUG)
    with IsolatedProcess() as isolated, pytest.raises(DeviceError, match=cause) as refusal:
        take_photo(stream(port, path, password=password), isolated)
    everything = "".join([str(refusal.value), caplog.text, *capfd.readouterr()])
    assert "hunter2" not in everything and "s3cr" not in everything


@pytest.mark.parametrize(
    ("server", "cause"),
    [
        (closed_port, "refused"),
        (lambda: tcp_server(stay_silent), "did not answer in time"),
        (
            lambda: tcp_server(lambda client: (client.sendall(b"HTTP/1.1 400"), stay_silent(client))),
            "not speak RTSP",
        ),
    ],
)
def test_a_dead_camera_never_occupies_the_shared_process(server, cause):
    deadline_s = 0.6 if "in time" in cause else 120
    with server() as port, pytest.raises(DeviceError, match=cause):
        take_photo(stream(port, "leaf", deadline_s=deadline_s), isolated=None)
