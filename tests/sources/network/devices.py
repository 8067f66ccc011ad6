"""What each make of sensor sends, written from the makers' formats and without the node's profiles."""

import json
from datetime import datetime, timezone
from urllib.parse import urlencode

from leafwatch.sources.network.receiver import Moment, Receiver
from leafwatch.sources.network.settings import NetworkSensor

START_S = datetime(2026, 5, 14, 3, tzinfo=timezone.utc).timestamp()
PASSKEY = "0123456789ABCDEF0123456789ABCDEF"


def iso(at_s, pattern="%Y-%m-%dT%H:%M:%S.123456789Z"):
    return f"{datetime.fromtimestamp(at_s, timezone.utc):{pattern}}"


def fahrenheit(celsius):
    return round(celsius * 1.8 + 32, 2)


def zigbee2mqtt(at_s, c, rh, name="tunnel"):
    fields = {"temperature": c, "humidity": rh, "battery": 87, "last_seen": iso(at_s, "%Y-%m-%dT%H:%M:%SZ")}
    return [(f"zigbee2mqtt/{name}", json.dumps(fields))]


def esphome(at_s, c, rh):
    return [("shed/sensor/air_temperature/state", str(c)), ("shed/sensor/humidity/state", str(rh))]


def statestream(at_s, c, rh):
    return [
        ("ha/sensor/tunnel_temperature/unit_of_measurement", json.dumps("°F")),
        ("ha/sensor/tunnel_temperature/state", str(fahrenheit(c))),
        ("ha/sensor/tunnel_humidity/state", str(rh)),
    ]


def tasmota(at_s, c, rh):
    chips = {"ESP32": {"Temperature": 120}, "BME280": {"Temperature": fahrenheit(c), "Humidity": rh}}
    fields = {"Time": iso(at_s + 7200, "%Y-%m-%dT%H:%M:%S"), **chips, "TempUnit": "F"}
    return [("tele/tunnel/SENSOR", json.dumps(fields))]


def shelly_rpc(at_s, c, rh):
    params = {"ts": at_s, "temperature:0": {"id": 0, "tC": c, "tF": fahrenheit(c)}, "humidity:0": {"rh": rh}}
    return [("shellyplusht-0a1b/events/rpc", json.dumps({"method": "NotifyFullStatus", "params": params}))]


def shelly_status(at_s, c, rh):
    return [
        ("shellyplusht-0a1b/status/temperature:0", json.dumps({"id": 0, "tC": c, "tF": fahrenheit(c)})),
        ("shellyplusht-0a1b/status/humidity:0", json.dumps({"id": 0, "rh": rh})),
    ]


def shelly_gen1(at_s, c, rh):
    start = "shellies/shellyht-0a1b/sensor"
    return [(f"{start}/temperature", str(c)), (f"{start}/humidity", str(rh))]


def rtl_433(at_s, c, rh, id=183, **more):
    fields = {"time": iso(at_s, "%Y-%m-%d %H:%M:%S"), "model": "Fineoffset-WH65B", "id": id}
    return [("rtl_433/pi/events", json.dumps(fields | {"temperature_C": c, "humidity": rh} | more))]


def weewx(at_s, c, rh, **more):
    fields = {"dateTime": float(at_s), "usUnits": 16.0, "outTemp_C": c, "outHumidity": rh} | more
    return [("weather/loop", json.dumps({key: str(value) for key, value in fields.items()}))]


def weewx_us(at_s, c, rh):
    fields = {"dateTime": float(at_s), "usUnits": 1.0, "outTemp": fahrenheit(c), "outHumidity": rh}
    return [("weather/loop", json.dumps({key: str(value) for key, value in fields.items()}))]


def things_stack(at_s, c, wetness, name="leaf-1"):
    decoded = {"Leaf_Moisture": f"{wetness:.2f}", "Leaf_Temperature": f"{c:.2f}", "TempC_DS18B20": "327.60"}
    fields = {"received_at": iso(at_s), "uplink_message": {"f_port": 2, "decoded_payload": decoded}}
    return [(f"v3/orchard@ttn/devices/{name}/up", json.dumps(fields))]


def chirpstack(at_s, c, rh):
    fields = {"time": iso(at_s).replace("Z", "+00:00"), "deviceInfo": {"deviceName": "air-1"}, "fPort": 2}
    return [
        (
            "application/a1/device/e1/event/up",
            json.dumps(fields | {"object": {"TempC_SHT": c, "Hum_SHT": rh}}),
        )
    ]


def ecowitt_form(at_s, c, rh, **more):
    fields = {"PASSKEY": PASSKEY, "stationtype": "GW2000A_V3.1.0", "model": "GW2000A"}
    fields |= {"dateutc": iso(at_s, "%Y-%m-%d %H:%M:%S"), "tempf": fahrenheit(c), "humidity": rh}
    return urlencode(fields | more)


def ecowitt(at_s, c, rh, **more):
    return [("ecowitt/A0B1C2", ecowitt_form(at_s, c, rh, **more))]


TABLES = {
    zigbee2mqtt: {"profile": "zigbee2mqtt", "topic": "zigbee2mqtt/tunnel"},
    esphome: {"profile": "esphome", "topic": "shed"},
    statestream: {"profile": "home-assistant", "topic": "ha/sensor/tunnel"},
    tasmota: {"profile": "tasmota", "topic": "tele/tunnel/SENSOR", "chip": "BME280"},
    shelly_rpc: {"profile": "shelly-ht", "topic": "shellyplusht-0a1b"},
    shelly_status: {"profile": "shelly-ht", "topic": "shellyplusht-0a1b"},
    shelly_gen1: {"profile": "shelly-ht", "topic": "shellies/shellyht-0a1b"},
    rtl_433: {
        "profile": "rtl-433",
        "topic": "rtl_433/pi/events",
        "match": {"model": "Fineoffset-WH65B", "id": 183},
    },
    weewx: {"profile": "weewx", "topic": "weather/loop"},
    weewx_us: {"profile": "weewx", "topic": "weather/loop"},
    things_stack: {"profile": "dragino-llms01", "topic": "v3/orchard@ttn/devices/leaf-1/up"},
    chirpstack: {"profile": "dragino-lht65", "topic": "application/a1/device/e1/event/up"},
    ecowitt: {"profile": "ecowitt", "topic": "ecowitt/A0B1C2"},
}


def expected(device, c, percent):
    if device is things_stack:
        return {"leaf_temp_c": c, "leaf_wetness_pct": percent, "leaf_wet_fraction": float(percent >= 15)}
    return {"air_temp_c": c, "rh_pct": percent}


class Bench:
    """One sensor's receiver under a clock that the test moves."""

    def __init__(self, device=None, is_trusted=True, **keys):
        self.device, self.is_trusted = device, is_trusted
        self.steady_s, self.clock_step_s = 0, 0
        self.sensor = NetworkSensor.model_validate({"name": "s", **TABLES.get(device, {}), **keys})
        self.receiver = Receiver(self.sensor, self.now)

    @property
    def now(self):
        return Moment(START_S + self.steady_s + self.clock_step_s, self.steady_s, self.is_trusted)

    def wait(self, minutes):
        self.steady_s += minutes * 60

    def messages(self, *values, **more):
        return self.device(self.now.wall_s, *values, **more)

    def hear(self, messages, retained=False):
        """The fresh reading that they give, if any."""
        for topic, payload in messages:
            payload = payload if isinstance(payload, bytes) else payload.encode()
            self.receiver.receive(topic, payload, retained, self.now)
        self.steady_s += 1
        return self.receiver.fresh_values(self.now)

    def report(self, *values, **more):
        return self.hear(self.messages(*values, **more))

    def restart(self):
        self.receiver = Receiver(self.sensor, self.now, json.loads(json.dumps(self.receiver.memory())))

    standing = property(lambda self: self.receiver.standing_values(self.now))
    failure = property(lambda self: self.receiver.failure(self.now))
    problems = property(lambda self: [each.code for each in self.receiver.problems(self.now)])
    cause = property(lambda self: self.failure.values["cause"].code)
