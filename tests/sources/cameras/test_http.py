import logging
import socket
import ssl
import subprocess
import threading
import time
from collections import deque
from itertools import cycle
from urllib.parse import quote

import pytest

from leafwatch.base.errors import DeviceError
from leafwatch.isolation.process_group import process_group
from leafwatch.sources.cameras.capture import take_photo
from tests import needs
from tests.sources.cameras.support import (
    LEAF,
    PASSWORD,
    camera,
    capture,
    closed_port,
    stay_silent,
    tcp_server,
)
from tests.waiting import wait_until

LOGINS = {
    "basic": '"method" => "basic"',
    "digest": '"method" => "digest"',
    "sha256": '"method" => "digest", "algorithm" => "SHA-256"',
    "both": '"method" => "digest", "algorithm" => "SHA-512-256|MD5"',
}


@pytest.fixture(scope="module")
def lighttpd(tmp_path_factory):
    """The address of a real web server, with the leaf at /LOGIN/leaf.jpg for each of LOGINS."""
    folder = tmp_path_factory.mktemp("www")
    (folder / "users").write_text(f"admin:{PASSWORD}\n")
    for login in [*LOGINS, "open"]:
        (folder / login).mkdir()
        (folder / login / "leaf.jpg").write_bytes(LEAF)
    with closed_port() as port:
        pass
    rules = ", ".join(
        f'"/{name}/" => ({how}, "realm" => "a, b", "require" => "valid-user")' for name, how in LOGINS.items()
    )
    (folder / "conf").write_text(f"""
        server.modules = ("mod_redirect", "mod_auth", "mod_authn_file")
        server.document-root = "{folder}"
        server.bind = "127.0.0.1"
        server.port = {port}
        auth.backend = "plain"
        auth.backend.plain.userfile = "{folder}/users"
        auth.require = ({rules})
        url.redirect = ("^/moved" => "/digest/leaf.jpg", "^/loop" => "/loop", "^/away" => "http://localhost:{port}/")
    """)

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with process_group([needs.program("lighttpd"), "-D", "-f", folder / "conf"]):
        wait_until(is_listening)
        yield f"127.0.0.1:{port}"


def answering(*replies, requests=None):
    replies, requests = cycle(replies), [] if requests is None else requests

    def talk(client):
        requests.append(client.recv(4096))
        client.sendall(next(replies))

    return tcp_server(talk)


def snapshot(port, **keys):
    return camera("http", url=f"http://admin:hunter2@127.0.0.1:{port}/shot?pwd=hunter2", **keys)


@pytest.mark.parametrize(
    "path", [*(f"{login}/leaf.jpg?channel=1" for login in LOGINS), "open/leaf.jpg", "moved"]
)
def test_the_photo_is_fetched_with_the_login_that_the_camera_wants(lighttpd, isolated, path):
    in_keys = camera("http", url=f"http://{lighttpd}/{path}", username="admin", password=PASSWORD)
    in_url = camera("http", url=f"http://admin:{quote(PASSWORD, safe='')}@{lighttpd}/{path}")
    assert take_photo(in_keys, isolated) == take_photo(in_url, isolated) == LEAF


@pytest.mark.parametrize(
    ("path", "cure"),
    [
        ("basic/leaf.jpg", "401. The login was refused"),
        ("digest/leaf.jpg", "401. The login was refused"),
        ("hunter2", "404.*check the path"),
        ("loop", "keeps redirecting"),
        ("away", "another host"),
    ],
)
def test_a_refusal_names_the_cure_and_no_password(lighttpd, path, cure):
    with pytest.raises(DeviceError, match=cure) as refusal:
        capture(camera("http", url=f"http://admin:hunter2@{lighttpd}/{path}?token=hunter2"))
    assert lighttpd in str(refusal.value) and "hunter2" not in str(refusal.value)


def test_digest_is_preferred_and_a_wrong_password_is_tried_only_once():
    offer = b'HTTP/1.1 401 x\r\nWWW-Authenticate: Basic realm="r", Digest realm="r", nonce="n"\r\n\r\n'
    requests = []
    with answering(offer, offer, requests=requests) as port, pytest.raises(DeviceError, match="401"):
        capture(snapshot(port))
    assert [b"Authorization: Digest" in request for request in requests] == [False, True]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (b"HTTP/1.1 200 OK\r\n\r\n<html>log in, hunter2</html>", "not a JPEG"),
        (b"HTTP/1.1 200 OK\r\n\r\n" + LEAF[:9000], "cut off"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n" + LEAF, "broke off"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 9999999999\r\n\r\n", "larger than 64 MB"),
        (b"HTTP/1.1 200 OK\r\nContent-Type: multipart/x-mixed-replace\r\n\r\n", "snapshot address"),
        (b"HTTP/1.1 500 hunter2\r\n\r\n", "answered 500"),
        (b"HTTP/1.1 401 x\r\nWWW-Authenticate: Negotiate\r\n\r\n", "neither Basic nor Digest"),
        (b"RTSP/1.0 400 hunter2\r\n\r\n", "does not speak HTTP"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_photo_is_refused(isolated, reply, cause):
    with answering(reply) as port, pytest.raises(DeviceError, match=cause) as refusal:
        take_photo(snapshot(port), isolated)
    assert "hunter2" not in str(refusal.value)


def endless(start, piece, pause_s):
    def talk(client):
        client.sendall(start)
        while True:
            client.sendall(piece)
            time.sleep(pause_s)

    return talk


def test_an_endless_answer_stops_at_the_size_limit():
    flood = endless(b"HTTP/1.1 200 OK\r\n\r\n", bytes(2**20), 0)
    with tcp_server(flood) as port, pytest.raises(DeviceError, match="larger than"):
        capture(snapshot(port))


@pytest.mark.parametrize(
    "talk",
    [stay_silent, endless(b"HTTP/1.1 200 ", b"x", 0.05), endless(b"HTTP/1.1 200 OK\r\n\r\n", b"x", 0.05)],
)
def test_a_camera_that_hangs_or_trickles_meets_the_deadline_outside_the_shared_process(talk):
    with tcp_server(talk) as port, pytest.raises(DeviceError, match="did not answer in time"):
        take_photo(snapshot(port, deadline_s=0.3), isolated=None)


def test_a_name_lookup_that_hangs_meets_the_deadline(monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: released.wait() and [])
    with closed_port() as port, pytest.raises(DeviceError, match="did not answer in time"):
        capture(camera("http", url=f"http://localhost:{port}/", deadline_s=0.1))
    released.set()


def test_a_closed_port_is_named():
    with closed_port() as port, pytest.raises(DeviceError, match="refused or broke"):
        capture(snapshot(port))


@pytest.mark.parametrize("queued", [0, 1, 4])
def test_a_camera_that_answers_from_a_queue_gives_the_present_scene(queued):
    frames = deque([b"an old scene"] * queued)

    def talk(client):
        client.recv(4096)
        frames.append(b"the present scene")
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n" + frames.popleft())

    with tcp_server(talk) as port:
        assert capture(snapshot(port)) == b"the present scene"


def test_a_camera_that_is_busy_after_one_photo_has_given_that_one(caplog):
    caplog.set_level(logging.DEBUG)
    with answering(b"HTTP/1.1 200 OK\r\n\r\n" + LEAF, b"HTTP/1.1 503 x\r\n\r\n") as port:
        assert capture(snapshot(port)) == LEAF
    assert "hunter2" not in caplog.text


def test_a_slow_camera_is_asked_no_more_often_than_the_deadline_allows():
    requests = []

    def talk(client):
        requests.append(client.recv(4096))
        time.sleep(2.1)
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n" + LEAF)

    with tcp_server(talk) as port:
        assert capture(snapshot(port, deadline_s=6.2)) == LEAF
    assert len(requests) == 1


def test_a_certificate_from_a_home_made_authority_is_checked_and_accepted(tmp_path):
    """By the recipe of mosquitto-tls(7), whose certificates lack extensions that Python 3.13 asks for."""
    new_key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for command in [
        f"req -new -x509 {new_key} -extensions v3_ca -subj /CN=farm -keyout ca.key -out ca.crt",
        f"req -new {new_key} -subj /CN=localhost -keyout key.pem -out camera.csr",
        "x509 -req -in camera.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out camera.pem",
    ]:
        subprocess.run(
            [needs.program("openssl"), *command.split()], cwd=tmp_path, check=True, capture_output=True
        )
    key, certificate, authority = (tmp_path / name for name in ("key.pem", "camera.pem", "ca.crt"))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    def talk(client):
        with context.wrap_socket(client, server_side=True) as secure:
            secure.recv(4096)
            secure.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(LEAF), LEAF))

    with tcp_server(talk) as port:
        url = f"https://localhost:{port}/"
        with pytest.raises(DeviceError, match=r"not trusted.*ca_file"):
            capture(camera("http", url=url))
        with pytest.raises(DeviceError, match="another name"):
            capture(camera("http", url=f"https://127.0.0.1:{port}/", ca_file=authority))
        with pytest.raises(DeviceError, match=r"key.pem: no PEM certificate"):
            capture(camera("http", url=url, ca_file=key))
        assert capture(camera("http", url=url, ca_file=authority)) == LEAF
        assert capture(camera("http", url=url, verify_tls=False)) == LEAF
