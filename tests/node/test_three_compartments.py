"""From three kinds of sensor to the phone, on a real Mosquitto and a real ntfy. The weather is synthetic."""

from contextlib import ExitStack
from datetime import date, timedelta
from functools import partial

import httpx

from leafwatch.node.logbook import log_stage
from tests.broker import Subscriber, free_port
from tests.ntfy import Ntfy, notify
from tests.site import blocks, mqtt, records
from tests.sources.network import devices
from tests.sources.network.rig import publish, reading_after, sensor_table
from tests.waiting import wait_until

HOUSES = ("zigbee-house", "modbus-house", "lorawan-house")


def test_only_the_humid_compartment_is_warned_once_across_a_restart_and_an_outage(site, broker, tmp_path):
    listen = f"127.0.0.1:{free_port()}"

    def drift():
        return site.clock.now().hour % 3 / 10

    def upload(form):
        """On a fast machine the hours pass so quickly that the node takes the uploads for a flood."""
        wait_until(lambda: gateway.post(f"http://{listen}/data/report/", content=form).is_success)

    def pass_an_hour(node):
        """The Zigbee sensor reports once in it, and the other wireless ones every 20 minutes."""
        humid = devices.zigbee2mqtt(site.clock.wall_s(), 18 + drift(), 97 + drift())
        reading_after(node, "zigbee", partial(publish, broker, humid))
        for _ in range(3):
            now_s, c = site.clock.wall_s(), 18 + drift()
            reading_after(
                node, "lorawan", partial(publish, broker, devices.chirpstack(now_s, c, 55 + drift()))
            )
            form = devices.ecowitt_form(now_s, c - 6, 60 + drift(), leafwetness_ch1=0, yearlyrainin=3)
            reading_after(node, "outside", partial(upload, form))
            site.wait(minutes=20)

    site.weather = lambda _: {"air_temp_c": 18 + drift(), "rh_pct": 60 + drift()}
    with ExitStack() as stack:
        ntfy, subscriber = stack.enter_context(Ntfy(tmp_path)), stack.enter_context(Subscriber(broker.port))
        gateway = stack.enter_context(httpx.Client(trust_env=False))
        site.configure(
            mqtt(broker.port),
            notify(ntfy.url()),
            blocks(*HOUSES),
            '[[blocks]]\nname = "yard"\nsetting = "field"\n[[crops]]\nname = "tomato"',
            sensor_table("zigbee", devices.zigbee2mqtt, block=HOUSES[0]),
            sensor_table(
                "modbus", profile="xy-md02", port=site.bus.port, address=2, every_s=600, block=HOUSES[1]
            ),
            sensor_table("lorawan", devices.chirpstack, block=HOUSES[2]),
            sensor_table("outside", profile="ecowitt", listen=listen, passkey=devices.PASSKEY, block="yard"),
            node='timezone = "UTC"\nsetting = "greenhouse"',
        )
        ntfy.stop()
        with site.running(site.clock.now() + timedelta(hours=6)) as node:
            log_stage(node.config, node.store, node.timeline.now(), date(2026, 4, 1), "planted", None, "all")
            for _ in range(14):
                pass_an_hour(node)
                if records(node, "notice"):
                    break
            wait_until(lambda: "push/ntfy" in node.status.current.faults)
        ntfy.start()
        for _ in range(2):
            with site.running() as node:
                wait_until(ntfy.messages)
                pass_an_hour(node)
                pass_an_hour(node)
                notices, hours = records(node, "notice"), records(node, "hour")
                warned = {each["block"] for each in records(node, "alert") if each["kind"] != "fault"}
                faults = [key for key in node.status.current.faults if key != "clock"]
        (message,) = ntfy.messages()
        assert wait_until(lambda: subscriber.json("notice"))[0]["id"] == notices[0]["id"]
    text = f"{message['title']} {message['message']}"
    assert [name for name in (*HOUSES, "yard") if name in text] == ["zigbee-house"]
    assert (len(notices), warned, faults) == (1, {"zigbee-house"}, [])
    assert all(hour["rh_pct"] is not None for hour in hours) and len({hour["block"] for hour in hours}) == 4
