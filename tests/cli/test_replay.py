import json
import re
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from leafwatch.agronomy.catalog import known_diseases
from tests import needs
from tests.infection_weather import NOON, changeable, day, dry, timed, wet
from tests.site import SCAB, sensors

HEADER = "time,air_temp_c,rh_pct,rain_mm,leaf_wet_fraction\n"


def write(path, hours, every_min=60, spell=datetime.isoformat):
    """Within an hour, rows swing about its means."""
    rows, count = [], 60 // every_min
    for hour in (hour for hour in hours if hour.wet is not None):
        for row in range(count):
            swing = 0 if count == 1 else (-1) ** row
            time = spell(hour.start + timedelta(minutes=row * every_min))
            rain_mm = (hour.rain_mm or 0) if row == 0 else 0
            is_wet = hour.wet != (row == 1)
            rows.append(f"{time},{hour.air_temp_c + swing},{hour.rh_pct + swing},{rain_mm},{is_wet:d}\n")
    path.write_text(HEADER + "".join(rows))
    return path


@pytest.fixture
def night(tmp_path):
    return write(tmp_path / "night.csv", timed(dry(9) + wet(8, 13, rain_mm=0.2) + dry(7)))


@pytest.fixture
def lines(leafwatch):
    def lines(*arguments, of="alert"):
        result = leafwatch("replay", *arguments, "--json")
        assert result.exit_code == 0, result.stderr
        return [line for line in map(json.loads, result.stdout.splitlines()) if of in (None, line["type"])]

    return lines


@pytest.mark.parametrize("command", ["replay", "import"])
@pytest.mark.parametrize(
    ("setting", "columns", "is_told"),
    [("field", [], True), ("field", ["--column", "Bucket=rain_mm:mm"], False), ("greenhouse", [], False)],
)
def test_a_field_is_told_that_no_rain_was_read(leafwatch, site, night, command, setting, columns, is_told):
    night.write_text(night.read_text().replace("rain_mm", "Bucket"))
    config = site.configure(sensors(site.bus.port), SCAB, node=f'setting = "{setting}"')
    result = leafwatch(command, night, "--config", config, *columns)
    note = 'Found no rain, so infections may be missed; if the file has it, give --column "NAME=rain_mm:'
    assert (result.exit_code, note in result.stderr) == (0, is_told)


def test_json_has_each_hour_followed_by_its_alerts_in_local_time(lines, night):
    printed = lines(night, "--disease", "apple-scab", "--timezone", "Europe/Madrid", of=None)
    assert printed[0] == {
        "type": "hour",
        "time": "2024-05-01T14:00:00+02:00",
        "air_temp_c": 20,
        "rh_pct": 50,
        "rain_mm": 0,
        "wet": False,
        "wetness_source": "measured",
    }
    hour, alert = printed[17:19]
    assert (hour["time"], alert["time"]) == ("2024-05-02T06:00:00+02:00", "2024-05-02T07:00:00+02:00")
    assert (alert["id"], alert["level"]) == ("replay/apple-scab/20240501T210000Z/high", "high")
    assert alert.keys() >= {
        "type",
        "id",
        "time",
        "node",
        "kind",
        "subject",
        "level",
        "message",
        "evidence",
        "valid_until",
    }
    assert "from 23:00" in alert["message"]


def test_people_get_alerts_and_a_summary(leafwatch, night):
    result = leafwatch("replay", night, "--crop", "apple", "--disease", "Apple Scab", "--disease", "mills")
    assert "2024-05-02 05:00  high      Apple scab: infection at 05:00" in result.stdout
    assert "apple-scab: 1 infection, 0 severe, 1 unprotected." in result.stdout
    assert "no model covers powdery mildew" in result.stderr


@pytest.mark.parametrize(("setting", "is_wet"), [("field", [True] * 3), ("greenhouse", [False, True, False])])
def test_estimated_wetness_follows_the_setting(lines, tmp_path, setting, is_wet):
    path = write(tmp_path / "humid.csv", timed(dry(3, rh_pct=92)))
    hours = lines(path, "--estimate-wetness", "--setting", setting, of="hour")
    assert [(hour["wet"], hour["wetness_source"]) for hour in hours] == [
        (each, "estimated") for each in is_wet
    ]
    by_model = lines(
        path, "--estimate-wetness", "--wetness-model", "wetness", "--setting", setting, of="hour"
    )
    assert {hour["wetness_source"] for hour in by_model} == {"estimated"}


def test_a_nodes_file_gives_the_site(lines, night, tmp_path):
    config = tmp_path / "node.toml"
    config.write_text(
        '[node]\nid = "house-1"\ntimezone = "Asia/Tokyo"\nsetting = "greenhouse"\n'
        '[[diseases]]\nmodel = "apple-scab"\n'
        '[[diseases]]\nmodel = "magarey"\nname = "basil"\n'
        "parameters = { temp_min_c = 5, temp_opt_c = 13, temp_max_c = 30, wet_min_h = 4 }\n"
    )
    alerts = lines(night, "--config", config)
    assert {alert["subject"] for alert in alerts} == {"apple-scab", "basil", "condensation"}
    assert {(alert["node"], alert["time"][-6:]) for alert in alerts} == {("house-1", "+09:00")}
    chosen = lines(night, "--config", config, "--disease", "basil", "--setting", "field", "--timezone", "UTC")
    assert {(alert["subject"], alert["time"][-6:]) for alert in chosen} == {("basil", "+00:00")}


@pytest.mark.parametrize(("heading", "start"), [("time (UTC)", "T12:00"), ("time", "T03:00")])
def test_a_configurations_zone_is_only_for_a_file_that_names_none(lines, tmp_path, heading, start):
    (tmp_path / "node.toml").write_text('[node]\nid = "a"\ntimezone = "Asia/Tokyo"\n')
    (tmp_path / "log.csv").write_text(f"{heading},air_temp_c\n2024-05-01 03:00,10\n")
    (hour,) = lines(tmp_path / "log.csv", "--config", tmp_path / "node.toml", of="hour")
    assert hour["time"] == f"2024-05-01{start}:00+09:00"


@pytest.mark.parametrize("first_day", [(2024, 3, 22), (2024, 10, 18)], ids=["spring", "autumn"])
def test_any_interval_gives_the_same_alerts_across_a_clock_change(lines, tmp_path, first_day):
    zone = ZoneInfo("Europe/Madrid")
    weather = changeable(7, 3) + day(20, 22) * 7 + wet(30, 20) + wet(72, 10.5) + dry(5)
    hours = timed(dry(1) + weather, datetime(*first_day, tzinfo=timezone.utc))
    spellings = [datetime.isoformat, lambda time: f"{time.astimezone(zone):%Y-%m-%d %H:%M}"]
    results = []
    for every_min, spell in [(60, spellings[0]), (60, spellings[1]), (10, spellings[1]), (1, spellings[1])]:
        path = write(tmp_path / "weather.csv", hours, every_min, spell)
        alerts = lines(path, "--timezone", "Europe/Madrid", "--setting", "greenhouse")
        # Condensation is judged by single rows, whose swing shows in its figures.
        results.append({each["id"]: None if each["kind"] == "forecast" else each for each in alerts})
    assert results[1:] == results[:1] * 3
    infected = {each["subject"] for each in alerts if each["level"] == "high"}
    assert len(infected) > len(known_diseases()) / 2


def test_the_report_is_one_page_with_users_text_escaped(leafwatch, night, tmp_path):
    path = night.rename(tmp_path / "<b>night.csv")
    assert (
        leafwatch("replay", path, "--crop", "apple", "--report", tmp_path / "out/season.html").exit_code == 0
    )
    page = (tmp_path / "out/season.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;night.csv" in page
    assert all(part in page for part in ("<svg", "Wet leaves", "8 h wet at 13 °C", "canker"))
    assert not any(part in page for part in ("<b>night", "src=", "href=", "<script"))


def test_a_file_without_a_models_inputs_says_so(leafwatch, tmp_path):
    path = tmp_path / "thermometer.csv"
    path.write_text("time,air_temp_c\n" + "".join(f"{NOON + timedelta(hours=at)},15\n" for at in range(5)))
    result = leafwatch("replay", path, "--disease", "apple-scab")
    assert "gives no leaf wetness" in result.stderr
    assert "Risk in the last hour: unknown" in result.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--disease", "apple-scap"], 'did you mean "apple-scab"'),
        (["--disease", "magarey"], "[[diseases]]"),
        (["--crop", "tomatto"], 'did you mean "tomato"'),
        (["--report", "weather.csv"], "must end in .html"),
        (["--config", "nowhere.toml"], "nowhere.toml"),
        (["--wetness-model", "nothing"], "no such model"),
    ],
)
def test_mistakes_get_one_message(leafwatch, night, options, message):
    result = leafwatch("replay", night, "--json", *options)
    assert (result.exit_code != 0, result.stdout) == (True, "")
    assert message in result.stderr


def test_a_real_season_alerts_for_each_long_mild_rain(lines):
    printed = lines(needs.real_data("wetness/changins_ch_2024.csv"), "--disease", "apple-scab", of=None)
    valid_until, wet_h, sure = "", 0, 0
    for line in printed:
        if line["type"] == "alert" and (line["kind"], line["level"]) == ("infection", "high"):
            valid_until = line["valid_until"]
        elif line["type"] == "hour" and line["time"] > "2024-04":
            is_mild_and_wet = line["wet"] and 10 <= line["air_temp_c"] <= 26
            wet_h = wet_h + 1 if is_mild_and_wet and (wet_h or line["rain_mm"]) else 0
            if wet_h == 12:
                sure += 1
                assert datetime.fromisoformat(line["time"]) - timedelta(hours=12) < datetime.fromisoformat(
                    valid_until
                )
    assert sure > 10


def test_infections_and_notices_have_their_lines(lines, leafwatch, night):
    (infection,) = lines(night, "--disease", "pear-scab", "--disease", "apple-scab", of="infection")
    assert [infection[key] for key in ("disease", "start", "time", "grade", "cover")] == [
        "apple-scab",
        "2024-05-01T21:00:00+00:00",
        "2024-05-02T05:00:00+00:00",
        "light",
        "unprotected",
    ]
    (notice,) = lines(night, "--disease", "apple-scab", of="notice")
    assert notice["actions"] == ["protect", "scout", "answer"]
    assert notice["time"] == "2024-05-02T07:00:00+00:00"
    assert "Light infection today at 05:00" in notice["message"]
    printed = leafwatch("replay", night, "--disease", "apple-scab", "--notices", "--units", "us").stdout
    assert "Light infection today at 5 am, unprotected." in printed


@pytest.mark.parametrize(
    ("diary", "cover"),
    [
        ("time,disease,protects_days,product\n2024-04-30 09:00,apple-scab,7,x\n", "protected"),
        ("Sprays\n\nDate;Protects days;Operator\n30.04.2024;2,5;me\n", "protected"),
        ("date,days\n2024-04-30,1\n", "unprotected"),
        ("date\n2024-05-02\n", "unprotected"),
        ("Date,Time\n2024-05-02,04:00\n", "protected"),
        ("time,disease\n2024-04-30,late blight\n", "unprotected"),
    ],
)
def test_a_diary_shows_what_went_unprotected(lines, night, tmp_path, diary, cover):
    (tmp_path / "sprays.csv").write_text(diary)
    options = [night, "--disease", "apple-scab", "--sprays", tmp_path / "sprays.csv"]
    assert [each["cover"] for each in lines(*options, "--report", tmp_path / "a.html", of="infection")] == [
        cover
    ]
    assert f'<tr class="{cover}">' in (tmp_path / "a.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("option", "table", "message"),
    [
        ("--sprays", "when,product\n2024-05-01,x\n", 'no column "time"'),
        ("--sprays", "time,disease\n2024-05-01,aple-scab\n", "line 2"),
        ("--sprays", "time,protects_days\n2024-05-01,700\n", "between 0 and 90"),
        ("--stages", "time,stage\n2024-05-01,blum\n", "line 2"),
        ("--forecast", "time,air_temp_c,rh_pct,rain_mm\n2024-05-01 10:00,1,50,0\n", 'no column "issued"'),
        (
            "--forecast",
            "issued,time,air_temp_c,rh_pct,rain_mm\n2024-05-01 09:00,2024-05-01 10:00,1,50,\n",
            "rain_mm is empty",
        ),
    ],
)
def test_a_faulty_table_gets_one_message(leafwatch, night, tmp_path, option, table, message):
    (tmp_path / "table.csv").write_text(table)
    result = leafwatch("replay", night, option, tmp_path / "table.csv")
    assert (result.exit_code != 0, result.stdout) == (True, "")
    assert message in result.stderr


def test_entered_stages_and_the_hemisphere_decide_the_season(lines, night, tmp_path):
    (tmp_path / "stages.csv").write_text("date,stage,crop\n2024-04-30,dormant,apple\n")
    options = [night, "--disease", "apple-scab"]
    assert lines(*options, "--latitude", "46", "--longitude", "6")
    assert not lines(*options, "--stages", tmp_path / "stages.csv")
    winter = write(
        tmp_path / "winter.csv", timed(wet(20, 13, rain_mm=1), datetime(2024, 1, 10, tzinfo=timezone.utc))
    )
    assert [bool(lines(winter, *options[1:], "--latitude", north)) for north in ("46", "-40")] == [
        False,
        True,
    ]


def test_a_forecast_run_foretells_from_its_time_of_issue_and_is_no_record(lines, tmp_path):
    path, issued = write(tmp_path / "dry.csv", timed(dry(40))), NOON + timedelta(hours=20)
    rows = [
        f"{issued},{each.start},20,{each.rh_pct},{each.wet:d}\n" for each in timed(dry(10) + wet(20), issued)
    ]
    (tmp_path / "runs.csv").write_text("issued,time,air_temp_c,rh_pct,rain_mm\n" + "".join(rows))
    (tmp_path / "stages.csv").write_text("time,stage\n2024-05-01,green tip\n")
    options = ["--forecast", tmp_path / "runs.csv", "--stages", tmp_path / "stages.csv"]
    printed = lines(path, "--disease", "pear-scab", *options, of=None)
    outlook, notice, *_ = (
        line for line in printed if line["type"] == "outlook" or "protect" in line.get("actions", ())
    )
    assert (outlook["issued"], outlook["time"]) == ("2024-05-02T08:00:00+00:00", "2024-05-03T05:00:00+00:00")
    assert notice["time"] == outlook["issued"]
    assert notice["title"] == "Spray before 18:00 today"
    assert not any(line.get("wet") for line in printed)


def test_a_configurations_blocks_have_their_own_sprays_and_one_notice(lines, night, tmp_path):
    (tmp_path / "node.toml").write_text(
        '[node]\nid = "farm"\ntimezone = "UTC"\nsetting = "field"\n[[blocks]]\nname = "east"\n'
        '[[blocks]]\nname = "west"\n[[diseases]]\nmodel = "apple-scab"\n'
        '[[products]]\nname = "long"\nprotects_days = 14\n'
    )
    (tmp_path / "sprays.csv").write_text("date,block,product\n2024-04-20,East,Long\n")
    options = [night, "--config", tmp_path / "node.toml", "--sprays", tmp_path / "sprays.csv"]
    covers = [(each["block"], each["cover"]) for each in lines(*options, of="infection")]
    assert covers == [("east", "protected"), ("west", "unprotected")]
    assert [each["title"][:15] for each in lines(*options, of="notice")] == ["west: Spray now"]
    assert [each["actions"] for each in lines(*options, "--block", "east", of="notice")] == [["answer"]]


def changins(year):
    place = ["--latitude", "46.4", "--longitude", "6.23", "--timezone", "Europe/Zurich"]
    return [needs.real_data(f"wetness/changins_ch_{year}.csv"), *place]


def test_a_real_unsprayed_season_gives_few_notices_and_names_each_severe_infection(lines):
    printed = lines(*changins(2023), "--crop", "apple", of=None)
    notices = {
        datetime.fromisoformat(each["time"]): each["message"].lower()
        for each in printed
        if each["type"] == "notice"
    }
    assert len(notices) <= 60
    severe = [each for each in printed if each["type"] == "infection" and each["grade"] == "severe"]
    assert len(severe) > 8
    for each in severe:
        title = known_diseases()[each["disease"]].title.lower()
        start, end = (datetime.fromisoformat(each[key]) for key in ("time", "end"))
        assert any(title in notices[time] for time in notices if start <= time <= end + timedelta(1))


def test_following_the_plan_with_clean_counts_halves_the_passes_within_the_limits(lines, leafwatch, tmp_path):
    (tmp_path / "node.toml").write_text(
        '[node]\nid = "farm"\nsetting = "field"\n[[crops]]\nname = "apple"\n[[products]]\nname = "shield"\n'
        '[[products]]\nname = "kickback"\nprotects_days = 3\ncurative_hours = 72\nmax_uses = 2\n'
    )
    counts = "".join(f"2023-{month}-01,apple scab,0.1\n" for month in ("06", "07", "08", "09"))
    (tmp_path / "counts.csv").write_text(f"time,disease,leaves_pct\n{counts}")
    options = [*changins(2023), "--config", tmp_path / "node.toml", "--follow"]
    printed = lines(*options, "--scouting", tmp_path / "counts.csv", of=None)
    sprays = [each for each in printed if each["type"] == "spray"]
    passes = {each["time"] for each in sprays}
    assert 5 < len(passes) <= 13 and sum(each["product"] == "kickback" for each in sprays) <= 2
    assert sprays[0].keys() == {"type", "time", "block", "product", "diseases"}
    primary = [each for each in printed if each.get("kind") == "primary" and each["grade"] != "light"]
    assert sum(each["cover"] != "unprotected" for each in primary) >= 0.85 * len(primary) > 0
    without_counts = leafwatch("replay", *options).stdout
    planned, weekly = (int(n) for n in re.findall(r"By the \w+: (\d+)", without_counts))
    assert len(passes) + 5 < planned < weekly
