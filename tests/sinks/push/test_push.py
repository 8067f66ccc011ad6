"""A real node, the real Apprise, and the real ntfy server."""

import json
import socket
import socketserver
import subprocess
import sys
import threading
import time
from base64 import b64encode
from contextlib import contextmanager
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from leafwatch.base.reason import Reason
from leafwatch.records.alert import Alert
from leafwatch.records.notice import Notice
from leafwatch.records.record import Record
from leafwatch.sim.leaves import draw_leaf
from leafwatch.sim.weather import synthetic_weather
from leafwatch.sinks.push import through_apprise
from leafwatch.sinks.push.settings import NotifySettings
from leafwatch.sinks.push.sink import send_test_push
from leafwatch.sinks.push.through_apprise import PushError
from leafwatch.sinks.sink import sink_names
from tests.broker import Subscriber, free_port
from tests.fleet.support import alert, run_once
from tests.ntfy import Ntfy, notify
from tests.site import NOON, SCAB, mqtt, records, sensors
from tests.waiting import wait_until

KICKBACK = '[[products]]\nname = "kickback"\ncurative_hours = 72\ndiseases = ["apple-scab"]\n'
NODE = 'timezone = "UTC"\nsetting = "field"\nnetwork_wait_s = {}'


@pytest.fixture
def ntfy(tmp_path):
    with Ntfy(tmp_path) as server:
        yield server


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr("leafwatch.sinks.push.sink.LONGEST_RETRY_S", 1)


def tell(node, message, hours=24, topics=()):
    now = node.timeline.now()
    notice = Notice(
        id=f"notice/{message[:20]}",
        time=now,
        node="house-1",
        urgent=False,
        title="Spray",
        message=message,
        valid_until=now + timedelta(hours=hours),
        topics=list(topics),
    )
    node.journal.save([Record(notice.id, "notice", "", notice.model_dump_json())])


def texts(ntfy, topic="phone"):
    return [each["message"] for each in ntfy.messages(topic)]


def is_sent(node, outbox="push/ntfy"):
    return not node.store.unsent(outbox, 1)


@contextmanager
def webhook(status=lambda fields: 200):
    """Its URL, and the JSON that it has accepted."""
    taken = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            fields = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if (code := status(fields)) == 200:
                taken.append(fields)
            self.send_response(code)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"json://127.0.0.1:{server.server_port}/hook", taken
        server.shutdown()


def test_a_phone_gets_notices_faults_and_tests_but_no_other_alert(site, ntfy):
    site.configure(notify(ntfy.url()), SCAB)
    text = "Maçã: {{ 1 + 1 }} <b>&amp;</b> :smile: *a*.\n\nSecond paragraph."
    with site.running() as node:
        node.journal.save(alerts=[Alert(**alert(1)), Alert(**alert(2, kind="fault", subject="gap"))])
        tell(node, text)
        node.faults.report("sensor/air", Reason("quoted", text="It is slow."), timedelta(hours=1))
        node.faults.report("camera/row-3", Reason("quoted", text="It gives no photos."))
        node.journal.send_test_alert()
        wait_until(lambda: is_sent(node))
    standing = "It is slow. It gives no photos."
    assert [(each["title"], each["message"]) for each in ntfy.messages()] == [
        ("house-1: Spray", text),
        ("house-1: Camera row-3", "It gives no photos."),
        ("house-1: Test", "This is a test message from house-1. The node has 2 faults. " + standing),
    ]
    assert not any("icon" in each for each in ntfy.messages())


@pytest.mark.parametrize(("settings", "at_night"), [("", 1), ("[notices]\nwake_for_faults = true", 2)])
def test_a_fault_waits_for_the_morning_unless_the_grower_asks_to_be_woken(site, settings, at_night):
    with webhook() as (url, taken):
        site.configure(notify(url), settings)
        with site.running(NOON + timedelta(hours=14)) as node:
            node.faults.report("camera/row-3", Reason("quoted", text="It gives no photos."))
            node.journal.send_test_alert()
            wait_until(lambda: any(each["title"] == "house-1: Test" for each in taken))
            assert len(taken) == at_night
            site.wait(hours=5, minutes=30)
            wait_until(lambda: len(taken) == 2)


def test_the_photo_goes_where_it_is_taken_and_the_text_everywhere(site, ntfy, tmp_path):
    jpeg = draw_leaf("scab", 1)
    symptom = Alert(**alert(1, kind="symptom", evidence={"jpeg_base64": b64encode(jpeg).decode()}))
    with Ntfy(tmp_path, takes_photos=False) as plain, webhook() as (url, taken):
        site.configure(notify(ntfy.url()), notify(plain.url()), notify(f"{url}?format=html"))
        with site.running() as node:
            node.journal.save(alerts=[symptom])
            tell(node, "Sarna en <b>fila ñ</b>.\n\nLook.", topics=["advice", symptom.id])
            wait_until(lambda: all(is_sent(node, f"push/{name}") for name in ("ntfy", "ntfy-2", "json")))
        assert texts(plain) == texts(ntfy) == ["Sarna en <b>fila ñ</b>.\n\nLook."]
    assert ntfy.photo(ntfy.messages()[0]) == jpeg
    assert "&lt;b&gt;" in taken[0]["message"]


def test_a_long_notice_arrives_whole(site, ntfy):
    site.configure(notify(ntfy.url()))
    words = [f"Oídio{number}" for number in range(1000)]
    with site.running() as node:
        tell(node, " ".join(words))
        wait_until(lambda: is_sent(node))
    assert " ".join(texts(ntfy)).split() == words


def test_an_outage_costs_the_others_nothing_and_is_told_through_them(site, ntfy, broker):
    with webhook() as (url, taken), Subscriber(broker.port) as subscriber:
        site.configure(notify(ntfy.url()), notify(url), mqtt(broker.port))
        ntfy.stop()
        with site.running() as node:
            tell(node, "Soon over.", hours=1)
            tell(node, "Still current.")
            wait_until(lambda: len(taken) == 2 and "push/ntfy" in node.status.current.faults)
            site.wait(hours=2)
            wait_until(lambda: is_sent(node, "push/json") and len(taken) == 3 and subscriber.json("alert"))
        ntfy.start()
        with site.running() as node:
            wait_until(lambda: is_sent(node) and not node.status.current.faults)
        assert texts(ntfy) == ["Still current.\n\nThis was written 2 h ago."]
        fault = "The push service ntfy cannot be reached; check the network and its `url`."
        assert [each["message"] for each in taken] == ["Soon over.", "Still current.", fault]
        assert subscriber.json("alert")[0]["message"] == fault


def test_a_service_that_hangs_or_a_message_that_is_refused_holds_up_no_other(site):
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        webhook(lambda fields: 400 if fields["message"] == "Odd." else 200) as (url, taken),
    ):
        site.configure(notify(f"ntfy://127.0.0.1:{silent.getsockname()[1]}/phone?rto=600"), notify(url))
        with site.running() as node:
            tell(node, "Odd.")
            with silent.accept()[0]:
                tell(node, "Plain.")
                wait_until(lambda: taken and node.status.current.faults)
                assert list(node.status.current.faults) == ["push/json"]
                assert node.status.current.faults["push/json"].reason.values["answer"] == "HTTP 400"
    assert [each["message"] for each in taken] == ["Plain."]


@pytest.mark.parametrize("words", [["Once."], [f"Word{number}" for number in range(1500)]])
def test_a_recipient_that_refuses_brings_no_repeats_to_another_of_the_same_url(site, words):
    refusals = []

    def status(fields):
        if fields["topic"] == "ben" and words[-1] in fields["message"] and len(refusals) < 2:
            refusals.append(fields)
            return 403
        return 200

    with webhook(status) as (url, taken):
        site.configure(notify(url.replace("json:", "ntfy:").replace("hook", "ana/ben")))
        with site.running() as node:
            tell(node, " ".join(words))
            wait_until(lambda: is_sent(node))
    assert len(refusals) == 2
    for topic in ("ana", "ben"):
        assert " ".join(each["message"] for each in taken if each["topic"] == topic).split() == words


def test_a_fault_ends_only_once_a_message_gets_through(site, ntfy):
    site.configure(notify(ntfy.url()), node=NODE.format(0))
    ntfy.stop()
    with site.running() as node:
        tell(node, "Soon over.", hours=1)
        wait_until(lambda: node.status.current.faults)
    site.clock.set_to(site.clock.now() + timedelta(hours=2))
    assert list(run_once(site).faults) == ["push/ntfy"]
    ntfy.start()
    assert not run_once(site).faults
    assert [each["title"] for each in ntfy.messages()] == ["house-1: Push works again"]


def test_a_lasting_broker_outage_is_pushed_even_after_a_long_wait(site, ntfy):
    site.configure(mqtt(free_port()), notify(ntfy.url()), node=NODE.format(0))
    ntfy.stop()
    for _ in range(2):
        run_once(site)
        site.clock.set_to(site.clock.now() + timedelta(days=2))
    ntfy.start()
    run_once(site)
    (text,) = texts(ntfy)
    assert text.startswith("The broker at 127.0.0.1") and "Errno" not in text


def test_a_round_waits_for_a_late_network(site, ntfy):
    site.configure(notify(ntfy.url()), node=NODE.format(60))
    ntfy.stop()
    (late := threading.Timer(3, ntfy.start)).start()
    run_once(site, test_alert=True)
    late.join()
    assert len(texts(ntfy)) == 1


def test_doctor_sends_a_test_and_names_the_cause(site, ntfy, leafwatch):
    with webhook(lambda _: 401) as (url, _):
        site.configure(notify(ntfy.url()), notify(url, 'name = "office"'), notify("nosuch://a/b"), SCAB)
        lines = leafwatch("doctor", "--json", "--config", site.config_path).stdout.splitlines()
    checks = {each["part"]: each for each in map(json.loads, lines)}
    assert checks["push/ntfy"]["status"] == "ok" and "test message" in texts(ntfy)[0]
    assert "check the password or token" in checks["push/office"]["message"]
    assert "Apprise cannot use" in checks["push/nosuch"]["message"]


def test_a_url_that_cannot_work_is_a_fault_from_the_start(site):
    site.configure(notify("nosuch://a/b"))
    with site.running() as node:
        assert wait_until(lambda: node.status.current.faults)["push/nosuch"].alerted


def test_no_part_of_a_url_is_logged_or_stored_and_the_node_never_imports_apprise(site, leafwatch):
    urls = [f"ntfy://SECRET:SECRET@127.0.0.1:{free_port()}/SECRET", "nosuch://SECRET/SECRET"]
    config = site.configure(*map(notify, urls), node=NODE.format(0))
    command = ["run", "--once", "--verbose", "--test-alert", "--config", config]
    log = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "leafwatch", *command], capture_output=True, text=True
    ).stderr
    assert "cannot be reached" in log and "SECRET" not in log and " apprise" not in log
    stored = b"".join(path.read_bytes() for path in (site.folder / "data").iterdir() if path.is_file())
    assert b"push/ntfy" in stored and b"SECRET" not in stored
    error = leafwatch("doctor", "--config", site.configure(notify("SECRET-topic"))).stderr
    assert "give an Apprise URL" in error and "SECRET" not in error


def test_services_are_named_by_their_scheme():
    services = [{"url": " NTFY://a/b"}, {"url": "ntfy://c/d", "name": "Ana"}, {"url": "ntfy://e/f"}]
    names = sink_names([NotifySettings(**each) for each in services])
    assert names == ["push/ntfy", "push/Ana", "push/ntfy-2"]


def one_long_wetting(time):
    if time < NOON + timedelta(hours=19):
        return synthetic_weather(NOON + timedelta(hours=12)) | {"air_temp_c": 17 + time.hour / 20}
    return synthetic_weather(time, wet_every_days=10**7)


def test_an_infection_whose_notice_expired_untaken_is_told_afresh(site, ntfy, broker):
    site.weather = one_long_wetting
    site.configure(
        sensors(site.bus.port, every_s=3600), SCAB, KICKBACK, mqtt(broker.port), notify(ntfy.url())
    )
    ntfy.stop()
    with site.running() as node:
        site.wait(hours=43, minutes=30)
        *_, first, second = notices = records(node, "notice")
        assert (first["time"], second["time"]) == ("2026-05-05T07:00:00Z", "2026-05-06T07:00:00Z")
        assert "cure" in first["actions"] and second["actions"] == first["actions"]
        # The fast clock has outrun the sink, which may still be busy with a try from the day before.
        wait_until(lambda: node.journal.sinks[-1]._tried == {second["id"]})
        ntfy.start()
        wait_until(lambda: is_sent(node))
        site.wait(hours=3)
        assert records(node, "notice") == notices
    assert texts(ntfy) == [second["message"]]


def test_a_notice_that_one_service_took_has_been_told(site, ntfy):
    site.weather = one_long_wetting
    with webhook() as (url, taken):
        site.configure(sensors(site.bus.port, every_s=3600), SCAB, KICKBACK, notify(url), notify(ntfy.url()))
        ntfy.stop()
        with site.running() as node:
            site.wait(hours=20)
            wait_until(lambda: taken and is_sent(node, "push/json"))
            site.wait(hours=24)
            asked = [each for each in records(node, "notice") if "answer" in each["actions"]]
            assert len(asked) == 1
            assert asked[0]["id"] not in node.store.unsent_ids("push/ntfy", "notice")


def test_a_split_notice_goes_on_where_it_broke_off_even_in_the_next_round(site):
    words, is_open = [f"Word{number}" for number in range(1500)], False
    with webhook(lambda fields: 200 if is_open or words[0] in fields["message"] else 503) as (url, taken):
        site.configure(notify(url.replace("json:", "ntfy:")), node=NODE.format(0))
        with site.running() as node:
            tell(node, " ".join(words))
            wait_until(lambda: node.status.current.faults)
        is_open = True
        run_once(site)
    assert len(taken) > 1 and " ".join(each["message"] for each in taken).split() == words


def test_a_message_that_a_slow_server_leaves_unanswered_is_not_sent_again_at_once(site):
    asked, answer = [], threading.Event()
    with webhook(lambda fields: asked.append(fields) or (answer.wait() and 200)) as (url, _):
        site.configure(notify(f"{url}?rto=0.2"))
        with site.running() as node:
            tell(node, "Once.")
            fault = wait_until(lambda: node.status.current.faults.get("push/json"))
            assert node.journal.sinks[0]._retry_at > time.monotonic() + 300
        answer.set()
    assert (fault.reason.code, len(asked)) == ("push-silent", 1)


def failure_of(url):
    with pytest.raises(PushError) as raised:
        send_test_push(NotifySettings(url=url), "house-1")
    return raised.value.failure, raised.value.reason.code


@pytest.mark.parametrize("end", ["", "/", "?detect=yes"])
def test_a_telegram_url_without_a_chat_is_refused_before_anything_is_sent(end, monkeypatch):
    monkeypatch.setattr("logging.basicConfig", lambda **_: None)
    with pytest.raises(PushError) as raised:
        through_apprise.send("tgram", f"tgram://123456789:abcdefg_hijklmnop{end}", None)
    assert (raised.value.failure, raised.value.reason.code) == ("invalid", "push-lacks-chat")
    through_apprise.send("tgram", f"tgram://123456789:abcdefg_hijklmnop/4711{end}", None)


def test_a_wrong_password_for_e_mail_is_named():
    class MailServer(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"220 ready\r\n")
            for line in self.rfile:
                is_greeting = line.lower().startswith(b"ehlo")
                self.wfile.write(b"250-hello\r\n250 AUTH PLAIN\r\n" if is_greeting else b"535 5.7.8 No\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), MailServer) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        address = f"127.0.0.1:{server.server_address[1]}"
        url = f"mailto://ana:wrong@{address}?from=node@example.org&to=ana@example.org&mode=insecure"
        assert failure_of(url) == ("refused", "push-refuses-user")
    assert failure_of(url) == ("unreachable", "push-unreachable")
