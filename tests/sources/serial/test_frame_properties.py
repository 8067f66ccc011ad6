"""Every parser gets split, noisy and random bytes: no crash, no wrong value, no buffer without a bound."""

import math
import struct
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafwatch.base.errors import DeviceError
from leafwatch.base.quantities import QUANTITIES
from leafwatch.sim.instruments import simulator_for
from leafwatch.sources.checks import History, Numbers, check
from leafwatch.sources.serial import sdi12
from leafwatch.sources.serial.davis import Davis, find_loop, find_setup
from leafwatch.sources.serial.lines import LONGEST_LINE, Lines, LineSplitter, header_conflict, parse_line
from leafwatch.sources.serial.modbus import Modbus, Request, find_replies, with_crc
from leafwatch.sources.serial.port import BUFFER_BYTES
from tests.sources.serial.rig import HASTY_S, START, Wire, read_once, sensor

AIR = sensor("lines", values=["air_temp_c", "rh_pct"])
DRIVERS = {"sensecap-s700": Modbus, "atmos-41": sdi12.Sdi12, "davis-vantage": Davis}

noise = st.binary(max_size=40)
piece_sizes = st.lists(st.integers(1, 30), min_size=1, max_size=10)
requests = st.builds(
    Request, st.integers(1, 247), st.sampled_from([3, 4]), st.integers(0, 0xFF00), st.integers(1, 125)
)
# Random bytes seldom get past a parser's first test; these reach its depths.
WORDS = (
    b'0 1 + - . , ; : ! " { } [ e999 nan 9999999999 rh_pct "air_temp_c": LOO \x06 \x14\x04\x40 \x14\x84 \0'
)
babble = st.lists(st.sampled_from([*WORDS.split(), b"\r\n", b"\n\r", b" ", b"\t"]) | noise).map(b"".join)


def answering(profile):
    """A simulator's replies, without its terminal."""
    device, replies = simulator_for([sensor(profile)]), []
    device.send, device.is_at_baud = replies.append, lambda baud: True

    def answer(request):
        replies.clear()
        device.hear(request)
        return b"".join(replies)

    return answer


def read(profile, answer, sizes=(1000,)):
    return DRIVERS[profile](Wire(answer, sizes)).read(sensor(profile))


@pytest.mark.parametrize("profile", DRIVERS)
@given(before=noise, sizes=piece_sizes, echoes=st.booleans())
def test_a_split_reply_after_noise_is_read_right(profile, before, sizes, echoes):
    answer = answering(profile)
    before += b"\n" if profile == "atmos-41" else b""  # noise inside a line spoils that line

    def noisy(request):
        return before + (request if echoes else b"") + answer(request)

    assert read(profile, noisy, sizes) == read(profile, answering(profile))


@pytest.mark.parametrize("profile", DRIVERS)
@given(at=st.integers(0, 99), flip=st.integers(1, 255), is_cut=st.booleans(), sizes=piece_sizes)
def test_a_damaged_reply_is_never_read_wrong(profile, at, flip, is_cut, sizes):
    answer = answering(profile)

    def damaged(request):
        reply = bytearray(answer(request))
        if at < len(reply):
            reply[at : at + 1] = b"" if is_cut else [reply[at] ^ flip]
        return bytes(reply)

    with suppress(DeviceError):
        assert read(profile, damaged, sizes) == read(profile, answering(profile))


@pytest.mark.parametrize("profile", DRIVERS)
@given(heard=babble, sizes=piece_sizes)
def test_babble_is_no_reading(profile, heard, sizes):
    with pytest.raises(DeviceError):
        read(profile, lambda request: heard, sizes)


@given(requests, st.data(), noise, noise)
def test_any_modbus_reply_is_found(request, data, before, after):
    reply = with_crc(
        request.reply_start + data.draw(st.binary(min_size=2 * request.amount, max_size=2 * request.amount))
    )
    assert find_replies(request, before + request.frame + reply + after) == [reply]


@given(requests, st.integers(0, 8))
def test_no_part_of_an_echo_is_a_modbus_reply(request, length):
    assert find_replies(request, request.frame[:length]) == []


@given(st.lists(st.decimals(-9999, 9999, places=3), max_size=9))
def test_any_sdi12_values_are_read_back(numbers):
    line = ("0" + "".join(f"{number:+}" for number in numbers)).encode()
    assert sdi12.parse_values(line + sdi12.crc_characters(line), True) == list(map(float, numbers))


@given(babble)
def test_parsers_take_anything(heard):
    assert all(map(math.isfinite, sdi12.parse_values(sdi12.without_echo(heard), has_crc=False) or []))
    assert (sdi12.parse_promise(heard) or (0, 0)) <= (999, 99)
    assert len("".join(sdi12.parse_identity(heard) or "")) <= 17
    assert len(find_loop(heard) or b"") in (0, 99)
    assert len(find_setup(heard) or b"") in (0, 3)
    for line in LineSplitter().feed(heard + b"\n"):
        assert parse_line(line, AIR.device).keys() <= {"air_temp_c", "rh_pct"}
        assert header_conflict(line, AIR.device) in (None, "air_temp_c", "rh_pct")


@given(babble, piece_sizes)
def test_lines_do_not_depend_on_how_they_are_split(heard, sizes):
    wire, splitter = Wire(None, sizes), LineSplitter()
    wire.coming = heard
    assert [line for piece in wire.listen(0) for line in splitter.feed(piece)] == LineSplitter().feed(heard)


@given(noise, piece_sizes)
def test_a_split_line_after_noise_is_read_right(before, sizes):
    wire = Wire(None, sizes)
    wire.coming = b"#" + before.translate(None, b"\r\n") + b"\r\n-1.5,80\r\n"
    assert Lines(wire).read(AIR) == {"air_temp_c": -1.5, "rh_pct": 80}


@given(st.lists(st.binary(min_size=64, max_size=64), min_size=1, max_size=4))
def test_any_registers_give_only_values_in_range(bodies):
    station, history = sensor("sensecap-s700"), History()
    for body in bodies:
        numbers = read("sensecap-s700", lambda _, body=body: with_crc(struct.pack("3B64s", 20, 4, 64, body)))
        for name, value in check(station, Numbers(numbers), START, history).values.items():
            assert QUANTITIES[name].lowest <= value <= QUANTITIES[name].highest


def test_a_flood_fills_no_buffer():
    flood = b"0+1" * 100_000
    wire, splitter = Wire(lambda _: flood, [BUFFER_BYTES]), LineSplitter()
    wire.coming = flood
    assert max(map(len, wire.gather(0))) <= 2 * BUFFER_BYTES
    assert splitter.feed(flood) == []
    assert len(splitter.rest) <= LONGEST_LINE
    driver = sdi12.Sdi12(wire)
    with pytest.raises(DeviceError):
        driver.read(sensor("atmos-41"))
    assert len(driver._rest) <= 2 * BUFFER_BYTES


@pytest.mark.parametrize("profile", [*DRIVERS, "phytos-31"])
def test_a_line_that_is_never_quiet_does_not_hold_a_read_forever(keep, profile):
    device = simulator_for([sensor(profile)])
    device.hear, device.idle_s = lambda heard: b"", lambda: 0.0005
    device.act_unasked = lambda: device.send(b"\x55" * 50)
    with pytest.raises(DeviceError):
        read_once(profile, keep(device).port, timeout_s=HASTY_S)
