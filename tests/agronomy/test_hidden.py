"""Weather that infects is never called safe without a warning, whatever is wrong with the record."""

import random
from dataclasses import replace
from datetime import datetime, timezone

import pytest

from leafwatch.agronomy.block import Block
from leafwatch.agronomy.catalog import known_diseases
from leafwatch.agronomy.hidden import LEAST_HUMID_HOURS
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.base.reason import Reason
from leafwatch.records.hour import HOUR, Hour
from tests.blocks import Stepped, site
from tests.infection_weather import day, dry, gap, wet

EVENING = datetime(2024, 5, 1, 17, tzinfo=timezone.utc)


def measured(*spells, start=EVENING):
    """Each spell is (hours, RH, the sensor's word), or the number of hours that are absent."""
    rows = [
        row for spell in spells for row in ([None] * spell if isinstance(spell, int) else [spell] * spell[0])
    ]
    return [
        Hour(start + at * HOUR, air_temp_c=18, rh_pct=row[1], leaf_wet_fraction=row[2])
        for at, row in enumerate(rows)
        if row
    ]


def run(hours, model="apple-scab", **fields):
    block = Block(site(model, **fields))
    steps = block.step_all(hours)
    return block, [alert for step in steps for alert in step.alerts if alert.kind == "fault"], steps


def test_a_night_that_was_not_recorded_is_a_warning_for_two_days():
    hours = measured((1, 60, 0), 14, (60, 60, 0))
    block, (warning,), _ = run(hours[:25], name="east")
    assert (warning.id, warning.level) == ("n1/east/gap/20240501T180000Z/gap", "moderate")
    span = {"unrecorded_h": 14, "first": EVENING + HOUR, "last": EVENING + 15 * HOUR}
    assert warning.reasons == [Reason("gap-may-hide", **span, diseases=["Apple scab"])]
    assert [block.faults()["gap"].reason] == warning.reasons
    assert warning.reasons[0] in block.assess(hours[24].start + HOUR).advice["apple-scab"].reasons
    block, (same, end), _ = run(hours, name="east")
    assert (same, end.level, end.time, block.faults()) == (warning, "none", warning.valid_until, {})


def test_a_gap_too_short_to_infect_or_within_an_infection_is_no_fault():
    assert run(measured((1, 60, 0), 4, (30, 60, 0)))[1] == []
    assert run(measured((4, 95, 1), 4, (8, 95, 1), (30, 60, 0)))[1] == []


@pytest.mark.parametrize(
    ("model", "hours"),
    [
        ("apple-scab", wet(2) + gap(4) + wet(2)),
        ("apple-scab", wet(5) + gap(1)),
        ("apple-scab", wet(2) + gap(72) + wet(1)),
        ("apple-scab", gap(9) + wet(1)),
        ("rice-blast", gap(11)),
        ("fire-blight", gap(4)),
        ("hutton", day(6) + gap(12)),
        ("tomcast", day(13, 22) + gap(96) + day(13, 22)),
    ],
)
def test_a_gap_that_may_hide_an_infection_warns_once_and_invents_none(model, hours):
    run = Stepped(site(model), day(0) + hours + dry(24))
    assert not run.block.infections()
    assert [each.level for each in run.alerts if each.subject == "gap"] == ["moderate"]


def test_a_sum_that_a_gap_has_held_back_is_not_calm_when_the_true_one_calls_for_a_spray():
    after = day(0) * 10 + day(6, 22) * 6
    true, blind = (Stepped(site("tomcast"), day(0) + days + after) for days in (day(24, 22) * 2, gap(48)))
    assert [each.level for each in true.alerts] == ["moderate", "high"]
    assert [(each.subject, each.time) for each in blind.alerts] == [("gap", true.alerts[-1].time)]


def test_a_humidity_sensor_that_is_silent_for_days_makes_one_gap():
    _, alerts, _ = run(measured((2, 60, None), (72, None, None), (2, 60, None)), "grey-mould")
    assert [each.evidence["unrecorded_hours"] for each in alerts] == [72]


def test_a_quantity_that_was_never_measured_is_no_gap():
    assert run(measured((30, None, 1), (30, None, 0)), "late-blight")[1] == []


def test_a_plate_that_stays_dry_through_a_humid_night_is_said_each_morning():
    nights = [(3, 60, 0), (12, 96, 0), (9, 60, 0)] * 3
    block, warnings, _ = run(measured(*nights), "grey-mould")
    assert [f"{each.time:%d %H}" for each in warnings] == ["02 07", "03 07", "04 07"]
    assert warnings[0].evidence["diseases"] == ["grey-mould"]
    assert list(block.faults()) == ["leaf-wetness"]
    block, alerts, _ = run(measured(*nights, (1, 96, 1)), "grey-mould")
    assert (alerts[-1].level, block.faults()) == ("none", {})


@pytest.mark.parametrize(("humid_h", "diseases"), [(2, []), (3, [["apple-scab"]])])
def test_an_infection_in_the_first_humid_hours_is_suspected_once_a_third_follows(humid_h, diseases):
    block, warnings, _ = run(measured((1, 60, 0), (5, 96, 1), (humid_h, 96, 0), (12, 60, 0)))
    assert not block.infections()
    assert [each.evidence["diseases"] for each in warnings] == diseases


def test_dew_that_comes_late_is_no_fault():
    assert run(measured((8, 96, 0), (3, 96, 1), (1, 96, 0), (12, 60, 0)))[1] == []


@pytest.mark.parametrize(("word", "hours"), [(0, 72), (1, 48)])
def test_with_no_air_sensor_a_plate_that_never_changes_is_a_fault(word, hours):
    alone = [replace(hour, air_temp_c=None) for hour in measured((hours, None, word), (1, None, 1 - word))]
    _, alerts, _ = run(alone)
    assert [(each.evidence["fault"], each.level) for each in alerts] == [
        ("unchanging", "moderate"),
        ("unchanging", "none"),
    ]
    assert alerts[0].time == EVENING + hours * HOUR


def test_a_restart_arrives_at_the_same_faults_and_alerts():
    hours = measured((2, 60, 0), 14, *[(12, 60, 0), (12, 96, 0)] * 6)
    block, _, steps = run(hours)
    restarted = Block(block.site)
    assert [restarted.restore(step.hour) for step in steps] == steps
    assert restarted.faults() == block.faults() != {}


def test_without_the_date_nothing_is_out_of_season_or_safe():
    scab = DiseaseSettings(model="apple-scab", season_start="03-15", season_end="09-30")
    hours = measured((3, 60, 0), (9, 95, 1), start=datetime(1970, 1, 1, tzinfo=timezone.utc))
    assert run(hours, scab)[0].risks()["apple-scab"].level == "none"
    levels = [
        run(hours[:count], scab, date_known=False)[0].risks()["apple-scab"].level for count in (3, 4, 12)
    ]
    assert levels == ["unknown", "unknown", "high"]


def any_weather(dice):
    hours, has_gauge = [], dice.random() < 0.7
    while len(hours) < 8 * 24:
        is_wet, temp_c = dice.random() < 0.5, dice.uniform(9, 27)
        rain_mm = dice.choice([0, 0, 0.4, 4]) * is_wet if has_gauge else None
        for _ in range(dice.randint(2, 20)):
            rh_pct = dice.uniform(93, 99) if is_wet else dice.uniform(45, 80)
            start = EVENING + len(hours) * HOUR
            hours.append(Hour(start, temp_c, rh_pct=rh_pct, leaf_wet_fraction=float(is_wet), rain_mm=rain_mm))
    return hours


def spoil(hours, dice):
    """From some hour on. A sensor that sticks stays so; readings go missing for a while or for good."""
    first = dice.randint(1, len(hours) - 24)
    last = first + dice.choice([1, 2, 4, 9, 14, 40, 999])
    change = dice.choice(
        [
            None,
            {"leaf_wet_fraction": 0},
            {"leaf_wet_fraction": 1},
            {"air_temp_c": None, "rh_pct": None},
            {"leaf_wet_fraction": None, "rh_pct": None},
        ]
    )
    last = len(hours) if change and None not in change.values() else last
    middle = [replace(hour, **change) if change else Hour(hour.start) for hour in hours[first:last]]
    return hours[:first] + middle + hours[last:]


@pytest.mark.parametrize("seed", range(10))
def test_no_spoilt_record_of_weather_that_infects_is_called_safe(seed):
    """Dew lags the humidity, so a dry plate is believed for its first two humid hours, and no longer."""
    dice, every, checked = (
        random.Random(seed),
        site(*(DiseaseSettings(model=name, name=name) for name in known_diseases())),
        0,
    )
    titles = {disease.name: disease.title for disease in every.diseases}
    for _ in range(10):
        hours = any_weather(dice)
        sound, spoilt, warned_until = Block(every), Block(every), {}
        owed, denied_h = [], 0
        for truth, step in zip(sound.steps(hours), spoilt.steps(spoil(hours, dice)), strict=True):
            now = step.hour.start + HOUR
            if "rain-gauge" in sound.faults():
                break  # its models now assume rain that did not fall
            for alert in step.alerts:
                warned_until[alert.subject] = max(alert.valid_until, warned_until.get(alert.subject, now))
            owed += [alert for alert in truth.alerts if alert.level == "high"]
            denied_h += bool(truth.hour.wet) and step.hour.wet is False
            if 0 < denied_h < LEAST_HUMID_HOURS:
                continue
            due, owed = owed, []
            for name in (alert.subject for alert in due if alert.valid_until > now):
                checked += 1
                faults = spoilt.faults()
                named = faults.pop("gap").reason.values["diseases"] if "gap" in faults else []
                is_warned = faults or titles[name] in named or warned_until.get(name, now) > now
                is_warned = is_warned or any(
                    each.subject == name for each in spoilt.assess(now).standing_alerts
                )
                assert is_warned or spoilt.risks(now)[name].level not in ("none", "low"), (name, now)
    assert checked > 100


def test_a_clogged_gauge_does_not_silence_a_model_that_waits_for_rain():
    hours = [replace(hour, rain_mm=0) for hour in measured((60, 97, 1), (1, 97, 1))]
    block, alerts, _ = run([*hours[:-1], replace(hours[-1], rain_mm=0.2)])
    assert [(each.subject, each.level) for each in alerts] == [
        ("rain-gauge", "moderate"),
        ("rain-gauge", "none"),
    ]
    assert alerts[0].time < block.infections()[0].time < alerts[1].time
    dewy_nights = [replace(hour, rain_mm=0) for hour in measured(*[(16, 97, 1), (8, 60, 0)] * 9)]
    assert run(dewy_nights)[1] == []
