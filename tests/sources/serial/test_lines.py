import math
import threading

import pytest

from leafwatch.base.errors import DeviceError
from leafwatch.sim.lines import Board
from leafwatch.sources.serial.lines import LineSplitter, parse_line
from tests.sources.serial.rig import FAIR_S, HASTY_S, START, minute, read_once, sensor, waiting

AIR = ["air_temp_c", "rh_pct"]
DEVICE = sensor("lines", values=AIR).device


@pytest.fixture
def joined(keep, open_bus):
    """A silent board, and a bus that has its port open."""

    def join(*value_lists):
        board = keep(Board(DEVICE, every_s=None))
        sensors = [
            sensor("lines", board.port, name=f"s{n}", values=each) for n, each in enumerate(value_lists)
        ]
        bus = open_bus(*sensors)
        with pytest.raises(DeviceError, match="printed no line"):
            bus.read(waiting(sensors[0], HASTY_S), START)
        return board, bus, *sensors

    return join


@pytest.mark.parametrize(
    "line",
    [
        "-1.5,80",
        " -1.50 , 80 ,",
        "-1,5;80",
        "-1,5\t80",
        "-1.5  80",
        '"-1.5","80"',
        '"-1,5","80"',
        '{"air_temp_c": -1.5, "rh_pct": 80, "uptime": [1]}',
        '\t{"RH_pct":"80","Air_Temp_C":-1.5}',
    ],
)
def test_the_ways_that_boards_print(line):
    assert parse_line(line, DEVICE) == {"air_temp_c": -1.5, "rh_pct": 80}


@pytest.mark.parametrize(
    "line", ["nan,80", ",80", "ovf;80", '{"air_temp_c":nan,"rh_pct":80}', '{"air_temp_c":null,"rh_pct":80}']
)
def test_one_failed_value_does_not_cost_the_others(line):
    numbers = parse_line(line, DEVICE)
    assert math.isnan(numbers["air_temp_c"])
    assert numbers["rh_pct"] == 80


@pytest.mark.parametrize(
    "line", ["Booting v1.2", "air_temp_c,rh_pct", "80", "1,5,80", '{"air_temp_c": 1', "{}", ",", "  ", ";;"]
)
def test_chatter_holds_no_values(line):
    assert parse_line(line, DEVICE) == {}


def test_the_tail_of_a_line_is_no_line():
    assert LineSplitter(is_mid_line=True).feed(b"1.5,80\r\n21.5,80\r\n21.") == ["21.5,80"]
    splitter = LineSplitter()
    assert splitter.feed(b"9" * 5000) + splitter.feed(b"1.5,80\n21.5,80\n") == ["21.5,80"]


@pytest.mark.parametrize("form", ["json", "csv"])
def test_a_simulated_board(keep, form):
    board = keep(Board(DEVICE, lambda: {"air_temp_c": -3.2}, form, every_s=0.02))
    assert read_once("lines", board.port, values=AIR).values == {"air_temp_c": -3.2, "rh_pct": 60}


@pytest.mark.parametrize(("millivolts", "wet"), [(265, 0), (283, 0), (284, 1), (900, 1), (0, None)])
def test_phytos_31_in_millivolts(keep, millivolts, wet):
    board = keep(Board("phytos-31", every_s=0.02))
    board.tamper = lambda _: b'{"mV": %d}\n' % millivolts
    assert read_once("phytos-31", board.port).values.get("leaf_wet_fraction") == wet


def test_the_newest_line_counts_and_only_once(joined):
    board, bus, air = joined(AIR)
    board.send(b"20,70\n21,71\nready\n22,7")
    assert bus.read(air, START).values == {"air_temp_c": 21, "rh_pct": 71}
    with pytest.raises(DeviceError, match="printed no line"):
        bus.read(waiting(air, HASTY_S), minute(1))


def test_sensors_share_a_board(joined):
    board, bus, one, other = joined(["leaf_wetness_pct", "-"], ["-", "leaf_wetness_pct"])
    board.send(b"3,60\n")
    assert [bus.read(each, START).values["leaf_wet_fraction"] for each in (one, other)] == [0, 1]


def test_old_lines_in_a_full_buffer_are_not_read(joined):
    board, bus, air = joined(AIR)
    board.send(b"11,50\n" * 2000)
    done = threading.Event()

    def keep_printing():
        while not done.wait(0.02):
            board.send(b"\n22,90\n")

    printer = threading.Thread(target=keep_printing)
    printer.start()
    try:
        assert bus.read(air, START).values == {"air_temp_c": 22, "rh_pct": 90}
    finally:
        done.set()
        printer.join()


def test_a_header_in_another_order_stops_the_misreading(joined):
    board, bus, air = joined(AIR)
    board.send(b"RH_pct,air_temp_c\n45,30\n")
    with pytest.raises(DeviceError, match=r"header has air_temp_c elsewhere"):
        bus.read(air, START)


def test_lines_of_another_form_are_quoted(joined):
    board, bus, air = joined(AIR)
    board.send(b"T=21 H=70\n")
    with pytest.raises(DeviceError, match=r"prints 'T=21 H=70', not 2 number"):
        bus.read(waiting(air, FAIR_S), START)
