"""Retained, repeated, late, slow and dead."""

import json

import pytest

from leafwatch.base.reason import Reason
from tests.sources.network import devices
from tests.sources.network.devices import START_S, TABLES, Bench

every_device = pytest.mark.parametrize("device", TABLES, ids=lambda device: device.__name__)
RH, TEMPERATURE = "ha/sensor/tunnel_humidity/state", "ha/sensor/tunnel_temperature/state"


@every_device
def test_a_retained_or_repeated_message_is_no_fresh_reading(device):
    bench = Bench(device)
    assert bench.hear(bench.messages(14, 90), retained=True) == {}
    bench.wait(1)
    messages = bench.messages(15, 91)
    assert bench.hear(messages) and bench.hear(messages) == {}


@every_device
def test_a_dead_sensor_is_a_fault_and_its_values_end(device):
    bench = Bench(device)
    bench.report(14, 70)
    bench.wait(45)
    assert not bench.failure and not bench.problems
    bench.wait(4 * 60)
    assert bench.standing == {}
    bench.wait(9 * 60 * (device is devices.shelly_gen1))
    assert bench.failure.code == "sensor-silent"
    assert bench.report(15, 71) and not bench.failure


def test_a_gateway_that_restarts_does_not_revive_a_dead_sensor():
    for payload in (devices.zigbee2mqtt(START_S, 14, 70)[0][1], '{"temperature": 14, "humidity": 70}'):
        bench, message = Bench(devices.zigbee2mqtt), [("zigbee2mqtt/tunnel", payload)]
        assert bench.hear(message)
        bench.wait(180)
        assert bench.hear(message) == {} and bench.failure
        bench.restart()
        assert bench.hear(message) == {} and bench.standing == {}


def test_a_message_dated_long_ago_is_not_used_unless_the_nodes_own_clock_is_unset():
    old = devices.things_stack(START_S - 86400, 12, 40)
    bench = Bench(devices.things_stack)
    assert bench.hear(old) == {} and bench.receiver.passed_over == Reason("messages-late", late_s=86400)
    assert Bench(devices.things_stack, is_trusted=False).hear(old)


def test_late_messages_are_passed_over_but_a_clock_set_back_is_followed():
    bench = Bench(devices.tasmota)
    assert bench.report(14, 70)
    assert [bench.hear(devices.tasmota(START_S - back_s, 9, 99)) for back_s in (900, 600, 300)] == [{}] * 3
    readings = []
    for _ in range(3):
        bench.wait(5)
        readings.append(bool(bench.hear(devices.tasmota(bench.now.wall_s - 3600, 14, 71))))
    assert readings == [False, True, True]


@pytest.mark.parametrize(
    ("device", "every"), [(devices.weewx, 5), (devices.chirpstack, 20), (devices.zigbee2mqtt, 60)]
)
@pytest.mark.parametrize("slow_s", [720, 2700, 86400])
def test_a_slow_clock_is_a_fault_until_it_is_set(device, every, slow_s):
    bench = Bench(device)
    for minute in range(0, 360, every):
        assert bench.hear(device(bench.now.wall_s - slow_s, 14, 90)) == {}
        bench.wait(every)
        assert not bench.receiver.is_current(bench.now)
        if minute * 60 >= bench.sensor.longest_silence_s:
            assert bench.cause == "messages-late"
    assert bench.report(14, 91) and not bench.failure and bench.receiver.is_current(bench.now)


@pytest.mark.parametrize("pace_s", [0, 100])
def test_a_backlog_is_no_fault_and_keeps_its_rain(pace_s):
    bench, rain_mm = Bench(devices.weewx), 0
    bench.report(14, 90, dayRain_mm=0)
    bench.wait(48)
    for number in range(1, 10):
        reading = bench.hear(devices.weewx(START_S + 300 * number, 14, 90, dayRain_mm=number))
        rain_mm += reading.get("rain_mm", 0)
        bench.wait(pace_s / 60)
        assert not bench.failure
    bench.wait(15)
    assert not bench.failure
    assert rain_mm + bench.report(14, 90, dayRain_mm=9)["rain_mm"] == 9


def test_hours_of_rain_under_a_slow_clock_do_not_fall_when_it_is_set():
    bench = Bench(devices.weewx)
    for total in range(72):
        bench.hear(devices.weewx(bench.now.wall_s - 720, 14, 90, dayRain_mm=total))
        bench.wait(5)
    assert bench.report(14, 90, dayRain_mm=72)["rain_mm"] == 1


def test_a_message_from_the_future_does_not_shut_out_the_next():
    bench = Bench(devices.things_stack)
    bench.hear(devices.things_stack(START_S + 10**8, 12, 40))
    bench.wait(20)
    assert bench.report(12, 41)


def test_an_hourly_sensor_stands_between_its_reports_and_across_a_restart():
    bench = Bench(devices.zigbee2mqtt)
    bench.report(14, 97)
    bench.wait(70)
    bench.restart()
    assert bench.sensor.is_held and bench.standing == {"air_temp_c": 14, "rh_pct": 97}
    bench.is_trusted = False
    bench.restart()
    assert bench.standing == {}


def test_setting_the_clock_kills_no_sensor():
    bench = Bench(devices.zigbee2mqtt)
    bench.report(14, 97)
    bench.clock_step_s = 3 * 86400
    assert not bench.failure and bench.standing


def test_humidity_that_is_sent_only_on_change_stands_while_the_temperature_moves():
    bench = Bench(devices.statestream)
    assert bench.hear([(RH, "100"), (TEMPERATURE, "9")], retained=True) == {} and bench.standing == {}
    for hour in range(48):
        bench.wait(60)
        assert bench.hear([(TEMPERATURE, str(12 + hour % 3))])["rh_pct"] == 100
    assert not bench.problems and not bench.failure


@pytest.mark.parametrize("every", [1, 10, 60, 110])
def test_a_humidity_that_falls_silent_beside_a_live_temperature_ends_within_ten_hours(every):
    bench = Bench(devices.statestream)
    bench.report(12, 55)
    for turn in range(1, 30 * 60 // every):
        bench.wait(every)
        bench.hear([(TEMPERATURE, str(55 + turn % 3))])
        if not 7 <= turn * every / 60 < 10:
            is_stuck = turn * every / 60 >= 10
            assert ("rh_pct" not in bench.standing, bench.problems) == (is_stuck, ["value-stuck"] * is_stuck)


@pytest.mark.parametrize(("every", "hours"), [(10, 6), (60, 6), (180, 2.2), (1440, 2.2)])
def test_a_dead_zigbee_sensor_is_not_kept_alive_by_other_keys(every, hours):
    bench = Bench(devices.zigbee2mqtt)
    for turn in range(3 * 1440 // every):
        fields = {"temperature": 14, "humidity": 70, "linkquality": turn}
        bench.hear([("zigbee2mqtt/tunnel", json.dumps(fields))])
        if turn * every / 60 >= hours:
            assert "air_temp_c" not in bench.standing and (bench.failure or bench.problems)
        bench.wait(every)
    assert bench.report(15, 71) == {"air_temp_c": 15, "rh_pct": 71}


def test_a_first_shelly_may_sleep_for_twelve_hours_but_only_humid_air_is_held_so_long():
    for rh_pct, standing in [(97, {"air_temp_c": 11, "rh_pct": 97}), (70, {})]:
        bench = Bench(devices.shelly_gen1)
        bench.report(11, rh_pct)
        bench.wait(12 * 60 + 10)
        assert (bench.standing, bench.failure, bench.problems) == (standing, None, [])
        bench.wait(60)
        assert bench.standing == {} and bench.failure


def test_a_lone_hygrometer_may_be_silent_through_a_foggy_night():
    bench = Bench(devices.statestream, ignore=["air_temp_c"])
    bench.hear([(RH, "100")])
    bench.wait(14 * 60)
    assert bench.standing == {"rh_pct": 100} and not bench.failure
    bench.wait(11 * 60)
    assert bench.standing == {} and bench.failure


@pytest.mark.parametrize(
    ("device", "message"),
    [
        (devices.statestream, (RH, "unavailable")),
        (devices.esphome, ("shed/sensor/humidity/state", "nan")),
        (devices.zigbee2mqtt, ("zigbee2mqtt/tunnel", '{"temperature": 14, "humidity": null}')),
    ],
)
def test_a_value_that_fails_ends_at_once(device, message):
    bench = Bench(device)
    bench.report(14, 70)
    assert bench.hear([message]).keys() == {"air_temp_c"} and bench.problems == ["value-missing"]


def test_a_gateways_word_that_a_sensor_is_offline_is_taken():
    bench = Bench(devices.zigbee2mqtt)
    bench.report(14, 70)
    bench.hear([("zigbee2mqtt/tunnel/availability", json.dumps({"state": "offline"}))], retained=True)
    assert bench.failure.code == "sensor-offline" and bench.standing == {}


def test_a_leaf_sensor_that_drops_out_of_a_station_is_missed():
    bench = Bench(devices.ecowitt)
    bench.report(14, 70)
    bench.wait(60)
    bench.report(14, 71, leafwetness_ch1=3)
    assert not bench.problems
    bench.wait(60)
    assert bench.report(14, 72).keys() == {"air_temp_c", "rh_pct"}
    assert bench.problems == ["value-missing"]


def test_the_checks_of_serial_readings_apply():
    bench = Bench(devices.tasmota)
    bench.report(14, 70)
    assert bench.report(44, 70) == {"rh_pct": 70} and bench.problems == ["value-leapt"]
    assert bench.report(14, 655) == {"air_temp_c": 14} and bench.problems == ["value-impossible"]


def test_a_flood_is_merged_without_losing_rain_and_none_counts_twice_after_a_restart():
    bench = Bench(devices.rtl_433)
    readings = [bench.report(14, 95, rain_mm=tips / 10) for tips in range(300)]
    bench.wait(1)
    readings.append(bench.hear([]))
    assert sum(map(bool, readings)) < 40
    assert sum(each.get("rain_mm", 0) for each in readings) == pytest.approx(29.9)
    bench.restart()
    bench.wait(1)
    assert bench.report(14, 95, rain_mm=30)["rain_mm"] == pytest.approx(0.1)
