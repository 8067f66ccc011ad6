import json
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest
import tomli
from jsonschema import Draft202012Validator, ValidationError
from paho.mqtt.client import topic_matches_sub

from leafwatch.records.messages import MESSAGES
from tests.broker import Mosquitto, Subscriber, free_port
from tests.fleet.support import alert, send
from tests.site import NOON, SCAB, Site, blocks, folder_camera, mqtt, sensors
from tests.waiting import wait_until

ROOT = Path(__file__).parents[2]


def committed(name):
    return json.loads((ROOT / "docs" / "schemas" / f"{name}.json").read_text("utf-8"))


@pytest.fixture(scope="module", params=[None, "north"])
def messages(tmp_path_factory, request):
    """The topic and fields of all the JSON that a real node sends in a morning, with a block or none."""
    site = Site(tmp_path_factory.mktemp("site"), NOON.replace(hour=7))
    forecast = f'[weather_forecast]\nservice = "open-meteo"\nurl = "http://127.0.0.1:{free_port()}"'
    sections = blocks(*filter(None, [request.param])), forecast, folder_camera(), SCAB
    with site.bus, Mosquitto(site.folder) as broker, Subscriber(broker.port) as subscriber:
        place = 'timezone = "UTC"\nsetting = "greenhouse"\nlatitude = 46.4\nlongitude = 6.2'
        site.configure(mqtt(broker.port), sensors(site.bus.port), *sections, node=place)
        site.drop_photo("leaf.jpg")
        site.drop_photo("broken.jpg", photo=b"no photo", seed=2)
        with site.running():
            site.wait(hours=2)
            wait_until(
                lambda: {topic.split("/")[2] for topic, _ in list(subscriber.messages)} > set(MESSAGES)
            )
        wait_until(lambda: b"offline" in subscriber.payloads("status"))
    return [(topic, json.loads(text)) for topic, text in subscriber.messages if not topic.endswith("status")]


def test_the_committed_schemas_are_current(leafwatch):
    printed = [json.loads(line) for line in leafwatch("schema", "--json").stdout.splitlines()]
    assert {path.stem for path in (ROOT / "docs" / "schemas").iterdir()} == set(MESSAGES)
    for schema in printed:
        Draft202012Validator.check_schema(schema)
        assert schema == committed(schema["title"]), "run `leafwatch schema --out docs/schemas`"


def test_the_command_prints_one_schema_or_writes_files(leafwatch, tmp_path):
    leafwatch("schema", "--out", tmp_path)
    assert leafwatch("schema", "risk").stdout == (tmp_path / "risk.json").read_text("utf-8")
    assert 'did you mean "alert"' in leafwatch("schema", "alerts").stderr


def test_a_real_nodes_messages_fit_the_schemas(messages):
    assert {topic.split("/")[2] for topic, _ in messages} == set(MESSAGES)
    for topic, fields in messages:
        schema = committed(topic.split("/")[2])
        Draft202012Validator({**schema, "additionalProperties": False}).validate(fields)
    with pytest.raises(ValidationError):
        Draft202012Validator(committed("alert")).validate(alert(1) | {"level": "dire"})


def test_the_example_subscriber_prints_each_alert_once(broker):
    command = [sys.executable, ROOT / "examples" / "subscriber.py", "127.0.0.1", str(broker.port)]
    send(broker, "leafwatch/a/alert", alert(0), retain=True)  # shows when it has subscribed
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "a high Alert 0.\n"
            for number in (0, 1):
                send(broker, "leafwatch/a/alert", alert(number))
            assert process.stdout.readline() == "a high Alert 1.\n"
        finally:
            process.kill()


def test_the_telegraf_recipe_names_the_topics_and_fields_that_a_node_sends(messages):
    """Telegraf itself is in neither Debian nor conda-forge, so this reads the recipe and does not run it."""
    measurements = set()
    for consumer in tomli.loads((ROOT / "examples" / "telegraf.conf").read_text())["inputs"]["mqtt_consumer"]:
        taken = [each for each in messages if any(topic_matches_sub(t, each[0]) for t in consumer["topics"])]
        for topic, fields in taken:
            (parsing,) = (
                each for each in consumer["topic_parsing"] if topic_matches_sub(each["topic"], topic)
            )
            tags = dict(zip(parsing["tags"].split("/"), topic.split("/"), strict=True))
            assert tags["node"] == "house-1"
            assert tags.get("block") == fields.get("block") or topic.endswith("/alert")
            levels = dict(zip(parsing["measurement"].split("/"), topic.split("/"), strict=True))
            measurements.add(levels["measurement"])
            datetime.strptime(fields[consumer["json_time_key"]], "%Y-%m-%dT%H:%M:%S%z")
        named = {*consumer.get("tag_keys", []), *consumer["json_string_fields"]}
        assert named <= {name for _, fields in taken for name in fields}
    assert measurements == {"hour", "alert", "sensor", "risk"}
