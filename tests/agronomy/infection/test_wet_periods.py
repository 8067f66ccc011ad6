"""Mills, Magarey, the strawberry models and BLASTAM, against their published and worked values."""

from datetime import timedelta
from itertools import pairwise

import pytest

from leafwatch.agronomy.infection.wet_period import NEVER
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.base.reason import Reason
from leafwatch.text.wording import Wording
from tests.disease_run import Run, place
from tests.infection_weather import NOON, day, dry, gap, wet

MILLS_BY_FAHRENHEIT = {
    34: 41, 36: 35, 37: 30, 39: 28, 41: 21, 43: 18, 45: 15, 46: 13, 48: 12, 50: 11, 52: 9,
    54: 8, 55: 8, 57: 7, 59: 7, 61: 6, 70: 6, 75: 6, 77: 8, 79: 11,
}  # fmt: skip
VENTURIA = {"temp_min_c": 1, "temp_opt_c": 20, "temp_max_c": 35, "wet_min_h": 6, "wet_max_h": 40.5}


def rules(model):
    return DiseaseSettings(model=model).rules


def assert_infects_after(hours, model, temp_c, before=(), **settings):
    short = Run(model, [*before, *wet(hours - 1, temp_c)], **settings)
    assert not short.high
    assert short.risk.progress < 1
    assert len(short.alerts) >= 1, "no warning before the threshold"
    enough = Run(model, [*before, *wet(hours, temp_c)], **settings)
    assert (len(enough.high), enough.risk.level, enough.risk.progress) == (1, "high", 1)


@pytest.mark.parametrize(("fahrenheit", "hours"), MILLS_BY_FAHRENHEIT.items())
def test_mills_table(fahrenheit, hours):
    assert_infects_after(hours, "apple-scab", (fahrenheit - 32) / 1.8)


@pytest.mark.parametrize(
    ("temp_c", "hours"), [(4.5, 24), (10.6, 10), (16, 6), (24.5, 7), (26.2, 11), (30, 11), (33, 24)]
)
def test_mills_between_entries_and_magarey_beyond_them(temp_c, hours):
    assert_infects_after(hours, "apple-scab", temp_c)


@pytest.mark.parametrize("temp_c", [-5, 1.0, 35])
def test_scab_does_not_infect_beyond_its_cardinal_temperatures(temp_c):
    run = Run("apple-scab", wet(100, temp_c))
    assert (run.alerts, run.risk.level) == ([], "none")


@pytest.mark.parametrize(("temp_c", "exact", "hours"), [(5, 21.6, 22), (10, 9.3, 10), (15, 6.6, 7)])
def test_magarey_with_a_users_own_parameters(temp_c, exact, hours):
    own = {"name": "own scab", "parameters": VENTURIA}
    assert DiseaseSettings(model="magarey", **own).rules.hours_needed(temp_c) == pytest.approx(
        exact, abs=0.05
    )
    assert_infects_after(hours, "magarey", temp_c, **own)


@pytest.mark.parametrize(
    ("temp_c", "hours"),
    [(10, 24), (12.8, 12), (15.6, 9), (18.3, 8), (21.1, 7), (23.9, 7), (26.7, 6), (29.4, 9), (32.2, 12)],
)
def test_spotts_table(temp_c, hours):
    assert_infects_after(hours, "grape-black-rot", temp_c)


@pytest.mark.parametrize(
    ("temp_c", "hours", "level"), [(33, 12, "unknown"), (33, 5, "none"), (9, 24, "unknown"), (5, 60, "none")]
)
def test_just_beyond_its_table_black_rot_is_unknown(temp_c, hours, level):
    run = Run("grape-black-rot", wet(hours, temp_c))
    assert run.risk.level == level
    assert [alert.codes[0] for alert in run.alerts] == ["infection-not-ruled-out"] * (level == "unknown")


@pytest.mark.parametrize(
    ("model", "low", "best", "high", "fewest", "most"),
    [
        ("pear-scab", 1, 22, 35, 10, 25),
        ("cucumber-downy-mildew", 1, 20, 28, 2, 12),
        ("cucumber-anthracnose", 7, 24, 30, 2, 16),
        ("grey-mould", 5, 20, 35, 4, 10),
        ("olive-peacock-spot", 5, 20, 25, 12, 24),
        ("anthracnose", 7, 27.5, 35, 6, 36),
        ("lettuce-downy-mildew", 1, 15, 25, 4, 10),
        ("onion-leaf-blight", 1, 18, 28, 15, 24),
        ("onion-purple-blotch", 1, 23, 35, 8, 24),
    ],
)
def test_magarey_cardinal_points(model, low, best, high, fewest, most):
    assert_infects_after(fewest, model, best)
    for inside, outside in [(low + 0.1, low - 0.1), (high - 0.1, high + 0.1)]:
        assert_infects_after(most, model, inside)
        assert not Run(model, wet(200, outside)).alerts


def test_magarey_derives_an_unknown_longest_wetness():
    disease = DiseaseSettings(model="magarey", name="x", parameters=VENTURIA | {"wet_max_h": None})
    assert disease.rules.hours_needed(1.5) == pytest.approx(3.8 + 3 * 6)


@pytest.mark.parametrize(
    ("model", "temp_c", "wet_h", "index", "grade"),
    [
        ("strawberry-grey-mould", 20.5, 13.8, 0.50, "moderate"),
        ("strawberry-grey-mould", 20.5, 16.5, 0.70, "severe"),
        ("strawberry-anthracnose", 26.6, 7.0, 0.15, "moderate"),
        ("strawberry-anthracnose", 26.6, 13.1, 0.50, "severe"),
    ],
)
def test_strawberry_graphs(model, temp_c, wet_h, index, grade):
    assert round(rules(model).index(wet_h, temp_c), 2) == index
    assert grade not in Run(model, wet(int(wet_h - 0.5), temp_c)).grades
    assert Run(model, wet(int(wet_h) + 1, temp_c)).grades == [grade]


def test_strawberry_cubic_does_not_rise_again_in_the_cold():
    assert round(rules("strawberry-anthracnose").index(12, 10), 2) == 0.04
    assert not Run("strawberry-anthracnose", wet(100, 0)).alerts
    assert rules("strawberry-grey-mould").hours_needed(-45) == NEVER


@pytest.mark.parametrize(
    ("model", "half_h", "dry_gap_h"),
    [
        ("apple-scab", 3, 24),
        ("cucumber-downy-mildew", 1, 4),
        ("strawberry-grey-mould", 9, 4),
        ("grey-mould", 2, 4),
    ],
)
def test_a_dry_break_joins_or_parts_two_spells(model, half_h, dry_gap_h):
    (joined,) = Run(model, wet(half_h) + dry(dry_gap_h - 1, 35) + wet(half_h)).high
    assert joined.evidence["mean_temp_c"] == 20
    assert not Run(model, wet(half_h) + dry(dry_gap_h) + wet(half_h)).high


def five_days(temp_c):
    return day(0, temp_c) * 5


@pytest.mark.parametrize(
    ("temp_c", "hours"),
    [
        (14.5, 17),
        (16, 15),
        (17, 14),
        (18, 13),
        (19, 12),
        (20.4, 11),
        (20.5, 10),
        (25.4, 10),
        (26, 12),
        (27.5, 15),
        (30, 30),
    ],
)
def test_blastam_table_and_epirice_above_it(temp_c, hours):
    assert_infects_after(hours, "rice-blast", temp_c, before=five_days(22))


@pytest.mark.parametrize(
    ("five_day_c", "temp_c", "hours", "level"),
    [
        (22, 22, 10, "high"),
        (22, 17, 12, "moderate"),
        (22, 22, 9, "low"),
        (22, 14.4, 20, "moderate"),
        (22, 25.5, 20, "high"),
        (22, 31, 12, "moderate"),
        (19.7, 22, 10, "moderate"),
        (19.8, 22, 10, "high"),
        (29, 24, 10, "high"),
    ],
)
def test_blastam_grades(five_day_c, temp_c, hours, level):
    assert Run("rice-blast", five_days(five_day_c) + wet(hours, temp_c)).risk.level == level


@pytest.mark.parametrize(
    ("middle", "infects"),
    [
        (dry(1, 22), False),
        (wet(1, 22, rain_mm=4), True),
        (wet(1, 22, rain_mm=4.2), False),
        (wet(1, 22, wind_ms=5), True),
        (wet(1, 22, wind_ms=5, wetness_source="estimated"), False),
    ],
)
def test_what_breaks_a_blastam_period(middle, infects):
    assert bool(Run("rice-blast", five_days(22) + wet(6, 22) + middle + wet(6, 22)).high) == infects


def test_an_alert_explains_itself():
    warning, high = Run("pear-scab", dry(9, 22) + wet(11, 22)).alerts
    assert warning.reasons[0] == Reason("infection-if-wet", time=high.time)
    assert high.reasons == [
        Reason("infected", start=NOON + timedelta(hours=9), time=high.time),
        Reason("wet-spell", wet_h=10, temp_c=22, since=NOON + timedelta(hours=9)),
        Reason("symptoms-show-from", day=high.time + timedelta(days=10)),
    ]
    assert high.time == NOON + timedelta(hours=19)
    assert high.valid_until == high.time + timedelta(days=2)
    assert warning.time < high.time < warning.valid_until


def test_sentences_are_in_the_growers_units():
    (high,) = Run("pear-scab", wet(10, 22)).high
    said = Wording(units="us").say(high.reasons)
    assert said.startswith("infection at 10 pm on May 1. The leaves were wet for 10 h at 72 °F")


def test_risk_rises_through_the_levels():
    risks = [Run("apple-scab", dry(1) + wet(hours)).risk for hours in (0, 3, 4, 9)]
    assert [(risk.level, risk.progress) for risk in risks] == [
        ("none", 0), ("low", 0.5), ("moderate", 0.667), ("high", 1),
    ]  # fmt: skip
    assert risks[-1].codes == ["light-infection-stands", "wet-spell"]


@pytest.mark.parametrize("model", ["apple-scab", "grey-mould", "strawberry-anthracnose", "rice-blast"])
@pytest.mark.parametrize("hostile_c", [-12, 50])
def test_a_cold_or_hot_start_hides_no_mild_stretch(model, hostile_c):
    (alone,) = Run(model, day(0, 27) * 5 + dry(12, hostile_c) + wet(24, 22)).high
    (after,) = Run(model, day(0, 27) * 5 + wet(12, hostile_c) + wet(24, 22)).high
    assert NOON + timedelta(days=5, hours=12) < after.time <= alone.time


@pytest.mark.parametrize(
    ("model", "night_h"),
    [("pear-scab", 14), ("apple-scab", 9), ("onion-leaf-blight", 16), ("anthracnose", 24)],
)
def test_a_chain_of_wet_nights_alerts_again_once_an_alert_has_expired(model, night_h):
    high = Run(model, day(night_h, 18, rain_mm=0.2) * 15).high
    assert len({alert.id for alert in high}) == len(high) >= 5
    for earlier, later in pairwise(high):
        assert earlier.valid_until < later.time <= earlier.valid_until + timedelta(days=1)


@pytest.mark.parametrize(
    ("hours", "setting", "wet_h"),
    [
        (wet(1, rain_mm=0.2) + wet(2, rain_mm=0) + dry(23, rain_mm=0) + wet(3, rain_mm=0), "field", [6]),
        (wet(12, rain_mm=0), "field", []),
        (wet(5, rain_mm=0) + wet(5, rain_mm=1), "field", []),
        (wet(12), "field", [12]),
        (wet(12, rain_mm=0), "greenhouse", [12]),
    ],
)
def test_rain_starts_a_scab_period_where_there_is_a_gauge(hours, setting, wet_h):
    assert [each.wet_h for each in Run("apple-scab", hours, site=place(setting=setting)).infections] == wet_h


@pytest.mark.parametrize(
    ("temp_c", "hours", "grade"),
    [(20, 11, "light"), (20, 12, "moderate"), (20, 17, "moderate"), (20, 18, "severe"), (10, 18, "light"),
     (10, 19, "moderate"), (10, 29, "severe")],
)  # fmt: skip
def test_scab_is_graded_as_in_the_original_mills_table(temp_c, hours, grade):
    assert Run("apple-scab", wet(hours, temp_c)).grades == [grade]


def test_an_infection_keeps_its_times_rain_and_grade_when_it_turns_cold():
    run = Run("apple-scab", wet(12, rain_mm=0.5) + dry(3) + wet(12, -20, rain_mm=0) + dry(2))
    (infection,) = run.infections
    times = [(time - NOON) / timedelta(hours=1) for time in (infection.start, infection.time, infection.end)]
    assert (times, infection.rain_mm, infection.wet_h, infection.grade) == ([0, 6, 27], 6, 24, "moderate")
    assert (run.levels, run.risk.level) == (["moderate", "high"], "high")


def test_dry_leaves_recall_the_last_infection():
    risk = Run("apple-scab", wet(6) + dry(30)).risk
    assert risk.level == "none"
    assert risk.codes == ["leaves-dry", "last-infection-day"]


@pytest.mark.parametrize("gap_h", [1, 2, 3])
def test_a_short_gap_in_a_wet_spell_delays_nothing(gap_h):
    (high,) = Run("apple-scab", wet(2) + gap(gap_h) + wet(4 - gap_h)).high
    assert high.time == NOON + timedelta(hours=6)
    assert Reason("wet-hours-assumed", assumed_h=gap_h) in high.reasons


def test_a_gap_between_dry_hours_raises_nothing():
    assert not Run("apple-scab", wet(1) + dry(1) + gap(30) + dry(1)).alerts


def test_a_gap_is_not_a_dry_break():
    assert len(Run("cucumber-downy-mildew", wet(3) + gap(7) + wet(3)).high) == 1


def test_wet_leaves_without_a_temperature_are_unknown():
    run = Run("apple-scab", wet(12, None))
    assert (run.risk.level, run.alerts) == ("unknown", [])
    assert Run("apple-scab", wet(6, None, leaf_temp_c=20)).high
    assert Run("apple-scab", wet(2) + wet(4, None)).high


def test_estimated_wetness_is_owned_up_to():
    (high,) = Run("apple-scab", wet(4) + wet(2, wetness_source="estimated")).high
    assert Reason("wet-hours-estimated", estimated_h=2) in high.reasons


@pytest.mark.parametrize(("temp_c", "hours"), [(18.5, 12.2), (9, NEVER), (30, NEVER)])
def test_anthracnose_on_olive_has_its_own_curve(temp_c, hours):
    assert DiseaseSettings(model="anthracnose", crops=["olive"]).rules.hours_needed(temp_c) == hours
