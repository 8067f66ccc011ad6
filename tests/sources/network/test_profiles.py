import json
from urllib.parse import parse_qsl

import pytest

from leafwatch.sources.network.discovery import Message, recognise
from leafwatch.sources.network.profile import SHIPPED
from leafwatch.sources.sensor import profiles_in
from tests import needs
from tests.sources.network import devices
from tests.sources.network.devices import START_S, TABLES, Bench, expected

every_device = pytest.mark.parametrize("device", TABLES, ids=lambda device: device.__name__)
STATION = {
    "tempinf": 71.6,
    "humidityin": 41,
    "temp2f": 59.18,
    "humidity2": 88,
    "leafwetness_ch1": 41,
    "leafwetness_ch3": 7,
    "winddir": 212,
    "windspeedmph": 4.7,
    "solarradiation": 123.45,
    "baromabsin": 29.53,
    "hourlyrainin": 0.5,
}


@every_device
def test_each_make_is_read_in_its_own_units(device):
    assert Bench(device).report(14.3, 92) == pytest.approx(expected(device, 14.3, 92), abs=0.01)


@every_device
def test_a_scan_writes_the_table_that_reads_it(device):
    heard = [Message(topic, payload.encode(), False) for topic, payload in device(START_S, 14.3, 92)]
    (found,) = recognise([*heard, Message("zigbee2mqtt/plug", b'{"temperature": 31}', False)])
    assert found.table == {"name": found.table["name"], **TABLES[device]}
    assert found.values == pytest.approx(expected(device, 14.3, 92), abs=0.01)


def test_no_shipped_profile_goes_untried():
    tried = {table["profile"] for table in TABLES.values()}
    assert set(profiles_in(SHIPPED)) - tried == {"mqtt", "ecowitt-air", "ecowitt-indoor", "ecowitt-leaf"}


def test_one_of_a_devices_topics_will_do():
    bench = Bench(devices.esphome, topic="shed/sensor/air_temperature/state")
    assert bench.report(14.3, 92) == {"air_temp_c": 14.3, "rh_pct": 92}


def test_any_other_device_takes_a_path_and_a_unit():
    values = {
        "air_temp_c": {"path": "air[0].t", "unit": "°f"},
        "rh_pct": "air[0].h",
        "leaf_wet_fraction": {"topic": "bed/leaf"},
    }
    bench = Bench(profile="mqtt", topic="bed", values=values, calibration={"rh_pct": {"offset": 2}})
    heard = [("bed", '{"air": [{"t": 50, "h": "80"}]}'), ("bed/leaf", "ON")]
    assert bench.hear(heard) == {"air_temp_c": 10, "rh_pct": 82, "leaf_wet_fraction": 1}


def test_a_bare_number_in_fahrenheit_is_refused_until_the_configuration_says_so():
    bench = Bench(devices.shelly_gen1)
    assert bench.report(68, 60) == {"rh_pct": 60} and "fahrenheit = true" in bench.problems
    assert Bench(devices.shelly_gen1, fahrenheit=True).report(68, 60)["air_temp_c"] == 20
    assert Bench(devices.shelly_rpc, fahrenheit=True).report(20, 60)["air_temp_c"] == 20


def test_the_neighbours_radio_sensor_is_not_ours():
    bench = Bench(devices.rtl_433)
    assert bench.report(14.3, 92, id=7) == {}
    bench.wait(60)
    assert "new battery" in bench.failure


def test_an_uplink_without_readings_is_none():
    bench = Bench(devices.things_stack)
    status = {"received_at": devices.iso(START_S), "uplink_message": {"decoded_payload": {"BAT": 3.6}}}
    assert bench.hear([(bench.sensor.topic, json.dumps(status))]) == {} and not bench.problems


def rain(bench, key, numbers):
    readings = []
    for number in numbers:
        bench.wait(5)
        readings.append(bench.report(14, 95, **{key: number}).get("rain_mm"))
    return readings


def test_rain_comes_from_totals_that_may_reset():
    assert rain(Bench(devices.ecowitt), "dailyrainin", [0.5, 0.6, 0, 0.1]) == [None, 2.54, 0, 2.54]
    assert rain(Bench(devices.rtl_433), "rain_mm", [412.5, 413, 0, 413]) == [None, 0.5, 0, 0]
    assert rain(Bench(devices.weewx), "rain_cm", [0.02, 0.02]) == [0.2, 0.2]


def test_a_piezo_gauge_counts_beside_a_bucket_that_stays_at_zero():
    bench = Bench(devices.ecowitt)
    bench.report(14, 95, yearlyrainin=0, yrain_piezo=1.0)
    assert bench.report(14, 95, yearlyrainin=0, yrain_piezo=1.1)["rain_mm"] == 2.54


def test_ecowitt_names_and_units_are_aioecowitts():
    def theirs(**more):
        listener = needs.library("aioecowitt").EcoWittListener()
        listener.process_data(dict(parse_qsl(devices.ecowitt_form(START_S, 14.3, 93, **STATION, **more))))
        return {sensor.key: sensor.value for sensor in listener.sensors.values()}

    def ours(profile, **keys):
        return Bench(devices.ecowitt, profile=profile, **keys).report(14.3, 93, **STATION)

    their = theirs()
    assert ours("ecowitt") == pytest.approx(
        {
            "air_temp_c": their["tempc"],
            "rh_pct": their["humidity"],
            "leaf_wetness_pct": their["leafwetness_ch1"],
            "leaf_wet_fraction": 1,
            "wind_ms": their["windspeedkmh"] / 3.6,
            "wind_direction_deg": their["winddir"],
            "solar_wm2": their["solarradiation"],
            "pressure_hpa": their["baromabshpa"],
        },
        abs=0.15,
    )
    air = {"air_temp_c": their["temp2c"], "rh_pct": their["humidity2"]}
    assert ours("ecowitt-air", channel=2) == pytest.approx(air, abs=0.05)
    indoor = {"air_temp_c": their["tempinc"], "rh_pct": their["humidityin"]}
    assert ours("ecowitt-indoor") == pytest.approx(indoor, abs=0.05)
    assert ours("ecowitt-leaf", channel=3)["leaf_wetness_pct"] == their["leafwetness_ch3"]
    for key in ("yearlyrainin", "totalrainin", "dailyrainin", "yrain_piezo", "drain_piezo"):
        their_mm = theirs(**{key: 0.3})[key.removesuffix("in") + "mm"]
        assert rain(Bench(devices.ecowitt), key, [0, 0.3])[1] == pytest.approx(their_mm, abs=0.05)


def test_a_scan_lists_each_sensor_of_a_gateway_once():
    upload = Message(devices.PASSKEY, devices.ecowitt_form(START_S, 14, 93, **STATION).encode(), False)
    found = recognise([upload], listen="0.0.0.0:8199")
    assert {each.table["name"] for each in found} == {
        "ecowitt",
        "ecowitt-air-2",
        "ecowitt-indoor",
        "ecowitt-leaf-3",
    }
