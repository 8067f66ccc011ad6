import csv

import pytest

from leafwatch.base.errors import InputError
from leafwatch.config.root import load_config
from leafwatch.sim.modbus import ModbusBus
from tests.broker import Subscriber
from tests.site import SCAB, blocks, folder_camera, mqtt, records
from tests.waiting import wait_until

HOUSES = {"a": (97, 16), "b": (60, 20), "c": (55, 21)}


@pytest.fixture
def air_sensors():
    """Writes the sections of three sensors, one in each house, for a node with or without blocks."""
    buses = {
        name: ModbusBus({1: "xy-md02"}, lambda rh=rh, c=c: {"rh_pct": rh, "air_temp_c": c})
        for name, (rh, c) in HOUSES.items()
    }
    with buses["a"], buses["b"], buses["c"]:
        yield lambda in_blocks: "".join(
            f'[[sensors]]\nname = "air-{name}"\nprofile = "xy-md02"\nport = "{bus.port}"\n'
            "every_s = 1800\ntimeout_s = 2\n" + f'block = "{name}"\n' * in_blocks
            for name, bus in buses.items()
        )


def levels(node):
    return {block.name: block.risks["apple-scab"].level for block in node.status.current.blocks}


def test_each_block_has_its_own_hours_risks_and_alerts(site, broker, air_sensors, leafwatch):
    camera = folder_camera() + 'block = "B"'
    config = site.configure(mqtt(broker.port), blocks(*HOUSES), air_sensors(True), camera, SCAB)
    site.drop_photo("spots.jpg")
    with Subscriber(broker.port) as subscriber, site.running() as node:
        site.wait(hours=8)
        assert levels(node) == {"a": "high", "b": "none", "c": "none"}
        wait_until(lambda: len(subscriber.json("hour/c")) == 8)
        wait_until(lambda: subscriber.json("risk/a/apple-scab")[-1]["level"] == "high")
    high = [(each["block"], each["kind"]) for each in subscriber.json("alert") if each["level"] == "high"]
    assert high == [("b", "symptom"), ("a", "infection")]
    assert {(hour["block"], hour["rh_pct"]) for hour in subscriber.json("hour/c")} == {("c", 55)}
    assert (
        subscriber.json("photo/row-3")[0]["block"] == subscriber.json("risk/b/apple-scab")[0]["block"] == "b"
    )
    with site.running() as node:
        assert levels(node) == {"a": "high", "b": "none", "c": "none"}
    leafwatch("export", site.folder / "stick", "--config", config)
    with (site.folder / "stick" / "hours-b.csv").open(encoding="utf-8-sig") as file:
        assert [row["rh_pct"] for row in csv.DictReader(file)] == ["60.0"] * 8


def test_in_one_block_the_most_humid_sensor_decides_and_blocks_are_suggested(site, air_sensors, leafwatch):
    site.configure(air_sensors(False), SCAB)
    with site.running() as node:
        site.wait(hours=8)
        assert {(hour["rh_pct"], hour["air_temp_c"]) for hour in records(node, "hour")} == {(97, 16)}
        assert levels(node) == {None: "high"}
        (fault,) = records(node, "alert", kind="fault")
    assert "air-a and air-c disagree" in fault["message"] and "block of its own" in fault["message"]
    config = site.configure(blocks(*HOUSES), air_sensors(True), SCAB)
    for name in HOUSES:
        leafwatch("answer", name, "--was", "house-1", "--config", config)
    with site.running() as node:
        site.wait(hours=1)
        assert node.status.current.faults == {}
        assert levels(node)["a"] == "high"  # the season so far is not lost
        assert len(records(node, "alert", kind="infection", level="high")) == 1


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["spray"], 'name the block (--block): a, b, or "all"'),
        (["spray", "--block", "hous"], 'no block is called "hous"'),
        (["spray", "--block", "A"], "against apple-scab"),
        (["spray", "--crop", "grape"], "against grey-mould, grape-downy-mildew"),
        (["spray", "--block", "a", "--crop", "grape"], "grape is not watched there"),
        (["spray", "--disease", "apple-scab"], "against apple-scab."),
        (["spray", "--block", "all"], "grape-downy-mildew"),
        (["stage", "bloom"], "name the crop (--crop): apple, grape"),
        (["stage", "green", "tip", "--block", "a"], "Logged green tip for apple"),
    ],
)
def test_an_entry_names_its_block_or_crop_when_there_are_several(site, leafwatch, arguments, said):
    crops = '[[crops]]\nname = "apple"\nblock = "a"\n[[crops]]\nname = "grape"\nblock = ["b"]'
    assert said in leafwatch(*arguments, "--config", site.configure(blocks("a", "b"), crops)).output


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ([blocks("a", "b"), folder_camera()], 'cameras #1: say where it is, as in block = "a"'),
        ([blocks("north"), SCAB + 'block = "nrth"'], 'no block is called "nrth"; did you mean "north"'),
        ([SCAB + 'block = "a"'], 'add [[blocks]] with name = "a"'),
        ([blocks("a", "A")], 'two blocks are named "a"'),
    ],
)
def test_a_block_that_is_unclear_is_refused(site, sections, message):
    with pytest.raises(InputError) as refusal:
        load_config(site.configure(*sections))
    assert message in str(refusal.value)


def test_a_spray_on_one_crop_does_not_cover_a_disease_that_another_shares(site, leafwatch):
    config = site.configure('[[crops]]\nname = "apple"\n[[crops]]\nname = "pear"')
    said = leafwatch("spray", "--crop", "apple", "--config", config).output
    assert "apple-scab" in said and "fire-blight" not in said
    refused = leafwatch("spray", "--disease", "pear-scab", "--disease", "erly", "--config", config)
    assert (
        refused.exit_code == 1
        and "against apple scab" in leafwatch("undo", "spray", "--config", config).output
    )
