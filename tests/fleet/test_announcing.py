import json
import re
import socket
import threading
from contextlib import contextmanager, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafwatch.base.reason import Reason
from leafwatch.config.root import Config
from leafwatch.records.alert import Alert
from leafwatch.records.layout import NodeLayout
from leafwatch.records.record import Record
from leafwatch.sim.leaves import DRAWN_MODEL
from leafwatch.sinks.mqtt import home_assistant
from tests.broker import Mosquitto, Subscriber
from tests.fleet.support import alert, notice, run_once, send
from tests.site import SCAB, blocks, folder_camera, mqtt, records, sensors
from tests.waiting import wait_until

DISCOVERY = "homeassistant/device/leafwatch__house-1/config"
IMAGE = "leafwatch-image/house-1/row-3"
RISK = "leafwatch/house-1/risk/apple-scab"
STATUS = "leafwatch/house-1/status"
READING = "leafwatch/house-1/sensor/air"


def retained(broker):
    with Subscriber(broker.port, "#") as subscriber:
        send(broker, "end", "of the retained messages")
        wait_until(lambda: "end" in dict(subscriber.messages))
        return dict(subscriber.messages)


def components(broker):
    return json.loads(retained(broker)[DISCOVERY])["components"]


def test_everything_comes_again_after_a_broker_restart_and_after_a_birth(site, broker):
    site.configure(mqtt(broker.port), sensors(site.bus.port), folder_camera(), SCAB)
    site.drop_photo("leaf.jpg")
    kept = {DISCOVERY, IMAGE, RISK, STATUS, "leafwatch/house-1/summary", "leafwatch/house-1/recent"}
    with site.running():
        wait_until(lambda: kept <= set(retained(broker)))
        broker.restart()
        wait_until(lambda: kept <= set(retained(broker)))
        assert retained(broker)[STATUS] == b"online"
        with Subscriber(broker.port, "#") as subscriber:
            wait_until(lambda: kept <= set(dict(subscriber.messages)))
            subscriber.messages.clear()
            send(broker, "homeassistant/status", "online")
            wait_until(lambda: {*kept, READING} <= set(dict(subscriber.messages)))


def test_what_leaves_the_configuration_is_cleared_though_the_broker_was_away_then(site, tmp_path):
    with Mosquitto(tmp_path, persistence=True) as broker:
        site.configure(mqtt(broker.port), sensors(site.bus.port), folder_camera(), SCAB)
        site.drop_photo("leaf.jpg")
        run_once(site)
        assert {IMAGE, RISK} <= set(retained(broker))

        broker.stop()
        site.configure(mqtt(broker.port), sensors(site.bus.port), node="network_wait_s = 0")
        run_once(site)
        site.clock.set_to(site.clock.now().replace(month=7))
        broker.start()
        run_once(site)
        assert not {IMAGE, RISK} & set(retained(broker))
        assert components(broker)["risk__apple-scab"] == {"platform": "sensor"}

        site.clock.set_to(site.clock.now().replace(month=8))
        run_once(site)
        assert "risk__apple-scab" not in components(broker)


def test_a_node_without_blocks_keeps_the_ids_of_release_0_2(site, broker):
    site.configure(mqtt(broker.port), sensors(site.bus.port), folder_camera(), SCAB)
    run_once(site)
    names = ["risk__apple-scab", "sensor__air__rh-pct", "verdict__row-3", "wet", "faults", "alert"]
    ids = {each["unique_id"] for each in components(broker).values()}
    assert {f"leafwatch__house-1__{name}" for name in names} <= ids


def test_what_a_block_left_on_the_broker_goes_with_it(site, broker):
    def topics(*sections):
        site.configure(
            mqtt(broker.port), *sections, '[[crops]]\nname = "tomato"', node='setting = "greenhouse"'
        )
        run_once(site)
        return {topic.removeprefix("leafwatch/house-1/") for topic in retained(broker)}

    plain = topics()
    assert {"condensation", "growth/tomato", "risk/grey-mould", "advice/grey-mould"} <= plain
    both = topics(blocks("a", "b"))
    assert plain & both == {"end", "status", "summary", "recent", DISCOVERY}
    assert components(broker)["condensation"] == {"platform": "binary_sensor"}
    of_b = both - topics(blocks("a"))
    assert {"condensation/b", "growth/b/tomato", DISCOVERY.replace("/config", "__block__b/config")} <= of_b
    assert topics() == plain


def test_recent_lists_notices_and_no_flood_of_alerts_crowds_out_a_fault(site, broker):
    site.configure(mqtt(broker.port))
    with Subscriber(broker.port) as subscriber, site.running() as node:
        node.faults.report("camera/a", Reason("quoted", text="It is blind."))
        node.journal.save(alerts=[Alert(**alert(number)) for number in range(30)])
        node.journal.save([Record("n", "notice", "", json.dumps(notice(1)))])
        wait_until(
            lambda: any(each["notices"] for each in subscriber.json("recent")) and subscriber.json("notice")
        )
    recent = subscriber.json("recent")[-1]
    assert recent["notices"] == subscriber.json("notice") == [notice(1)]
    assert [recent["alerts"][place]["message"] for place in (0, -1)] == ["It is blind.", "Alert 29."]


def test_discovery_follows_its_prefix_and_goes_when_turned_off(site, broker):
    def discovery_topics(more):
        site.configure(mqtt(broker.port, more), SCAB)
        run_once(site)
        return [topic for topic in retained(broker) if topic.endswith("/config")]

    assert discovery_topics("") == [DISCOVERY]
    assert discovery_topics('discovery_prefix = "ha"') == [DISCOVERY.replace("homeassistant", "ha")]
    assert discovery_topics("home_assistant = false") == []
    assert discovery_topics("") == [DISCOVERY]


def test_a_copied_card_with_a_new_id_leaves_the_first_node_alone(site, broker):
    path = site.configure(mqtt(broker.port), SCAB)
    run_once(site)
    path.write_text(path.read_text().replace("house-1", "house-2"))
    run_once(site)
    assert {DISCOVERY, RISK, RISK.replace("house-1", "house-2")} <= set(retained(broker))


def test_a_node_on_a_timer_sends_its_readings_and_does_not_look_dead_between_rounds(site, broker):
    site.configure(mqtt(broker.port), sensors(site.bus.port), SCAB)
    with Subscriber(broker.port) as subscriber:
        run_once(site)
        wait_until(lambda: b"offline" in subscriber.payloads("status"))
        assert len(subscriber.json("sensor/air")) == 1
    found = components(broker)
    assert "test-alert" not in found
    assert not any("availability_topic" in each for each in found.values())
    assert found["risk__apple-scab"]["expire_after"] == 3 * 3600


def test_only_a_live_press_sends_a_test_alert(site, broker):
    button = "leafwatch/house-1/test-alert"
    site.configure(mqtt(broker.port), SCAB)
    send(broker, button, "send", retain=True)
    with Subscriber(broker.port, "#") as subscriber, site.running() as node:
        wait_until(lambda: subscriber.payloads("config"))
        send(broker, button, "", retain=True)
        send(broker, "homeassistant/status", "online")
        wait_until(lambda: len(subscriber.payloads("config")) == 2)
        assert not records(node, "alert")
        send(broker, button, "send")
        assert wait_until(lambda: subscriber.json("alert"))[0]["subject"] == "test"
        assert wait_until(lambda: subscriber.json("recent")[-1]["alerts"])[0]["subject"] == "test"


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_an_access_list_of_the_nodes_own_tree_costs_no_alert(site, tmp_path, version, caplog):
    (tmp_path / "acl").write_text("topic readwrite leafwatch/#\n")
    with Mosquitto(tmp_path, f"acl_file {tmp_path}/acl") as broker, Subscriber(broker.port) as subscriber:
        site.configure(mqtt(broker.port, f'version = "{version}"'), folder_camera())
        site.drop_photo("leaf.jpg")
        with site.running() as node:
            wait_until(lambda: subscriber.json("alert"))
            wait_until(lambda: version != "5" or f"refused {IMAGE}" in caplog.text)
            node.faults.report("later", Reason("quoted", text="A later fault."))
            wait_until(lambda: len(subscriber.json("alert")) == 2)
            assert node.journal.sinks[0].publisher.problem is None


@contextmanager
def hanging_up_on(word, broker):
    """The port of a relay to the broker that ends a connection rather than pass on a packet with `word`."""

    def relay(source, sink, forbidden):
        with suppress(OSError), source:
            while (chunk := source.recv(1 << 16)) and not (forbidden and forbidden in chunk):
                sink.sendall(chunk)
            sink.shutdown(socket.SHUT_RDWR)
            source.shutdown(socket.SHUT_RDWR)

    def serve():
        with suppress(OSError):
            while True:
                near, far = server.accept()[0], socket.create_connection(("127.0.0.1", broker.port))
                for arguments in [(near, far, word), (far, near, None)]:
                    threading.Thread(target=relay, args=arguments, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield server.getsockname()[1]
        server.shutdown(socket.SHUT_RDWR)


def test_a_broker_that_hangs_up_on_discovery_costs_no_alert(site, broker, caplog):
    with hanging_up_on(b"homeassistant", broker) as port, Subscriber(broker.port) as subscriber:
        site.configure(mqtt(port), folder_camera())
        site.drop_photo("leaf.jpg")
        run_once(site)
        wait_until(lambda: subscriber.json("alert") and subscriber.json("photo/row-3"))
        with site.running() as node:
            wait_until(lambda: "hangs up on" in caplog.text)
            node.faults.report("later", Reason("quoted", text="A later fault."))
            wait_until(lambda: any(each["subject"] == "later" for each in subscriber.json("alert")))
            wait_until(lambda: "broker" not in node.status.current.faults)


names = st.from_regex(r"[aA2ñ][aA_\-. ñ25fe0]{0,4}", fullmatch=True)


@given(st.lists(st.tuples(names, names), min_size=2, max_size=6, unique=True))
def test_different_names_never_share_an_id(pairs):
    pairs = {*pairs, ("a b", "c"), ("a_b", "c"), ("a.b", "c"), ("a_20b", "c"), ("a__photo__b", "c")}
    ids = []
    for node_id, camera in pairs | {("a", "b__photo__c")}:
        cameras = [{"name": camera, "type": "folder", "path": "inbox", "model": str(DRAWN_MODEL)}]
        config = Config.model_validate({"node": {"id": node_id}, "cameras": cameras})
        ((device, found),) = home_assistant.devices(
            NodeLayout(node_id, [config.all_blocks[0].layout], False), config.words
        ).items()
        ids += [each["unique_id"] for each in found.values() if each["platform"] == "image"]
        assert re.fullmatch(r"ha/device/[\w-]+/config", device.topic("ha"), re.ASCII)
    assert len(set(ids)) == len(pairs) + 1
