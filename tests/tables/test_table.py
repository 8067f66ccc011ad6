import gzip
import pickle
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.chart import BarChart

from leafwatch.base.errors import InputError
from leafwatch.tables import opening, read_table
from leafwatch.tables.zones import read_zone, written_zone
from tests.tables.workbooks import write_workbook

UTC = timezone.utc
CLEAN = "farm,shade,inc\nBélen,None,12.5\nCruz,NA,\nDíaz,Sun,1200\n"


@pytest.fixture
def table(tmp_path):
    def read(text, encoding="utf-8"):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode(encoding))
        return read_table(path)

    return read


def assert_is_clean(table):
    assert [name.lower() for name in table.columns] == ["farm", "shade", "inc"]
    assert table.text("farm") == ["Bélen", "Cruz", "Díaz"]
    assert table.text("shade") == ["None", None, "Sun"]
    np.testing.assert_array_equal(table.numbers("inc"), [12.5, np.nan, 1200])
    assert list(map(table.is_numeric, table.columns)) == [False, False, True]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace("12.5", "12,5").replace("1200", "1.200"),
        CLEAN.replace("12.5", "12.5 %").replace("1200", '"1,200"'),
        CLEAN.replace(",", ", ").replace("1200", "1 200"),
        "Rust survey,,\nYear,2019,\n,,\n" + CLEAN.replace("\nCruz", "\n,,\n\nCruz") + ",,\n",
        "sep=;\n" + CLEAN.replace(",", ";").replace("farm;shade;inc", "FARM;Shade ;Inc"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("inc\n", "inc\n,,-\n"),
        CLEAN.replace("inc\n", "inc\n,,(%)\n") + "Total,,1212.5\n",
        CLEAN.replace("Díaz", "farm,shade,inc\n# second visit\nDíaz"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(table, text, encoding):
    assert_is_clean(table(text, encoding))


def test_a_workbook_gives_its_fullest_sheet_with_its_own_line_numbers(tmp_path):
    rows = [["farm", "shade", "inc"], ["Bélen", "None", 12.5], ["Cruz", "NA"], [], ["Díaz", "Sun", 1200]]
    book = {"Notes": [["Read me"]], "Data": [[], [None, "Survey"], *([None, *row] for row in rows)]}
    table = read_table(write_workbook(tmp_path / "survey.XLSX", book))
    assert_is_clean(table)
    assert table.line(2) == 7


def test_a_workbooks_number_keeps_its_point_beside_typed_commas(tmp_path):
    book = write_workbook(tmp_path / "a.xlsx", {"Data": [["ph"], [1.234], ["6,5"], ["7,5"]]})
    assert read_table(book).numbers("ph").tolist() == [1.234, 6.5, 7.5]


def test_a_cell_formatted_as_a_percentage_reads_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active["B2"] = "inc"
    cells = [(0.29, "0%"), (1, "0.00%"), (0.01234, "0.0 %"), (12, '0" %"'), (0.5, "General"), ("NA", "0%")]
    for line, (value, shown) in enumerate(cells, 3):
        book.active.cell(line, 2, value).number_format = shown
    book.create_chartsheet().add_chart(BarChart())
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx").numbers("inc").tolist()[:5] == [29, 100, 1.234, 12, 0.5]


@pytest.mark.parametrize("stray", ["Z1048576", "XFD3", "XFD1048576"])
def test_a_stray_cell_far_away_costs_nothing(tmp_path, stray):
    book = openpyxl.Workbook()
    for line, (farm, inc) in zip(
        [1, 2, 3, *range(900, 1000)], [("farm", "inc"), *[("a", 1)] * 102], strict=True
    ):
        book.active.cell(line, 1, farm), book.active.cell(line, 2, inc)
    book.active[stray] = "x"
    book.save(tmp_path / "a.xlsx")
    table = read_table(tmp_path / "a.xlsx")
    assert (len(table), table.numbers("inc").sum(), table.line(2)) == (102, 102, 900)


def test_a_file_is_read_by_what_it_holds_and_not_by_its_name(tmp_path):
    (tmp_path / "text.xls").write_text(CLEAN.replace(",", "\t"), encoding="utf-8")
    assert_is_clean(read_table(tmp_path / "text.xls"))
    assert read_table(write_workbook(tmp_path / "book.csv", {"Data": [["a"], [1]]})).numbers("a") == [1]


def test_a_long_table_keeps_its_lines_and_a_late_accent(table):
    long = table("farm,inc\n" + "a,1\n" * 70_000 + '\n"Bélen",x\n', "cp1252")
    assert long.cell("farm", 70_000) == "Bélen"
    with pytest.raises(InputError, match='line 70003, column "inc": "x"'):
        long.numbers("inc")


def test_the_nul_bytes_of_a_logger_that_lost_power_join_no_numbers(table):
    gap = "\0" * 300
    assert table(f"a,b\n1,2\n{gap}3,4\n{gap}").numbers("a").tolist() == [1, 3]
    with pytest.raises(InputError, match='line 3, column "b"'):
        table(f"a,b\n1,2\n3,4{gap}567\n").numbers("b")


@pytest.mark.parametrize("rows", [249, 250, 499, 500])
def test_totals_are_left_out_however_long_the_table_is(table, rows):
    assert table("a,b\n" + "x,1\n" * rows + "Mean,1\nTotal,9\n").numbers("b").tolist() == [1] * rows


def test_too_many_rows_are_refused_unparsed(table):
    with pytest.raises(InputError, match="3,000,000 rows"):
        table("a\n" * 3_000_002)


def test_repeated_and_missing_headings_get_names(table):
    assert table(",RH,RH\n1,2,3\n").columns == ["column 1", "RH", "RH (2)"]


def test_a_table_of_words_alone_finds_its_header(table):
    assert table("My photos\nfile,label\na.jpg,rust\nb.jpg,healthy\n").text("label") == ["rust", "healthy"]


def test_another_column_settles_the_decimal_mark(table):
    assert table("a;b\n1,234;2,5\n").numbers("a").tolist() == [1.234]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n\n3x,4\n5,6\n", 'line 4, column "a": "3x" is not a number'),
        ("a;b\n1,234;2\n", "decimal comma or a thousands comma"),
        ("a,b\n1,2\n1,5,2\n3,4\n", "line 3: the row has more cells"),
        ('a,b\n1,2\n3,"4\n5,6\n7,8\n', "line 3: a quote opens"),
        ("aa,b\n1,2\n", 'did you mean "aa"'),
        ("a,b\n", "no rows under the header"),
        ("\n,,\n", "is empty"),
        ("\0\1\2" * 50, "neither text nor a workbook"),
    ],
)
def test_a_mistake_is_named_with_its_place(table, text, message):
    with pytest.raises(InputError, match=message):
        table(text).numbers("a")


def test_a_cut_off_workbook_is_refused(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", {"Data": [["a"], [1]]})
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match="not a readable workbook"):
        read_table(path)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    path = tmp_path / "huge.csv"
    with path.open("wb") as file:
        file.truncate(opening.MAX_TEXT_MB * 10**6 + 1)
    with pytest.raises(InputError, match="over the limit"):
        read_table(path)


@pytest.mark.parametrize(
    "cell",
    [
        "2024-05-31 14:30",
        "2024-05-31T12:30:00Z",
        "2024-05-31T05:30:00.000-0700",
        "2024/5/31 14:30:00",
        "31.05.24 14:30",
        "31/05/2024 2:30 p.m.",
        "5/31/24 2:30p",
        "31-May-24 14:30",
        "Friday, May 31, 2024 02:30:00 PM",
        "45443.6041666667",
        "1717158600",
    ],
)
def test_every_spelling_of_a_time_is_the_same_instant(table, cell):
    times = table(f"when;x\n{cell};1\n;2\n").times("when", ZoneInfo("Europe/Madrid"))
    assert times == [datetime(2024, 5, 31, 12, 30, tzinfo=UTC), None]


@pytest.mark.parametrize(
    "names",
    [
        "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
        "jan feb mrt apr mei jun jul aug sep okt nov dec",
        "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
        "gen feb mar apr mag giu lug ago set ott nov dic",
        "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
        "jan fev março abr maio jun jul ago set out nov dez",
    ],
)
def test_a_month_may_be_named_in_each_language_of_the_headings(table, names):
    times = table("day;x\n" + "".join(f"05-{name}-24;1\n" for name in names.split())).times("day", UTC)
    assert times == [datetime(2024, month, 5, tzinfo=UTC) for month in range(1, 13)]


def test_a_time_that_is_spelled_otherwise_far_down_is_still_read(table):
    early = [datetime(2024, 5, 20, tzinfo=UTC) + timedelta(minutes=at) for at in range(4000)]
    text = "t,x\n" + "".join(f"{time:%F %R},1\n" for time in early) + "2024-6-1 9:05,1\n"
    assert table(text).times("t", UTC) == [*early, datetime(2024, 6, 1, 9, 5, tzinfo=UTC)]


def test_midnight_and_noon_on_a_twelve_hour_clock(table):
    times = table("t\n2024-05-31 12:10 AM\n2024-05-31 12:10 PM\n2024-05-31 24:00\n").times("t", UTC)
    assert [(time.day, time.hour) for time in times] == [(31, 0), (31, 12), (1, 0)]


def test_an_ambiguous_date_order_is_never_guessed(table):
    dates = table("day,x\n01/02/2024,1\n01/03/2024,2\n")
    with pytest.raises(InputError, match=r'line 2.*"01/02/2024" could be in the order dmy or mdy'):
        dates.times("day", UTC)
    assert [time.month for time in dates.times("day", UTC, "dmy")] == [2, 3]


@pytest.mark.parametrize(
    "days", [("4/09/14", "5/09/14"), ("09/04/14", "09/05/14"), ("14-09-04", "14-09-05")], ids=str
)
def test_a_record_that_runs_through_midnight_shows_its_date_order(table, days):
    times = table(f"t,x\n{days[0]} 23:50,1\n{days[1]} 0:00,2\n").times("t", UTC)
    assert times[1] == datetime(2014, 9, 5, tzinfo=UTC)


@pytest.mark.parametrize("cell", ["2024-02-30", "2024-05-31 25:00", "soon", "2024-05-31 10:00 or so"])
def test_an_impossible_time_is_refused_with_its_line(table, cell):
    with pytest.raises(InputError, match=f'line 3, column "t": "{cell}"'):
        table(f"t,x\n2024-01-01,1\n{cell},2\n").times("t", UTC)


@given(st.sampled_from(["Europe/Zurich", "America/New_York", "Australia/Sydney"]), st.integers(-3, 3))
def test_a_files_own_offsets_act_as_the_zone_did(name, hours_from_change):
    zone = ZoneInfo(name)
    times = [datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=hour) for hour in range(8784)]
    offsets = np.array([time.astimezone(zone).utcoffset().total_seconds() for time in times], np.int64)
    written = written_zone(np.array([time.timestamp() for time in times], np.int64), offsets)
    written = pickle.loads(pickle.dumps(written))  # The trainers send it to their processes.
    for change in np.flatnonzero(np.diff(offsets)):
        time = times[change + hours_from_change]
        assert time.astimezone(written).isoformat() == time.astimezone(zone).isoformat()


def test_a_zone_may_be_typed_loosely():
    assert read_zone("europe/madrid") == ZoneInfo("Europe/Madrid")
    assert read_zone("GMT-7") == timezone(timedelta(hours=-7))
    with pytest.raises(InputError, match='did you mean "Europe/Madrid"'):
        read_zone("Europe/Madird")


def test_a_gzipped_table_is_read_unless_it_is_damaged_or_too_large(tmp_path, monkeypatch):
    path, packed = tmp_path / "table.csv.gz", gzip.compress(b"a,b\n" + b"1,2\n" * 300_000)
    path.write_bytes(packed)
    assert read_table(path).numbers("b").sum() == 600_000
    path.write_bytes(packed[:-20])
    with pytest.raises(InputError, match="damaged or cut short"):
        read_table(path)
    path.write_bytes(packed)
    monkeypatch.setattr(opening, "MAX_TEXT_MB", 1)
    with pytest.raises(InputError, match="over the limit"):
        read_table(path)
