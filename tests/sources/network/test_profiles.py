import json
from urllib.parse import parse_qsl

import pytest

from leafwatch.sources.network.discovery import Message, recognise
from leafwatch.sources.network.profile import NetworkProfile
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
    assert set(NetworkProfile.shipped()) - tried == {"mqtt", "ecowitt-air", "ecowitt-indoor", "ecowitt-leaf"}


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
    assert bench.report(68, 60) == {"rh_pct": 60} and bench.problems == ["value-without-unit"]
    assert Bench(devices.shelly_gen1, fahrenheit=True).report(68, 60)["air_temp_c"] == 20
    assert Bench(devices.shelly_rpc, fahrenheit=True).report(20, 60)["air_temp_c"] == 20


@pytest.mark.parametrize("step", [1, -1], ids=["temperature first", "humidity first"])
def test_a_cold_wet_night_in_fahrenheit_never_passes_as_celsius(step):
    bench = Bench(devices.shelly_gen1)
    for degrees in (41, 39, 36, 33):
        assert bench.hear(bench.messages(degrees, 95)[::step]) == {"rh_pct": 95}
        assert bench.problems == ["value-without-unit"]
        bench.wait(30)


@pytest.mark.parametrize("device", [devices.shelly_status, devices.statestream, devices.tasmota])
def test_a_steaming_tunnel_is_believed_of_a_sensor_that_names_its_unit(device):
    assert Bench(device).report(40, 90) == {"air_temp_c": 40, "rh_pct": 90}


@pytest.mark.parametrize("device", [devices.shelly_gen1, devices.esphome])
def test_heat_without_a_unit_is_believed_after_a_cool_night_or_when_told_so(device):
    assert Bench(device, fahrenheit=False).report(40, 90) == {"air_temp_c": 40, "rh_pct": 90}
    bench = Bench(device)
    assert bench.report(36, 45) == {"rh_pct": 45} and bench.problems == ["value-without-unit"]
    for air in [(22, 80), (38, 45)]:
        bench.wait(600)
        assert bench.hear(bench.messages(*air)[::-1]) == expected(device, *air)


def test_a_frost_does_not_clear_a_sensor_of_being_in_fahrenheit():
    bench = Bench(devices.esphome)
    for air in [(50, 40), (36, 96), (27, 96), (34, 60), (45, 30)]:
        assert "air_temp_c" not in bench.report(*air)
        bench.wait(120)


def test_a_scan_lists_a_sensor_that_sends_a_tenth_with_its_cure():
    (found,) = scan(devices.zigbee2mqtt(START_S, 18, 9.6))
    assert found.values == {"air_temp_c": 18} and found.notes[0].values["scale"] == 10
    mended = Bench(devices.zigbee2mqtt, calibration={"rh_pct": {"scale": 10}})
    assert mended.report(18, 9.6)["rh_pct"] == 96


def wet_calls(bench, numbers, **more):
    readings = [bench.wait(5) or bench.report(14, 80, leafWet1_count=n, **more) for n in numbers]
    return [each.get("leaf_wet_fraction") for each in readings]


def test_weewx_passes_on_the_leaf_wetness_scale_of_its_station():
    assert wet_calls(Bench(devices.weewx), [7, 8, 15], consBatteryVoltage_volt=4.7) == [0, 1, 1]
    assert wet_calls(Bench(devices.weewx), [8, 14, 15, 90], wh35_ch1_batt=1.5) == [0, 0, 1, 1]
    for unit, wet in [("0-15", 1), ("%", 0)]:
        assert wet_calls(Bench(devices.weewx, values={"leaf_wetness_pct": {"unit": unit}}), [8]) == [wet]


def test_a_leaf_wetness_of_unknown_scale_is_used_where_both_scales_agree():
    bench = Bench(devices.weewx)
    assert wet_calls(bench, [0, 7, 15, 8]) == [0, 0, 1, None] and bench.problems == ["wetness-scale"]
    assert wet_calls(bench, [60]) == [1]
    bench.restart()
    assert wet_calls(bench, [8]) == [0] and not bench.problems


@pytest.mark.parametrize(
    ("probe", "reading"), [((11.5, 97), {"air_temp_c": 11.5, "rh_pct": 97}), ((327.67, 409.5), {})]
)
def test_the_probe_of_an_lht65n_is_read_and_its_box_never_stands_in(probe, reading):
    fields = {"TempC_SHT": 19, "Hum_SHT": 60, "Ext_TempC_SHT": probe[0], "Ext_Hum_SHT": probe[1]}
    bench = Bench(devices.chirpstack)
    assert bench.hear([(bench.sensor.topic, json.dumps({"object": fields}))]) == reading


def test_weather_undergrounds_names_for_leaves_and_indoors_are_read():
    def ours(profile, **keys):
        fields = {"leafwetness": 41, "leafwetness2": 0, "indoortempf": 68, "indoorhumidity": 55}
        return Bench(devices.ecowitt, profile=profile, **keys).report(14, 93, **fields)

    assert ours("ecowitt")["leaf_wetness_pct"] == 41
    assert [ours("ecowitt-leaf", channel=n).get("leaf_wetness_pct") for n in (1, 2, 3)] == [41, 0, None]
    assert ours("ecowitt-indoor") == {"air_temp_c": 20, "rh_pct": 55}


@pytest.mark.parametrize(
    ("device", "sent"),
    [(devices.shelly_gen1, 50), (devices.esphome, 50), (devices.statestream, 10), (devices.tasmota, 10)],
)
def test_a_unit_alone_keeps_the_profiles_place(device, sent):
    """The last two turn what they are given into °F themselves."""
    bench = Bench(device, values={"air_temp_c": {"unit": "F"}})
    assert bench.report(sent, 80) == {"air_temp_c": 10, "rh_pct": 80}


def test_a_renamed_thermometer_takes_over():
    bench = Bench(devices.esphome)
    bench.hear([("shed/sensor/temperature/state", "13")])
    bench.wait(300)
    assert bench.report(14, 92) == {"air_temp_c": 14, "rh_pct": 92}


def scan(messages):
    return recognise([Message(topic, payload.encode(), False) for topic, payload in messages])


def test_a_scan_says_when_it_had_to_assume_celsius():
    assert scan(devices.shelly_gen1(0, 24, 80))[0].notes[0].code == "sensor-names-no-unit"
    assert not scan(devices.shelly_status(0, 34, 80))[0].notes


def chips(at_s, readings):
    fields = {name: {"Temperature": c, "Humidity": rh} for name, (c, rh) in readings.items()}
    time = devices.iso(at_s, "%Y-%m-%dT%H:%M:%S")
    return [("tele/tunnel/SENSOR", json.dumps({"Time": time, **fields, "TempUnit": "C"}))]


def test_a_chip_that_fails_is_a_fault_and_no_other_stands_in():
    bench = Bench(devices.tasmota, chip="AM2301")
    both = {"BME280": (24, 50), "AM2301": (15, 95)}
    assert bench.hear(chips(bench.now.wall_s, both)) == {"air_temp_c": 15, "rh_pct": 95}
    for _ in range(11):
        bench.wait(5)
        assert bench.hear(chips(bench.now.wall_s, both | {"AM2301": (None, None)})) == {}
    assert bench.cause == "messages-lack-chip"


def test_chips_that_take_turns_on_a_topic_are_two_sensors():
    messages = chips(START_S, {"ATC-b": (15, 96)}) + chips(START_S, {"ATC-a": (21, 70)})
    assert Bench(devices.tasmota, chip="ATC-b").hear(messages) == {"air_temp_c": 15, "rh_pct": 96}
    found = {each.table["name"]: (each.table["chip"], each.values["rh_pct"]) for each in scan(messages)}
    assert found == {"tunnel-ATC-a": ("ATC-a", 70), "tunnel-ATC-b": ("ATC-b", 96)}


def test_two_thermometers_of_an_esphome_device_are_not_mixed():
    board = "shed/sensor/temperature/state"
    bench = Bench(devices.esphome)
    assert bench.hear([*bench.messages(14, 92), (board, "21")]) == {"rh_pct": 92}
    bench.wait(1)
    assert bench.report(15, 92) == {"rh_pct": 92} and bench.problems == ["value-mixed"]
    bench = Bench(devices.esphome, values={"air_temp_c": {"topic": "shed/sensor/air_temperature/state"}})
    assert bench.hear([*bench.messages(14, 92), (board, "21")]) == {"air_temp_c": 14, "rh_pct": 92}


@pytest.mark.parametrize(
    ("device", "uplink", "cure"),
    [
        (devices.things_stack, {"uplink_message": {"frm_payload": "y6QH"}}, "messages-undecoded"),
        (devices.chirpstack, {"data": "y6QH", "object": None}, "messages-undecoded"),
        (devices.chirpstack, {"data": "y6QH", "object": {"Leaf_Moisture": "3"}}, "messages-lack-values"),
    ],
)
def test_an_uplink_of_no_use_names_its_cure(device, uplink, cure):
    bench = Bench(device)
    bench.hear([(bench.sensor.topic, json.dumps(uplink))])
    bench.wait(60)
    assert bench.cause == cure


def test_the_neighbours_radio_sensor_is_not_ours():
    bench = Bench(devices.rtl_433)
    assert bench.report(14.3, 92, id=7) == {}
    bench.wait(60)
    assert bench.cause == "messages-of-others"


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


def rain_in(bench, piezo, bucket):
    """What each upload adds, in the tenths of an inch that the totals are given in."""
    added = []
    for totals in zip(piezo, bucket, strict=True):
        bench.wait(5)
        fields = zip(("yrain_piezo", "yearlyrainin"), totals, strict=True)
        reading = bench.report(14, 95, **{key: n / 10 for key, n in fields if n is not None})
        added.append(round(reading.get("rain_mm", 0) / 2.54, 3))
        bench.restart()
    return added


@pytest.mark.parametrize(
    ("one", "other", "added"),
    [
        pytest.param([30, 31, 32, 33], [0, 0, 0, 0], [0, 1, 1, 1], id="idle at zero"),
        pytest.param([30, 31, 32, 33], [90, 90, 90, 90], [0, 1, 1, 1], id="idle higher up"),
        pytest.param([30, 31, 32, 33], [-99990] * 4, [0, 1, 1, 1], id="failed"),
        pytest.param([30, 31, 32, 33], [29, 30, 31, 32], [0, 1, 1, 1], id="in step"),
        pytest.param([30, 31, 32, 32], [50, 50, 51, 52], [0, 1, 1, 0], id="lagging"),
        pytest.param([30, 31, 31, 31], [50, 51, 52, 53], [0, 1, 1, 1], id="clogs"),
        pytest.param([30, 31, 32, 33], [50, None, None, 53], [0, 1, 1, 1], id="drops out"),
        pytest.param([30, 31, 32, 33], [50, 0, 0, 53], [0, 1, 1, 1], id="dips"),
        pytest.param([30, 31, 32, 32], [None, None, 50, 51], [0, 1, 1, 1], id="joins"),
    ],
)
def test_two_gauges_neither_lose_rain_nor_count_it_twice(one, other, added):
    assert rain_in(Bench(devices.ecowitt), one, other) == added
    assert rain_in(Bench(devices.ecowitt), other, one) == added


def test_a_gauge_that_missed_one_rain_counts_the_next_whole():
    dry = 40
    added = rain_in(Bench(devices.ecowitt), [0, 5, *[5] * dry, 5], [0, 0, *[0] * dry, 2])
    assert added == [0, 5, *[0] * dry, 2]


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
