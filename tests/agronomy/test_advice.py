from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest

from leafwatch.agronomy.products import ProductSettings, check_disease_names
from leafwatch.base.errors import InputError
from leafwatch.records.hour import HOUR
from leafwatch.text.wording import Wording
from tests.blocks import Logged, Stepped, codes, site
from tests.infection_weather import NOON, day, dry, gap, wet

DAY = timedelta(days=1)
SHIELD = ProductSettings(name="Shield", protects_days=10, washed_off_by_mm=20)
BACK = ProductSettings(name="Reach back", curative_hours=72, diseases=["pear scab"])
PEAR = site("pear-scab", products=[SHIELD, BACK])
# Wednesday noon; wet from 16:00, which infects at 02:00, and is moderate by noon.
NIGHT = dry(4, rain_mm=0) + wet(20, 22, rain_mm=0.3) + dry(3, rain_mm=0)


def covers(hours, *sprays, where=PEAR):
    return [each.cover for each in Stepped(where, hours, sprays).block.infections()]


def test_the_morning_after_names_the_infection_and_the_last_hour_to_cure_it():
    advice = Stepped(PEAR, NIGHT).advice()
    assert (advice.action, advice.deadline) == ("cure", NOON + 76 * HOUR)
    words = Wording(ZoneInfo("America/New_York"), "us")
    assert words.say(advice.summary, advice.time) == "Spray a curative before 12 pm on Saturday"
    said = words.say(advice.reasons, advice.time)
    assert said.startswith("Moderate infection yesterday at 10 pm, unprotected.")
    assert "wet for 20 h at 72 °F, with 0.24 in of rain" in said


def test_with_protectants_only_there_is_no_cure_to_advise():
    advice = Stepped(site("pear-scab", products=[SHIELD]), NIGHT).advice(dry(72))
    assert (advice.action, len(advice.missed)) == ("scout", 1)


@pytest.mark.parametrize(
    ("spray", "cover"),
    [
        (Logged(NOON - 6 * DAY), "protected"),
        (Logged(NOON - 7 * DAY), "unprotected"),
        (Logged(NOON - 9 * DAY, product="shield"), "protected"),
        (Logged(NOON - 9 * DAY, None, 7, "shield"), "unprotected"),
        (Logged(NOON, "apple-scab"), "unprotected"),
        (Logged(NOON, crop="grape"), "unprotected"),
        (Logged(NOON, crop="pear"), "protected"),
        (Logged(NOON + 75 * HOUR, product="reach-back"), "cured"),
        (Logged(NOON + 77 * HOUR, product="reach-back"), "unprotected"),
        (Logged(NOON + 20 * HOUR, product="Shield"), "unprotected"),
    ],
)
def test_what_a_spray_covers(spray, cover):
    assert covers(NIGHT + dry(72), spray) == [cover]


def test_a_spray_counts_only_against_its_products_diseases():
    assert covers(NIGHT, Logged(NOON, product=BACK.name), where=site("apple-scab", products=[BACK])) == [
        "unprotected"
    ]


@pytest.mark.parametrize(("setting", "cover"), [("field", "unprotected"), ("greenhouse", "protected")])
def test_rain_washes_a_spray_off_in_the_open(setting, cover):
    hours = wet(2, rain_mm=10) + dry(22, rain_mm=0) + NIGHT
    where = site("pear-scab", products=[SHIELD], setting=setting)
    assert covers(hours, Logged(NOON, product="Shield"), where=where) == [cover]
    assert covers(hours, Logged(NOON + 2 * HOUR, product="Shield"), where=where) == ["protected"]


def test_a_spray_ends_the_advice_and_taking_it_back_leaves_no_trace():
    sprayed = Stepped(PEAR, NIGHT, [Logged(NOON, product="Shield")])
    assert (sprayed.advice().action, sprayed.advice().protected_until) == ("none", NOON + 10 * DAY)
    assert sprayed.alerts[-1].reasons[-1].code == "product-on-record"
    assert Stepped(PEAR, NIGHT).advice().protected_until is None


@pytest.mark.parametrize(("product", "action"), [("Shield", "cure"), ("Unlisted", "scout")])
def test_a_late_protectant_is_not_called_a_cure(product, action):
    advice = Stepped(PEAR, NIGHT, [Logged(NOON + 18 * HOUR, "pear-scab", product=product)]).advice()
    assert advice.action == action
    assert "spray-came-after" in codes(advice.reasons)


def test_a_cure_is_advised_for_as_long_as_the_curative_reaches():
    assert [Stepped(PEAR, NIGHT + dry(hours)).advice(dry(72)).action for hours in (48, 49)] == [
        "cure",
        "scout",
    ]


@pytest.mark.parametrize(
    ("spray", "rain_mm"),
    [
        (Logged(NOON - 6 * DAY), 0),
        (Logged(NOON, product="Shield"), 1),
        (Logged(NOON + 20 * HOUR, product=BACK.name, protects_days=0), 0),
    ],
    ids=["days are up", "washed off", "curative alone"],
)
def test_a_wetting_that_outlasts_its_cover_infects_again(spray, rain_mm):
    run = Stepped(PEAR, dry(4, rain_mm=0) + wet(40, 22, rain_mm=rain_mm), [spray])
    assert run.block.infections()[-1].cover == "unprotected"
    assert run.advice().action == "cure"


def test_a_wetting_under_renewed_cover_stays_one_infection():
    assert covers(dry(4) + wet(40, 22), Logged(NOON - 6 * DAY), Logged(NOON)) == ["protected"]


@pytest.mark.parametrize(
    ("spray", "counts"),
    [
        (Logged(NOON, product="Shield"), False),
        (Logged(NOON, "fire-blight"), True),
        (Logged(NOON, product="Own"), True),
    ],
)
def test_a_spray_counts_against_fire_blight_only_if_that_is_said(spray, counts):
    blight = site("fire-blight", products=[SHIELD, ProductSettings(name="Own", diseases=["fire blight"])])
    assert bool(Stepped(blight, [], [spray]).block.protections(blight.diseases[0])) == counts


@pytest.mark.parametrize(
    ("sprayed_h", "cover"), [(29, "protected"), (31, "unprotected"), (48, "unprotected")]
)
def test_a_spray_after_huttons_second_humid_night_is_too_late(sprayed_h, cover):
    assert covers(day(6) * 2, Logged(NOON + sprayed_h * HOUR), where=site("hutton")) == [cover]


def test_a_late_spray_is_not_advised_again_while_huttons_day_runs_out():
    run = Stepped(site("hutton"), day(6) + wet(6) + dry(4), [Logged(NOON + 33 * HOUR)])
    advice = run.advice(dry(40))
    assert advice.action != "protect" and "expected-despite-spray" in codes(advice.reasons)


def test_a_second_severe_infection_is_described_too():
    advice = Stepped(site("pear-scab", products=[SHIELD]), wet(28, 22) + dry(14) + wet(28, 22)).advice()
    assert [each.grade for each in advice.missed] == ["severe", "severe"]


def test_a_spray_that_may_have_cured_stays_an_answer():
    sprays = [
        Logged(NOON + 17 * HOUR, "pear-scab", product="Unlisted"),
        Logged(NOON + 18 * HOUR, product="Shield"),
    ]
    assert Stepped(PEAR, NIGHT, sprays).advice().action == "scout"
    blight = site("fire-blight", products=[SHIELD])
    hours, spray = (
        dry(72, 27) + wet(4, 25) + dry(6, 25),
        Logged(NOON + 80 * HOUR, "fire-blight", product="Shield"),
    )
    assert [Stepped(blight, hours, sprays).advice().action for sprays in ([], [spray])] == ["cure", "scout"]


def test_a_curative_does_not_cut_short_the_interval_of_an_earlier_spray():
    sprays = [Logged(NOON + 5 * DAY, protects_days=14), Logged(NOON + 7 * DAY, protects_days=0)]
    assert Stepped(site("grape-powdery-mildew"), dry(24 * 9, 25), sprays).advice().action == "none"


def test_a_diarys_later_spray_is_not_known_yet():
    run = Stepped(PEAR, NIGHT, [Logged(NOON + 2 * DAY, product=BACK.name)])
    assert run.advice().action == "cure"
    assert run.outlook(dry(30) + wet(20)).infections[0].cover == "unprotected"


def test_an_expected_infection_gets_the_last_dry_calm_window_before_the_rain():
    ahead = dry(26) + dry(4, wind_ms=9) + wet(20, rain_mm=1) + dry(10)
    advice = Stepped(PEAR, dry(24)).advice(ahead)
    assert (advice.action, advice.deadline) == ("protect", NOON + 54 * HOUR)
    assert (advice.window_start, advice.window_end) == (NOON + 42 * HOUR, NOON + 50 * HOUR)


def test_cover_that_the_forecast_rain_would_wash_off_is_renewed():
    run = Stepped(PEAR, wet(1, rain_mm=10) + dry(71, rain_mm=0), [Logged(NOON, product="Shield")])
    assert "expected-under-cover" in codes(run.advice(dry(24) + wet(20, rain_mm=0.5)).reasons)
    advice = run.advice(dry(24) + wet(20, rain_mm=1.5))
    assert advice.action == "protect"
    assert "rain-will-wash-off" in codes(advice.reasons)


def test_a_spray_that_is_due_stays_due_until_it_is_made():
    blight, hours = site("early-blight"), day(21, 22) * 5 + dry(72)
    due = Stepped(blight, hours)
    assert (due.advice().action, due.advice().deadline) == ("protect", None)
    assert [each.level for each in due.block.assess(due.now).standing_alerts] == ["high"]
    done = Stepped(blight, hours[:121], [Logged(NOON + 121 * HOUR)])
    assert (done.advice().action, done.block.assess(done.now).standing_alerts) == ("none", ())


def test_grape_powdery_mildew_is_sprayed_at_its_interval():
    mildew, sprays = site("grape-powdery-mildew"), [Logged(NOON + 5 * DAY, protects_days=14)]
    actions = [Stepped(mildew, dry(24 * days, 25), sprays).advice() for days in (4, 8, 11, 13)]
    assert [each.action for each in actions] == ["protect", "none", "protect", "protect"]
    assert (actions[2].deadline, actions[3].deadline) == (NOON + 12 * DAY + 9 * HOUR, None)


def test_an_infection_that_goes_on_outlives_its_alerts_two_days():
    for hours, stands in [(wet(10 + 53, 22), True), (wet(10, 22) + dry(53), False)]:
        run = Stepped(PEAR, hours)
        assert [each.level for each in run.block.assess(run.now).standing_alerts] == ["high"] * stands


def test_nothing_to_do_is_not_said_without_weather():
    assert Stepped(PEAR, dry(5)).advice().action == "none"
    assert Stepped(PEAR, dry(5) + gap(2)).advice().action == "unknown"
    run = Stepped(PEAR, dry(5))
    assert run.block.assess(run.now + 2 * HOUR).advice["pear-scab"].action == "unknown"


def test_symptoms_are_looked_for_when_due_and_then_no_more():
    advice = [Stepped(PEAR, NIGHT + dry(24 * days)).advice(dry(72)) for days in (6, 12, 21)]
    assert [each.summary.code for each in advice] == [
        "look-for-symptoms-from",
        "look-for-symptoms",
        "nothing-to-do",
    ]


def test_a_products_misspelt_disease_is_refused():
    check_disease_names([BACK, ProductSettings(name="other", diseases=["late blight"])], [], PEAR.diseases)
    with pytest.raises(InputError, match="pear-scab"):
        check_disease_names([ProductSettings(name="x", diseases=["per scab"])], [], PEAR.diseases)


def test_a_new_record_does_not_vouch_for_the_days_before_it():
    assert "no-infection-since-start" in codes(Stepped(site("pear-scab"), dry(3)).advice().reasons)
    assert "no-infection-lately" in codes(Stepped(site("pear-scab"), dry(48)).advice().reasons)
