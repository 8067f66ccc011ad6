"""Real weather, an independent Modbus server, real photos and Mosquitto, around the real node."""

import json
import shutil
from datetime import datetime

from leafwatch.sim.weather import Playback
from leafwatch.tables.weather import read_weather
from tests import needs
from tests.broker import Subscriber
from tests.modbus_peer import ModbusPeer
from tests.site import SCAB, Site, folder_camera, mqtt, records, sensors, three_blocks
from tests.waiting import wait_until


def test_the_node_alerts_as_replay_does(tmp_path, broker, leafwatch):
    header, *rows = needs.real_data("wetness/changins_ch_2024.csv").read_text().splitlines()
    # Twelve days around the change to summer time. This node has no rain gauge.
    weather = tmp_path / "spring.csv"
    table = [row.split(",") for row in [header, *(row for row in rows if "2024-03-24" <= row < "2024-04-05")]]
    rain = table[0].index("rain_mm")
    weather.write_text("\n".join(",".join(row[:rain] + row[rain + 1 :]) for row in table))
    replayed = leafwatch(
        "replay", weather, "--disease", "apple-scab", "--timezone", "Europe/Zurich", "--json"
    )
    lines = [json.loads(line) for line in replayed.stdout.splitlines()]
    expected = [line for line in lines if line["type"] == "alert" and line["kind"] == "infection"]
    assert sum(alert["level"] == "high" for alert in expected) >= 2

    playback = Playback(read_weather(weather, None, []).samples())
    site = Site(tmp_path, playback.start)
    for label in ("healthy", "peacock_spot"):
        for photo in sorted(needs.real_data(f"leaves/olive/test/{label}").iterdir())[:4]:
            shutil.copy(photo, site.inbox / f"{label}-{photo.name}")

    def set_registers(_address):
        now = playback.at(site.clock.now())
        peer.set(1, 0, now["leaf_wet_fraction"] * 1000, now["air_temp_c"] * 10)
        peer.set(2, 1, now["air_temp_c"] * 10, now["rh_pct"] * 10)

    with ModbusPeer([1, 2], set_registers) as peer, Subscriber(broker.port) as subscriber:
        site.configure(
            *(mqtt(broker.port), three_blocks(sensors(peer.port), folder_camera("olive")), SCAB),
            node='timezone = "Europe/Zurich"\nsetting = "field"',
        )
        with site.running() as node:
            site.clock.run_until(playback.end)
            wait_until(lambda: not node.store.unsent("mqtt", 1))
            wait_until(lambda: len(subscriber.json("alert")) == len(records(node, "alert")))
            wait_until(
                lambda: sum(len(subscriber.json(f"hour/{b}")) for b in "abc") == len(records(node, "hour"))
            )

    alerts = subscriber.json("alert")
    for block in "ab":
        infections = [each for each in alerts if (each["kind"], each["block"]) == ("infection", block)]
        assert list(map(gist, infections)) == list(map(gist, expected))
    assert {hour["wetness_source"] for hour in subscriber.json("hour/c")} == {"estimated"}
    assert [alert["subject"] for alert in alerts if alert["kind"] == "symptom"] == ["peacock_spot"]
    assert len(subscriber.json("photo/row-3")) == 8
    fields = ("air_temp_c", "rh_pct", "wet", "wetness_source")
    assert [[hour[name] for name in fields] for hour in subscriber.json("hour/a")] == [
        [hour[name] for name in fields] for hour in lines if hour["type"] == "hour"
    ]


def gist(alert):
    time = datetime.fromisoformat(alert["time"].replace("Z", "+00:00"))
    return alert["id"].split("/")[-3:], time, alert["level"], alert["message"]
