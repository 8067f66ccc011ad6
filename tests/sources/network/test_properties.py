"""Each profile under cut, oversized, wrongly typed and shuffled messages."""

import json
from urllib.parse import parse_qsl, urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.sources.network import devices
from tests.sources.network.devices import START_S, TABLES, Bench, expected

every_device = pytest.mark.parametrize("device", TABLES, ids=lambda device: device.__name__)
DATED = ["zigbee2mqtt", "tasmota", "rtl_433", "weewx", "things_stack", "chirpstack", "ecowitt"]
NO_NUMBERS = [None, True, False, "", "nan", "inf", "1e999", "1_0", "٣", "0x10", "14 C", [], [14], {"a": 14}]
NO_NUMBERS += [
    10**400,
    float("nan"),
    float("inf"),
    "\ud800",
    "9999-99-99T00:00:00Z",
    "0001-01-01T00:00+23:59",
]
few = settings(max_examples=25)


def is_true_of(device, reading, *sent):
    return all(
        any(value == pytest.approx(expected(device, *each).get(name), abs=0.01) for each in sent)
        for name, value in reading.items()
    )


def spoiled(value, draw, key=None):
    """With parts replaced by what is no number, except those that say which unit the rest is in."""
    if key not in ("TempUnit", "usUnits") and draw(st.integers(0, 3)) == 3:
        return draw(st.sampled_from(NO_NUMBERS))
    return (
        {key: spoiled(each, draw, key) for key, each in value.items()} if isinstance(value, dict) else value
    )


@every_device
@few
@given(data=st.data())
def test_wrong_types_invent_no_reading(device, data):
    bench, messages = Bench(device), []
    for topic, payload in bench.messages(14.3, 92):
        if device is devices.ecowitt:
            fields = {key: ascii(spoiled(each, data.draw)).strip("'") for key, each in parse_qsl(payload)}
            payload = urlencode(fields)
        elif "unit" not in topic:
            payload = json.dumps(spoiled(json.loads(payload), data.draw))
        messages.append((topic, payload))
    assert is_true_of(device, bench.hear(messages) | bench.standing, (14.3, 92))
    bench.restart()


@every_device
def test_cut_json_and_oversized_messages_give_nothing(device):
    bench = Bench(device)
    for topic, payload in bench.messages(14.3, 92):
        # MQTT frames each message, so only a sender can cut one; a bare number or a form cannot show it.
        cuts = [payload[:end] for end in range(len(payload))] if payload.startswith("{") else []
        for bad in [*cuts, payload + " " * 70_000, "[" * 60_000, '{"a":' * 10_000, "9" * 60_000]:
            assert bench.hear([(topic, bad)]) == {}
    assert bench.report(14.3, 92)


@every_device
@few
@given(noise=st.lists(st.binary(max_size=40).filter(lambda each: not any(48 <= b <= 57 for b in each))))
def test_noise_gives_nothing(device, noise):
    bench = Bench(device)
    assert bench.hear([(topic, each) for topic in bench.receiver.topics for each in noise]) == {}


@pytest.mark.parametrize("name", DATED)
@few
@given(order=st.lists(st.integers(0, 8), max_size=20))
def test_messages_out_of_order_never_take_the_reading_back(name, order):
    device, newest = getattr(devices, name), -1
    bench = Bench(device)
    bench.wait(9)
    for minute in order:
        reading = bench.hear(device(START_S + 60 * minute, 10 + minute, 80))
        assert reading == (
            pytest.approx(expected(device, 10 + minute, 80), abs=0.01) if minute > newest else {}
        )
        newest = max(newest, minute)


@every_device
def test_memory_does_not_grow_with_the_messages(device):
    bench, sizes = Bench(device), []
    for number in range(400):
        bench.wait(1)
        bench.report(14 + number % 2, 80)
        bench.hear(
            [(topic, json.dumps({f"k{number}": number})) for topic in [*bench.receiver.topics, f"t{number}"]]
        )
        sizes.append(len(repr(vars(bench.receiver))))
    assert max(sizes[200:]) < max(sizes[:20]) + 50
