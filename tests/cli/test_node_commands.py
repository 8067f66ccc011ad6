import csv
import json
import shutil
import subprocess
import sys

import pytest

from leafwatch.sim.leaves import DRAWN_MODEL
from leafwatch.store.folder import locked
from tests.broker import Mosquitto, free_port
from tests.site import SCAB, folder_camera, mqtt, records, sensors


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def demo(*options):
    command = [sys.executable, "-m", "leafwatch", "demo", "--json", *options]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Traceback" not in done.stderr
    return [line for line in json_lines(done.stdout) if line["topic"].endswith("/alert")], done.stderr


def test_the_demo_shows_both_kinds_of_alert():
    alerts, said = demo()
    assert [alert["kind"] for alert in alerts if alert["level"] == "high"] == ["infection", "symptom"]
    assert "sprayed" in next(alert for alert in alerts if alert["level"] == "high")["evidence"]
    assert "outlook: " in said and "advice on Apple scab: Protect" in said
    assert "drawn" in said and "synthetic" in said and "http://127.0.0.1" in said


def test_the_demo_plays_a_record(tmp_path):
    rows = [f"2026-05-04T{hour:02}:00:00+02:00,18,80,{0.5 * (3 <= hour < 12)}" for hour in range(20)]
    (tmp_path / "day.csv").write_text("\n".join(["time,air_temp_c,rh_pct,leaf_wet_fraction", *rows]))
    alerts, _ = demo("--weather", tmp_path / "day.csv")
    high = [(alert["kind"], alert["time"]) for alert in alerts if alert["level"] == "high"]
    assert high[0] == ("infection", "2026-05-04T07:00:00Z")
    assert not [alert for alert in alerts if alert["kind"] == "fault"]


def test_the_demo_names_a_model_that_does_not_exist():
    command = [sys.executable, "-m", "leafwatch", "demo", "--model", "olvie"]
    assert subprocess.run(command, capture_output=True, text=True).stderr.startswith("Error: olvie: no such")


def doctor(leafwatch, config):
    result = leafwatch("doctor", "--json", "--config", config)
    findings = {line["part"]: line for line in json_lines(result.stdout)}
    faults = {part: line["message"] for part, line in findings.items() if line["status"] == "fault"}
    assert result.exit_code == bool(faults)
    return findings, faults


def test_doctor_passes_a_sound_node_and_stores_nothing(site, broker, leafwatch):
    site.drop_photo("a.jpg")
    config = site.configure(mqtt(broker.port), sensors(site.bus.port), folder_camera(), SCAB)
    findings, faults = doctor(leafwatch, config)
    assert faults == {}
    assert "air temperature 19.5 °C" in findings["sensor/air"]["message"]
    assert "CPUExecutionProvider, and sees scab" in findings["camera/row-3"]["message"]
    assert not (site.folder / "data").exists()


def test_doctor_names_every_fault(site, leafwatch):
    site.inbox.rmdir()
    leaf_only = sensors(site.folder / "ttyUSB9").rpartition("[[sensors]]")[0]
    _, faults = doctor(leafwatch, site.configure(mqtt(free_port()), leaf_only, folder_camera(), SCAB))
    assert faults.keys() == {"sensor/leaf", "camera/row-3", "diseases", "broker"}
    assert "ttyUSB9" in faults["sensor/leaf"] and "needs air temperature" in faults["diseases"]


def test_doctor_notices_a_refusing_broker_and_two_runtimes(site, tmp_path, leafwatch, monkeypatch):
    (tmp_path / "onnxruntime_gpu-1.23.0.dist-info").mkdir()
    (tmp_path / "onnxruntime_gpu-1.23.0.dist-info" / "METADATA").write_text("Name: onnxruntime-gpu\n")
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "acl").write_text("topic read #\n")
    with Mosquitto(tmp_path, f"acl_file {tmp_path / 'acl'}") as broker:
        _, faults = doctor(leafwatch, site.configure(mqtt(broker.port), folder_camera()))
    assert "access list" in faults["broker"] and "overwrite each other" in faults["runtime"]


def test_an_export_holds_records_and_photos_and_replays_to_the_same_alerts(site, leafwatch):
    config = site.configure(sensors(site.bus.port), folder_camera(), SCAB)
    site.drop_photo("=SUM(A1).jpg")
    stick = site.folder / "stick"
    with site.running() as node:
        site.wait(hours=24)
        assert leafwatch("export", stick, "--config", config).exit_code == 0
        infections = records(node, "alert", kind="infection")
    with (stick / "verdicts.csv").open(encoding="utf-8-sig") as file:
        (verdict,) = csv.DictReader(file)
    assert (verdict["file"], verdict["label"]) == ("'=SUM(A1).jpg", "scab")
    assert (stick / "photos" / verdict["kept_as"]).read_bytes() == (site.inbox / "=SUM(A1).jpg").read_bytes()
    replayed = json_lines(leafwatch("replay", stick / "hours.csv", "--config", config, "--json").stdout)
    assert [line["id"] for line in replayed if line["type"] == "alert"] == [each["id"] for each in infections]

    config.write_text(config.read_text().replace("house-1", "house-2"))
    assert "holds the export of house-1" in leafwatch("export", stick, "--config", config).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["spray", "--disease", "aple-scab"], 'did you mean "apple-scab"?'),
        (["spray", "--at", "2999-01-01"], "not in the recent past"),
        (["spray", "--protects-days", "nan"], "0 to 90 days"),
        (["scout", "blast", "12"], 'no model of "blast"'),
        (["export", "stick"], "holds no records"),
        (["models", "install", __file__], "not a whole"),
    ],
)
def test_a_wrong_entry_is_refused(site, leafwatch, arguments, message):
    result = leafwatch(*arguments, "--config", site.configure(SCAB))
    assert result.exit_code == 1 and message in result.stderr


def test_a_model_is_installed_beside_a_namesake_of_another_task(site, leafwatch):
    (site.folder / "olive.onnx").write_bytes(b"the survey")
    survey = '[[surveys]]\nname = "anthracnose"\nmodel = "olive.onnx"\nvalues = {}'
    config = site.configure(folder_camera("olive"), survey)
    result = leafwatch("models", "install", DRAWN_MODEL, "--as", "Olive", "--config", config)
    assert "It now serves camera row-3.\n" in result.stdout
    assert (site.folder / "data/models/olive.onnx").read_bytes() == DRAWN_MODEL.read_bytes()
    assert (site.folder / "olive.onnx").read_bytes() == b"the survey"


def test_a_forecast_may_be_scouted_in_any_letter_case(site, leafwatch):
    config = site.configure('[[forecasts]]\nname = "blast"\nmodel = "blast.onnx"')
    assert leafwatch("scout", "BLAST", 12, "--config", config).exit_code == 0
    assert "Blast: severity 12" in leafwatch("undo", "scouting", "--config", config).stdout


def test_a_round_logs_each_verdict(site, leafwatch, caplog):
    site.drop_photo("first.jpg", "healthy")
    assert leafwatch("run", "--once", "--config", site.configure(folder_camera())).exit_code == 0
    assert "Camera row-3: 'first.jpg' is healthy" in caplog.messages


def test_models_lists_shipped_and_installed_ones(site, leafwatch):
    config = site.configure()
    assert "Nothing uses it yet" in leafwatch("models", "install", DRAWN_MODEL, "--config", config).stdout
    listed = {
        line["name"]: line for line in json_lines(leafwatch("models", "--json", "--config", config).stdout)
    }
    assert listed["olive"]["task"] == listed["drawn"]["task"] == "leaf"


def test_a_product_typed_in_another_encoding_does_not_stop_the_risks(site, leafwatch):
    config = site.configure(sensors(site.bus.port), SCAB)
    refused = leafwatch("spray", "--product", "Cupr\udce9", "--config", config)
    with site.running() as node:
        assert "apple-scab" in node.status.current.block().risks
    assert refused.exit_code == 1 and "UTF-8" in refused.stderr


def test_an_export_overwrites_no_file_of_the_growers_own(site, leafwatch):
    config = site.configure(SCAB)
    leafwatch("spray", "--config", config)
    (own := site.folder / "sprays.csv").write_text("my own book")
    refused = leafwatch("export", site.folder, "--config", config)
    assert own.read_text() == "my own book"
    assert refused.exit_code == 1 and "sprays.csv" in refused.stderr


def test_a_second_export_into_a_folder_is_refused_until_the_first_has_ended(site, leafwatch):
    config = site.configure(SCAB)
    leafwatch("spray", "--config", config)
    with locked(site.inbox, "busy"):
        refused = leafwatch("export", site.inbox, "--config", config)
    assert refused.exit_code == 1 and not list(site.inbox.iterdir())
    assert leafwatch("export", site.inbox, "--config", config).exit_code == 0


def test_doctor_goes_on_after_a_damaged_database(site, leafwatch):
    config = site.configure(sensors(site.bus.port), SCAB)
    with site.running() as node:
        site.wait(hours=1)
    whole = node.store.file.path.read_bytes()
    node.store.file.path.write_bytes(whole[:4096] + bytes(len(whole) - 4096))
    findings = json_lines(leafwatch("doctor", "--json", "--config", config).stdout)
    statuses = {finding["part"]: finding["status"] for finding in findings}
    assert (statuses["storage"], statuses.get("sensor/leaf")) == ("fault", "ok")


def test_a_path_in_the_home_of_nobody_is_a_mistake(site, leafwatch):
    result = leafwatch("doctor", "--config", site.configure(node='data_dir = "~leafwatch-data"'))
    assert result.exit_code == 1 and "node, data_dir: " in result.stderr


def test_an_export_never_overwrites_what_the_node_has_lost(site, leafwatch):
    config, stick = site.configure(sensors(site.bus.port, every_s=3600)), site.folder / "stick"
    for hours, is_new_card in [(5, True), (1, True), (7, True), (2, False)]:
        if is_new_card:
            shutil.rmtree(site.folder / "data", ignore_errors=True)
        with site.running():
            site.wait(hours=hours)
        assert leafwatch("export", stick, "--config", config).exit_code == 0
    lines = {path.name: len(path.read_bytes().splitlines()) for path in stick.glob("*.csv")}
    assert lines == {"hours-earlier-1.csv": 6, "hours-earlier-2.csv": 2, "hours.csv": 10}


def test_a_model_can_be_installed_under_the_name_that_the_configuration_awaits(site, leafwatch):
    config = site.configure(folder_camera("mine"))
    assert "mine: no such model" in leafwatch("doctor", "--config", config).stderr
    installed = leafwatch("models", "install", DRAWN_MODEL, "--as", "mine", "--config", config)
    assert installed.stdout.endswith("It now serves camera row-3.\n")


def test_a_node_that_watches_nothing_does_not_pass(site, leafwatch):
    _, faults = doctor(leafwatch, site.configure(sensors(site.bus.port)))
    assert "watches for no disease" in faults["crops"]
