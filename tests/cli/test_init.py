import os
import pty
import subprocess
import sys
from contextlib import closing

import pytest

from leafwatch.config.root import load_config
from leafwatch.sim.leaves import draw_leaf
from leafwatch.sim.modbus import ModbusBus
from leafwatch.store.entries import read_diary
from leafwatch.store.store import Store
from tests.broker import free_port
from tests.ntfy import Ntfy
from tests.sources.network import devices
from tests.sources.network.rig import publish

APPLES = ["--id", "farm", "--setting", "field", "--crop", "Apple"]


def stages(config, site):
    with closing(Store(config.node.data_dir, "reader")) as store:
        return [(each.crop, each.stage) for each in read_diary(store, site).stages]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "node.toml"


@pytest.fixture
def init(leafwatch, path):
    return lambda *flags: leafwatch("init", "--config", path, *flags)


@pytest.fixture
def two_on_broker(broker):
    for name in ("tunnel", "bathroom"):
        publish(broker, devices.zigbee2mqtt(0, 14, 92, name), retain=True)
    return ["--broker", f"127.0.0.1:{broker.port}", "--wait-s", "1.5"]


def test_flags_lead_to_a_test_push_and_a_node_that_runs(init, path, tmp_path, leafwatch):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos" / "leaf.jpg").write_bytes(draw_leaf("scab", 1))
    with ModbusBus({1: "renke-rs-ym", 2: "xy-md02"}) as bus, Ntfy(tmp_path) as ntfy:
        found = ["--port", bus.port, "--addresses", "1-2", "--camera", tmp_path / "photos"]
        result = init(
            *APPLES, *found, "--notify", ntfy.url(), "--latitude", -41.2, "--longitude", 173, "--page"
        )
        assert result.exit_code == 0, result.stderr
        assert (
            "air temperature 18 °C, relative humidity 60 %" in result.stdout
            and "Model symptoms" in result.stdout
        )
        assert ["test message" in each["message"] for each in ntfy.messages()] == [True]
        assert leafwatch("run", "--once", "--config", path).exit_code == 0
    config = load_config(path)
    assert {each.name: each.profile for each in config.sensors} == {"leaf": "renke-rs-ym", "air": "xy-md02"}
    assert (config.node.latitude, config.cameras[0].type, config.weather_forecast) == (-41.2, "folder", None)
    assert config.web.password.get_secret_value() in result.stdout
    assert path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(("units", "shown"), [("us", "41 °F"), ("metric", "5.2 °C")])
def test_readings_are_shown_in_the_chosen_units(init, path, broker, leafwatch, units, shown):
    publish(broker, devices.tasmota(0, 5.1667, 80), retain=True)
    flags = ["--broker", f"127.0.0.1:{broker.port}", "--wait-s", 3, "--units", units]
    with ModbusBus({1: "xy-md02"}, lambda: {"air_temp_c": 5.2}) as bus:
        printed = init(*APPLES, *flags, "--topic", "tele/#", "--port", bus.port, "--addresses", 1).stdout
        examined = leafwatch("doctor", "--config", path).stdout
        read = leafwatch("sensors", "read", bus.port, "--profile", "xy-md02", "--units", units).stdout
    scanned = leafwatch("sensors", "scan", *flags).stdout
    texts = (printed, path.read_text(), examined, read, scanned)
    assert [text.count(f"air temperature {shown},") for text in texts] == [2, 2, 2, 1, 1]


def test_a_brokers_sensors_are_taken_only_when_named(init, path, two_on_broker):
    assert "--use bathroom" in init(*APPLES, *two_on_broker).stdout and not load_config(path).sensors
    blocks = [
        "--block",
        "north",
        "--block",
        "south",
        "--setting",
        "south=greenhouse",
        "--crop",
        "south=tomato",
    ]
    assert init(*APPLES, *two_on_broker, *blocks, "--use", "tunnel=south", "--force").exit_code == 0
    north, south = load_config(path).all_blocks
    assert (north.site.setting, north.sensors) == ("field", [])
    assert (south.site.setting, [each.name for each in south.sensors]) == ("greenhouse", ["tunnel"])
    assert {crop.name for crop in south.site.crops} == {"apple", "tomato"}
    assert path.with_name("node-old-1.toml").exists()


def test_a_sensor_that_is_named_after_a_block_goes_there(init, path, two_on_broker):
    result = init(*APPLES, *two_on_broker, "--block", "yard", "--block", "tunnel", "--use", "tunnel")
    assert "Nothing watches yard yet" in result.stdout
    assert [each.block for each in load_config(path).sensors] == [("tunnel",)]


def test_at_a_terminal_it_asks_and_asks_again_after_a_slip(path, two_on_broker):
    answers = [
        *["Hof Müller", "europe/zurch", "europe/zurich", "46,4 6,2", "46.40 N, 6.23 W", "US", "a, b"],
        *["greenhouse", "tomatto", "tomato", "", "field", "apple, pear", "blom", "bloom", ""],
        *["Score", "a week", "7,5", "96", "apple scab", ""],  # the products
        *["grower@example.org", "y", "n", ""],  # the forecast, the broker's sensors, Ecowitt, cameras
        *["y", "house", "c", "a", "", "n"],  # the sensor, the push, the page
    ]
    ours, theirs = pty.openpty()
    os.write(ours, "\n".join([*answers, ""]).encode())
    command = [sys.executable, "-m", "leafwatch", "init", "--config", path, *two_on_broker]
    result = subprocess.run(
        [*command, "--topic", "zigbee2mqtt/tunnel"], stdin=theirs, capture_output=True, text=True, timeout=120
    )
    os.close(ours), os.close(theirs)
    assert result.returncode == 0, result.stdout + result.stderr
    assert 'did you mean "Europe/Zurich"' in result.stdout and "relative humidity 92 %" in result.stdout
    config = load_config(path)
    assert (config.node.id, config.node.longitude, config.node.units) == ("Hof Müller", -6.23, "us")
    assert [(each.name, each.block) for each in config.sensors] == [("house", ("a",))]
    (score,) = config.products
    assert (score.protects_days, score.curative_hours, score.diseases) == (7.5, 96, ["apple-scab"])
    assert [stages(config, site) for site in config.sites] == [[], [("apple", "bloom")]]
    assert config.weather_forecast.contact == "grower@example.org" and config.web is None


@pytest.mark.parametrize(
    ("flags", "cure"),
    [
        (["--crop", "apple"], "--setting: choose from field, greenhouse"),
        (["--setting", "field"], "--crop: name at least one"),
        ([*APPLES, "--crop", "west=pear"], "add --block west"),
        ([*APPLES, "--stage", "planted"], "--stage: no growth stage"),
        ([*APPLES, "--product", "Score:700"], "--product: Input should be less than or equal to 90"),
        ([*APPLES, "--latitude", "46"], "together"),
        ([*APPLES, "--forecast", "a@example.org"], "needs --latitude"),
        ([*APPLES, "--use", "air"], "the scan found nothing"),
        ([*APPLES, "--notify", "hunter2"], "give an Apprise URL"),
        ([*APPLES, "--broker", "mqtt://me:hunter2/x@127.0.0.1"], "%40"),
    ],
)
def test_a_mistake_names_its_flag_and_writes_nothing(init, path, flags, cure):
    result = init(*flags)
    assert result.exit_code == 1 and cure in result.stderr and "hunter2" not in result.output
    assert not path.exists()


def test_a_push_that_fails_is_an_error_but_loses_no_answer(init, path):
    result = init(*APPLES, "--notify", f"ntfy://127.0.0.1:{free_port()}/phone")
    assert result.exit_code == 1 and "test push failed" in result.stderr and load_config(path).notify


def test_a_camera_that_fails_loses_no_answer(init, path):
    cameras = ["--camera", f"http://me:hunter2@127.0.0.1:{free_port()}/", "--camera", "no-folder"]
    result = init(
        *APPLES, *cameras, "--stage", "apple=petal fall", "--product", "Captan", "--product", "Score::96"
    )
    assert result.exit_code == 1 and result.stderr.count("--camera") == 2 and "hunter2" not in result.output
    config = load_config(path)
    assert [each.type for each in config.cameras] == ["http"]
    assert [(each.name, each.curative_hours) for each in config.products] == [("Captan", 0), ("Score", 96)]
    assert stages(config, config.sites[0]) == [("apple", "fruit-set")]


def test_a_configuration_is_not_overwritten(init, path):
    path.write_text("mine")
    assert "--force" in init(*APPLES).stderr and path.read_text() == "mine"
