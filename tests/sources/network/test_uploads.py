"""An Ecowitt gateway's uploads to a running node."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from leafwatch.config.root import load_config
from leafwatch.sources.network import uploads
from tests.broker import free_port
from tests.sources.network.devices import PASSKEY, ecowitt_form
from tests.sources.network.rig import reading_after, sensor_table
from tests.waiting import wait_until


class Gateway:
    def __init__(self):
        self.port = free_port()
        self.listen = f"127.0.0.1:{self.port}"
        self.client = httpx.Client(base_url=f"http://{self.listen}", trust_env=False, timeout=30)

    def post(self, form):
        return self.client.post("/data/report/", content=form).status_code

    def is_heard(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture
def gateway():
    gateway = Gateway()
    with gateway.client:
        yield gateway


@pytest.fixture
def node(site, gateway):
    keys = {"listen": gateway.listen, "passkey": PASSKEY.lower()}
    site.configure(
        sensor_table("station", profile="ecowitt", **keys),
        sensor_table("house", profile="ecowitt-air", channel=2, **keys),
    )
    with site.running() as node:
        yield node
    assert not gateway.is_heard()


def test_one_upload_feeds_each_sensor_of_the_gateway(node, gateway):
    form = ecowitt_form(0, 14.3, 93, temp2f=68, humidity2=55, leafwetness_ch1=41)
    assert reading_after(node, "station", lambda: gateway.post(form)) == pytest.approx(
        {"air_temp_c": 14.3, "rh_pct": 93, "leaf_wetness_pct": 41, "leaf_wet_fraction": 1}
    )
    assert wait_until(lambda: node.status.current.readings.get("house")).values == {
        "air_temp_c": 20,
        "rh_pct": 55,
    }


@pytest.mark.parametrize("path", ["/updateweatherstation.php?", "/weather"])
def test_weather_undergrounds_format_is_read_too(node, gateway, path):
    query = f"{path}ID=plot&PASSWORD={PASSKEY}&dateutc=now&tempf=50&humidity=93&solarradiation=-9999"
    assert reading_after(node, "station", lambda: gateway.client.get(query)) == {
        "air_temp_c": 10,
        "rh_pct": 93,
    }


@pytest.mark.parametrize("path", ["data/report", "", "http://node/data"])
def test_a_path_without_its_slash_will_do(node, gateway, path):
    form = ecowitt_form(0, 14, 90)
    for request in [
        f"POST {path} HTTP/1.1\r\nContent-Length:{len(form)}\r\n\r\n{form}",
        f"GET {path}?{form} HTTP/1.0\r\n\r\n",
    ]:
        with socket.create_connection(("127.0.0.1", gateway.port)) as link:
            link.sendall(request.encode())
            assert b" 200 " in link.recv(100)
    assert wait_until(lambda: node.status.current.readings.get("station")).values["rh_pct"] == 90


@pytest.mark.parametrize("count", [4, uploads.MOST_CLIENTS + 10])
def test_slow_clients_do_not_keep_the_gateway_out(node, gateway, monkeypatch, count):
    monkeypatch.setattr(uploads, "DEADLINE_S", 600)
    with ExitStack() as stack:
        for _ in range(count):
            stack.enter_context(socket.create_connection(("127.0.0.1", gateway.port))).sendall(b"POST / HT")
        assert gateway.post(ecowitt_form(0, 14, 90)) == 200


def test_a_client_that_never_finishes_is_hung_up_on(node, gateway, monkeypatch):
    monkeypatch.setattr(uploads, "DEADLINE_S", 0.05)
    with socket.create_connection(("127.0.0.1", gateway.port), timeout=30) as link:
        assert link.recv(100) == b""


def test_what_is_not_the_gateways_whole_upload_is_not_read(node, gateway):
    form = ecowitt_form(0, 30, 55)
    assert gateway.post(form.replace(PASSKEY, "F" * 32)) == gateway.post("tempf=50&humidity=50") == 403
    assert gateway.post("PASSKEY=%ff%00&tempf=50") == 403
    assert gateway.post(form + "&x=" + "y" * 9000) == 413
    with socket.create_connection(("127.0.0.1", gateway.port)) as link:
        link.sendall(f"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: {len(form)}\r\n\r\n{form[:-1]}".encode())
        link.shutdown(socket.SHUT_WR)
        assert b" 400 " in link.recv(100)
    assert not node.status.current.readings


def test_too_many_uploads_are_refused_and_a_stranger_does_not_use_up_the_gateways(node, gateway):
    wait_until(lambda: gateway.post("PASSKEY=other") == 429)
    assert gateway.post(ecowitt_form(0, 14, 90)) == 200
    wait_until(lambda: gateway.post(ecowitt_form(0, 14, 90)) == 429)


def test_a_wrong_passkey_is_named_as_the_cause_and_never_shown(site, node, gateway):
    gateway.post(ecowitt_form(0, 14, 90, PASSKEY="F" * 32))
    site.wait(hours=1)
    message = str(node.status.current.faults["sensor/station"].reason)
    assert "another passkey" in message and PASSKEY not in message.upper() + repr(node.config)


def test_a_scan_learns_the_passkey(site, leafwatch, gateway):
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: wait_until(gateway.is_heard) and gateway.post(ecowitt_form(0, 14, 90)))
        printed = leafwatch("sensors", "scan", "--listen", gateway.listen).stdout
    (sensor,) = load_config(site.configure(printed)).sensors
    assert (sensor.listen, sensor.passkey.get_secret_value()) == (gateway.listen, PASSKEY)
