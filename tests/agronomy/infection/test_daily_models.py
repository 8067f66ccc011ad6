"""TOMCAST, BLITECAST, Hutton and Gubler-Thomas, against their published and worked values."""

import json
import re
from collections import Counter
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.records.hour import HOUR, Hour
from tests import needs
from tests.disease_run import Run, place
from tests.infection_weather import NOON, day, dry, gap, timed, wet

MIDNIGHT = NOON.replace(hour=0)


def figure(model, hours, name, start=NOON):
    machine = DiseaseSettings(model=model).rules.machine(place())
    for hour in timed(hours, start):
        machine.step(hour)
    return machine.explain().evidence[name]


@pytest.mark.parametrize(
    ("temps_c", "steps"),
    [
        ((13, 15, 17.9), [7, 16, 21]),
        ((18, 19, 20.9, 26, 29.9), [4, 9, 16, 23]),
        ((21, 22, 25.9), [3, 6, 13, 21]),
        ((12.9, 30), []),
    ],
)
def test_tomcast_table(temps_c, steps):
    for temp_c in temps_c:
        for wet_h in range(25):
            expected = sum(wet_h >= step for step in steps)
            assert figure("tomcast", day(wet_h, temp_c), "severity_sum") == expected, (temp_c, wet_h)


def test_tomcast_averages_the_wet_hours_which_need_not_be_in_a_row():
    assert figure("tomcast", wet(7, 22) + dry(11, 5) + wet(6, 22), "severity_sum") == 3


def test_cold_hours_hide_no_severity_value():
    assert figure("tomcast", wet(11, 2) + wet(13, 21), "severity_sum") == 3
    assert figure("wallin", wet(8, -5) + wet(13, 16) + dry(1), "severity_sum") == 2
    assert figure("wallin", wet(20, -20) + wet(10, 16) + dry(1), "severity_sum") == 1


@pytest.mark.parametrize(
    ("model", "hours", "grade"),
    [
        ("tomcast", day(3, 22) * 20, "light"),
        ("tomcast", day(6, 22) * 10, "moderate"),
        ("tomcast", day(3, 22) * 17 + day(13, 22), "severe"),
        ("blitecast", (day(10) + day(0)) * 18, "light"),
        ("blitecast", (day(10) * 5 + day(0) * 2) * 4, "moderate"),
        ("blitecast", day(19) * 5, "severe"),
        ("hutton", day(11) + day(10), "moderate"),
        ("hutton", day(11) * 2, "severe"),
    ],
)
def test_daily_models_grade_their_infections(model, hours, grade):
    run = Run(model, hours)
    assert run.grades[0] == grade
    assert run.high[0].codes[0] == ("infected" if model == "hutton" else "infection-built-up")


@pytest.mark.parametrize(
    ("total", "levels"),
    [
        (14, []),
        (15, ["moderate"]),
        (19, ["moderate"]),
        (20, ["moderate", "high"]),
        (39, ["moderate", "high", "moderate"]),
        (40, ["moderate", "high"] * 2),
    ],
)
def test_tomcast_thresholds(total, levels):
    run = Run("tomcast", day(3, 22) * total)
    assert run.levels == levels
    assert len({alert.id for alert in run.alerts}) == len(levels)
    assert run.risk.progress == min(total / 20, 1)


def test_tomcast_and_gaps():
    assert figure("tomcast", wet(5, 22) + gap(3) + wet(5, 22) + dry(11), "severity_sum") == 3
    assert Run("tomcast", day(13, 22) + gap(24) + day(0)).risk.level == "low"


def test_a_day_ends_at_local_noon_when_the_clocks_change():
    zone = ZoneInfo("Europe/Madrid")
    for first, hours in [
        (datetime(2024, 3, 30, 12, tzinfo=zone), 23),
        (datetime(2024, 10, 26, 12, tzinfo=zone), 25),
    ]:
        (alert,) = Run("hutton", wet(hours), first.astimezone(timezone.utc), place(zone)).alerts
        assert alert.time.astimezone(zone).hour == 12
        assert alert.evidence["humid_hours"] == hours


def vips_days():
    """Each stored day's DSV and mean temperature, with the 24 hours that it covers."""
    for results in sorted(needs.real_data("tomcast-vips").glob("result_dataset_*.txt")):
        (weather,) = results.parent.glob(f"weatherdata_*_{results.name.split('_')[2]}_staion*.json")
        records = json.loads(weather.read_text())
        values = {(each["elementMeasurementTypeId"], each["timeMeasured"]): each["value"] for each in records}
        for stamp, dsv, mean_c in re.findall(r"\[(\S+)Z\].*?\.DSV=(\d).*?TM=([-\d.]+)", results.read_text()):
            yield values, datetime.fromisoformat(f"{stamp}+00:00"), int(dsv), float(mean_c)


def test_tomcast_agrees_with_vips_under_its_conventions():
    bands = [band.model_dump() for band in DiseaseSettings(model="tomcast").rules.bands]
    bands[0]["from_c"] = 10
    outcomes = Counter()
    for values, stamp, stored, mean_c in vips_days():
        start = stamp - 2 * HOUR
        conventions = {"bands": bands, "mean_temp_of": "day", "day_starts_at": start.hour}
        machine = DiseaseSettings(model="tomcast", parameters=conventions).rules.machine(place())
        for offset in range(24):
            time = start + offset * HOUR
            temp_c, wet_minutes = (values.get((name, f"{time:%Y-%m-%dT%H:%M:%SZ}")) for name in ("TM", "BT"))
            if wet_minutes is not None:  # a season's record begins within its first day
                machine.step(Hour(time, air_temp_c=temp_c, wet=wet_minutes >= 30))
        if machine.explain().evidence["severity_sum"] == stored:
            outcomes["agree"] += 1
        elif stored == 0 and (17 <= mean_c <= 18 or 20 <= mean_c <= 21):
            outcomes["between the old bands"] += 1
        else:
            outcomes[f"other, at {mean_c} °C"] += 1
    assert outcomes == {"agree": 610, "between the old bands": 18}


@pytest.mark.parametrize(
    ("temps_c", "steps"),
    [
        ((7.2, 10, 11.6), [16, 19, 22, 25]),
        ((11.7, 13.3, 15), [13, 16, 19, 22]),
        ((15.1, 18.3, 26.6), [10, 13, 16, 19]),
        ((4.4, 7.1, 26.7, 29.4), []),
    ],
)
def test_wallin_table(temps_c, steps):
    for temp_c in temps_c:
        for hours in range(26):
            spell = dry(5) + wet(hours, temp_c, rh_pct=90) + dry(1, rh_pct=89.9)
            assert figure("wallin", spell, "severity_sum") == sum(hours >= step for step in steps), (
                temp_c,
                hours,
            )


def test_wallin_spells_do_not_add_but_outlast_a_short_gap():
    assert figure("wallin", (wet(6) + dry(1)) * 3, "severity_sum") == 0
    assert figure("wallin", wet(8) + gap(3) + wet(8) + dry(1), "severity_sum") == 4
    assert figure("wallin", wet(8) + gap(4) + wet(8) + dry(1), "severity_sum") == 0


def test_blitecast_first_spray_by_severity():
    assert Run("blitecast", day(10) * 17).levels == ["moderate"]
    run = Run("blitecast", day(10) * 18)
    assert (run.levels, run.risk.level) == (["moderate", "high"], "high")


def rainy_days(days, mm=30, temp_c=15, coldest_c=None):
    return (dry(1, coldest_c or temp_c, rain_mm=mm) + dry(23, temp_c)) * days


@pytest.mark.parametrize(
    ("hours", "is_due"),
    [
        (rainy_days(10), True),
        (rainy_days(9), False),
        (rainy_days(19, mm=3), True),
        (rainy_days(30, mm=2.9), False),
        (rainy_days(10, temp_c=25.4), True),
        (rainy_days(10, temp_c=25.5), False),
        (rainy_days(10, coldest_c=7.2), True),
        (rainy_days(10, coldest_c=7.1), False),
    ],
)
def test_blitecast_first_spray_by_rain(hours, is_due):
    assert len(Run("blitecast", hours).high) == is_due
    assert not Run("blitecast", hours, site=place(setting="greenhouse")).alerts


def test_blitecast_matrix():
    advice = DiseaseSettings(model="blitecast").rules.advice
    assert [advice(values, 4) for values in range(2, 9)] == [
        "none",
        "none",
        "alert",
        "7-day",
        "7-day",
        "5-day",
        "5-day",
    ]
    assert [advice(values, 5) for values in range(2, 9)] == ["none", "alert", "7-day", *["5-day"] * 4]


@pytest.mark.parametrize(
    ("values", "level"), [(0, "none"), (3, "low"), (4, "moderate"), (5, "high"), (7, "high")]
)
def test_blitecast_follows_the_last_week_once_blight_is_due(values, level):
    run = Run("blitecast", day(19) * 5 + day(0) * 9 + day(10) * values)
    assert (run.risk.level, len(run.high)) == (level, 1 + (level == "high"))


def test_a_spray_resets_blitecast():
    hours, sprays = day(19) * 8, [NOON + timedelta(days=4)]
    assert Run("blitecast", hours).high
    assert not Run("blitecast", hours, sprays=sprays).high


@pytest.mark.parametrize(
    ("second_day", "is_high"),
    [
        (day(6, 10), True),
        (day(5, 10), False),
        (day(6, 9.9), False),
        (wet(3) + dry(18) + wet(3), True),
        (wet(6, rh_pct=90) + dry(18), True),
        (wet(6, rh_pct=89.9) + dry(18), False),
        (wet(6) + dry(17) + dry(1, 9.9), False),
        (wet(6) + dry(17) + dry(1, 11, air_temp_min_c=9.5), True),
        (wet(2) + gap(2) + wet(2) + dry(18), True),
        (day(0) + day(6), False),
    ],
)
def test_hutton_criteria(second_day, is_high):
    assert len(Run("hutton", day(6) + second_day).high) == is_high


def test_hutton_alerts_again_when_its_alert_has_expired():
    run = Run("hutton", day(6) * 5 + day(0) + day(6) * 2)
    assert run.levels == ["moderate", "high", "high", "moderate", "high"]
    assert run.high[1].time == run.high[0].valid_until


def mild(hours=6, temp_c=25, peak_c=15):
    return dry(9, 15) + dry(hours, temp_c) + dry(1, peak_c, air_temp_max_c=40) + dry(14 - hours, 15)


COOL, STARTED = mild(0), mild() * 3


@pytest.mark.parametrize(
    ("hours", "index"),
    [
        (STARTED, 60),
        (STARTED + mild(peak_c=35), 70),
        (STARTED + mild(peak_c=34.9), 80),
        (STARTED + mild(peak_c=35) + COOL, 60),
        (STARTED + mild(0, peak_c=40), 50),
        (mild() * 2 + COOL, 0),
        (mild() * 9, 100),
        (STARTED + COOL * 9 + mild() + COOL, 10),
        (mild(5), 0),
        (mild(temp_c=21.1) + mild(temp_c=29.4), 40),
        (mild(temp_c=21), 0),
        (mild(temp_c=29.5), 0),
        (dry(3, 25) + dry(1, 15) + dry(3, 25) + dry(17, 15), 0),
        (dry(3, 25) + gap(1) + dry(2, 25) + dry(18, 15), 20),
        (STARTED + gap(72), 60),
    ],
)
def test_gubler_thomas_index(hours, index):
    assert figure("gubler-thomas", hours, "index", MIDNIGHT) == index


@pytest.mark.parametrize(
    ("hours", "level", "days"),
    [
        (mild() * 2, "moderate", None),
        (STARTED, "high", 7),
        (STARTED + COOL * 2, "moderate", 10),
        (STARTED + COOL * 3, "low", 14),
    ],
)
def test_gubler_thomas_spray_intervals(hours, level, days):
    run = Run("gubler-thomas", hours, MIDNIGHT)
    assert (run.risk.level, run.watch.spray_interval_days()) == (level, days)


def test_gubler_thomas_calls_for_a_spray_each_interval_while_it_is_high():
    run = Run("gubler-thomas", mild() * 20, MIDNIGHT)
    assert [(alert.time - MIDNIGHT).days for alert in run.high] == [3, 10, 17]
    assert run.grades == ["moderate", "severe", "severe"]
    sprayed = Run("gubler-thomas", mild() * 14, MIDNIGHT, sprays=[MIDNIGHT + timedelta(days=5)])
    assert [(alert.time - MIDNIGHT).days for alert in sprayed.high] == [3, 12]


def test_a_spray_leaves_the_powdery_mildew_index_as_it_is():
    run = Run("gubler-thomas", mild() * 7, MIDNIGHT, sprays=[NOON + timedelta(days=6)])
    assert (run.watch.explain().evidence["index"], run.watch.spray_interval_days()) == (100, 7)
