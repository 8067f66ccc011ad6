from collections import Counter
from dataclasses import replace
from datetime import timedelta

import pytest

from leafwatch.agronomy.products import ProductSettings
from leafwatch.agronomy.settings import CropSettings, select_diseases
from leafwatch.base.reason import Reason
from leafwatch.records.diary import Count, Sighting, StageEntry
from leafwatch.records.hour import HOUR
from tests.blocks import Logged, Stepped, codes, site
from tests.infection_weather import NOON, day, dry, wet

DAY = timedelta(days=1)
SHIELD = ProductSettings(name="Shield", group="M4")
BACK = ProductSettings(name="Back", protects_days=3, curative_hours=72, group="3", max_uses=2)
RAIN_AHEAD = dry(26) + wet(30, 20, rain_mm=0.5) + dry(10)
SEVERE = dry(4, rain_mm=0) + wet(30, 22, rain_mm=0.2) + dry(6, rain_mm=0)
# From green tip on 1 May until the spring's spores are spent.
SPRING = (dry(56, 22, rain_mm=0) + wet(14, 22, rain_mm=1) + dry(2, 22, rain_mm=0)) * 20 + dry(72, rain_mm=0)
APPLE_STAGES = [StageEntry(NOON, "bud-break"), StageEntry(NOON + 20 * DAY, "fruit-set")]
SPRING_COVER = [Logged(NOON + 5 * days * DAY) for days in range(9)]
SUMMER = NOON + len(SPRING) * HOUR


def orchard(name, *diseases, products=(SHIELD, BACK), setting="field", **traits):
    crops = [CropSettings(name=name, **traits)]
    watched = [each for each in select_diseases([], crops, setting)[0] if each.name in diseases]
    return site(*watched, crops=crops, products=list(products), setting=setting)


def tank(plan):
    return {each.product: (each.diseases, each.cures) for each in plan.passes[0].tank}


def test_diseases_share_a_pass_and_their_advice_agrees_with_it():
    run = Stepped(site("pear-scab", "anthracnose", products=[SHIELD, BACK]), dry(24))
    assessment = run.assess(RAIN_AHEAD)
    plan = assessment.plan
    assert (plan.action, len(plan.passes)) == ("protect", 1)
    assert {name: sorted(names) for name, (names, _) in tank(plan).items()} == {
        "Shield": ["anthracnose", "pear-scab"]
    }
    assert plan.window_start < plan.window_end <= plan.deadline == NOON + 50 * HOUR
    assert {(each.action, each.deadline) for each in assessment.advice.values()} == {
        ("protect", plan.deadline)
    }


def test_a_missed_severe_infection_is_cured_and_protected_in_one_pass():
    plan = Stepped(site("pear-scab", products=[SHIELD, BACK]), SEVERE).assess().plan
    assert plan.action == "cure"
    assert tank(plan) == {"Back": (["pear-scab"], True), "Shield": (["pear-scab"], False)}


def test_a_light_infection_is_not_cured():
    run = Stepped(site("pear-scab", products=[SHIELD, BACK]), dry(4) + wet(11, 22) + dry(14))
    assert tank(run.assess().plan) == {"Shield": (["pear-scab"], False)}


def test_the_earlier_of_two_deadlines_leads():
    brief = ProductSettings(name="Brief", curative_hours=48, diseases=["cucumber-anthracnose"])
    back = ProductSettings(name="Back", curative_hours=72, diseases=["pear-scab"])
    plan = (
        Stepped(site("pear-scab", "cucumber-anthracnose", products=[back, brief]), SEVERE)
        .assess(dry(72))
        .plan
    )
    assert plan.deadline == NOON + (4 + 48) * HOUR


@pytest.mark.parametrize(
    ("earlier", "limit"),
    [([-60, -40], "limit-uses"), ([], "limit-harvest-interval")],
)
def test_the_plan_never_exceeds_a_label(earlier, limit):
    only = ProductSettings(name="Only", max_uses=2, harvest_interval_days=None if earlier else 21)
    where = orchard("pear", "pear-scab", products=[only], expected_harvest="15 May")
    sprays = [Logged(NOON + days * DAY, product="Only") for days in earlier]
    assessment = Stepped(where, dry(24), sprays).assess(RAIN_AHEAD)
    assert assessment.plan.passes == []
    assert {"no-product-left", limit} <= codes(assessment.advice["pear-scab"].scouting)


def test_groups_take_turns():
    products = [ProductSettings(name=name, group=group) for name, group in [("A", 3), ("B", 3), ("C", 11)]]
    sprays = [Logged(NOON - days * DAY, product=name) for days, name in [(40, "C"), (20, "A"), (10, "B")]]
    plan = Stepped(site("pear-scab", products=products), dry(24), sprays).assess(RAIN_AHEAD).plan
    assert list(tank(plan)) == ["C"]


def against(name, group, *diseases, **more):
    return ProductSettings(name=name, group=group, diseases=list(diseases), **more)


def test_a_product_gives_way_where_another_disease_has_only_its_group():
    products = [
        against("Long", 3, "pear-scab", protects_days=14),
        against("Short", "M4", "pear-scab"),
        against("Only", 3, "anthracnose"),
    ]
    plan = Stepped(site("pear-scab", "anthracnose", products=products), dry(24)).assess(RAIN_AHEAD).plan
    assert set(tank(plan)) == {"Short", "Only"} and "group-twice" not in codes(plan.reasons)


def test_a_curative_is_not_of_the_group_of_its_only_partner():
    cures = [against(f"Cure {n}", n, "pear-scab", curative_hours=72, protects_days=0) for n in (3, 9)]
    products = [*cures, against("Partner", "3 + 7", "pear-scab")]
    plan = Stepped(site("pear-scab", products=products), SEVERE).assess().plan
    assert set(tank(plan)) == {"Cure 9", "Partner"}


@pytest.mark.parametrize(("group", "is_warned"), [(11, True), ("M4", False)])
def test_a_tank_that_must_hold_a_single_site_group_twice_says_so(group, is_warned):
    products = [against("A", group, "pear-scab"), against("B", group, "anthracnose")]
    plan = Stepped(site("pear-scab", "anthracnose", products=products), dry(24)).assess(RAIN_AHEAD).plan
    assert set(tank(plan)) == {"A", "B"} and ("group-twice" in codes(plan.reasons)) == is_warned


def test_the_plan_says_when_to_enter_and_pick_and_waits_to_enter():
    strong = ProductSettings(name="Strong", diseases=[], reentry_hours=44, harvest_interval_days=14)
    run = Stepped(site("pear-scab", products=[SHIELD, strong]), dry(24), [Logged(NOON, product="Strong")])
    plan = run.assess(RAIN_AHEAD).plan
    assert (plan.enter_from, plan.pick_from) == (NOON + 44 * HOUR, NOON + 14 * DAY)
    assert plan.window_start >= plan.enter_from


def test_a_disease_with_no_listed_product_has_a_pass_of_its_own():
    hours = dry(72, 27, rain_mm=0) + wet(4, 25, rain_mm=1) + dry(6, 25, rain_mm=0)
    plan = Stepped(site("fire-blight", products=[SHIELD]), hours).assess().plan
    (need, *_) = (each for each in plan.passes[0].needs if each.action == "cure")
    assert list(tank(plan)) == [None]
    assert need.deadline == need.infection.time + DAY


def test_a_spray_is_not_ordered_again_for_rain_that_would_wash_off_any():
    run = Stepped(site("pear-scab", products=[SHIELD]), dry(48, rain_mm=0), [Logged(NOON, product="Shield")])
    assert run.assess(dry(4) + wet(30, 20, rain_mm=6)).plan.passes == []


@pytest.mark.parametrize(
    ("stage", "days_old", "action"),
    [("bloom", 1, "protect"), ("bud-break", 1, "none"), ("bud-break", 3, "protect")],
)
def test_forecast_rain_renews_a_young_spray_only_in_the_key_stages(stage, days_old, action):
    sprayed = Logged(NOON + (4 - days_old) * DAY, product="Shield")
    run = Stepped(
        orchard("grape", "grape-black-rot", last_year={"grape-black-rot": "much"}),
        dry(96, 20, rain_mm=0),
        [sprayed],
        stages=[StageEntry(NOON, stage)],
    )
    ahead = dry(4, 20) + wet(2, 5, rain_mm=15) + dry(24, 20) + wet(30, 22, rain_mm=0.5) + dry(10)
    assert run.assess(ahead).plan.action == action


def test_a_young_cover_that_runs_out_is_renewed_in_any_stage():
    brief = ProductSettings(name="Brief", protects_days=2)
    where = orchard("grape", "grape-black-rot", products=[brief], last_year={"grape-black-rot": "much"})
    sprayed, stages = Logged(NOON + 3 * DAY, product="Brief"), [StageEntry(NOON, "bud-break")]
    run = Stepped(where, dry(96, 20, rain_mm=0), [sprayed], stages=stages)
    assert run.assess(dry(30, 20) + wet(30, 22, rain_mm=0.5) + dry(10)).plan.action == "protect"


@pytest.mark.parametrize(
    ("typed", "codes"), [("16.1", ["16.1"]), ("UNM", ["UNM"]), ("M 03 + 7", ["M3", "7"])]
)
def test_groups_are_taken_as_labels_write_them(typed, codes):
    assert list(ProductSettings(name="Any", group=typed).product.groups) == codes


def test_without_a_forecast_cover_is_kept_through_the_key_stages_only():
    def plan(stage, **traits):
        where = orchard("grape", "grape-downy-mildew", **traits)
        return Stepped(where, dry(48, 15, rain_mm=0), stages=[StageEntry(NOON, stage)]).assess().plan.action

    assert [plan(stage) for stage in ("bud-break", "bloom", "ripening")] == ["none", "protect", "none"]
    assert plan("bloom", resistance={"grape-downy-mildew": "resistant"}) == "none"


def test_black_rot_is_not_sprayed_where_there_has_been_none_until_it_is_found():
    def action(last_year, *entries):
        where = orchard("grape", "grape-black-rot", last_year={"grape-black-rot": last_year})
        return (
            Stepped(where, dry(24), entries, stages=[StageEntry(NOON, "bloom")])
            .assess(RAIN_AHEAD)
            .plan.action
        )

    assert [action("some"), action("none")] == ["protect", "none"]
    assert action("none", Count(NOON, "grape-black-rot", None)) == "protect"


def test_grey_mould_on_grape_is_sprayed_once_in_a_stage():
    where, stages = orchard("grape", "grey-mould"), [StageEntry(NOON, "ripening")]
    assert Stepped(where, day(20, 20) * 5, stages=stages).assess().plan.action == "none"
    assert Stepped(where, day(20, 20) * 13, stages=stages).assess().plan.action == "protect"
    sprayed = Stepped(where, day(20, 20) * 25, [Logged(NOON + 3 * DAY)], stages=stages)
    assert sprayed.assess().plan.action == "none"


def summer_scab(*entries, **traits):
    run = Stepped(orchard("apple", "apple-scab", **traits), SPRING, entries, stages=APPLE_STAGES)
    return run.advice(RAIN_AHEAD)


@pytest.mark.parametrize(
    ("entry", "action", "asks"),
    [
        (None, "protect", True),
        (Count(SUMMER - DAY, "apple-scab", 0.4), "none", False),
        (Count(SUMMER - DAY, "apple-scab", 0.6), "protect", False),
        (Count(SUMMER - 25 * DAY, "apple-scab", 0), "scout", True),
        (Count(SUMMER - 45 * DAY, "apple-scab", 0), "protect", True),
        (Count(SUMMER + DAY, "apple-scab", 0), "protect", True),
    ],
)
def test_a_clean_count_stops_summer_scab_sprays_for_as_long_as_it_holds(entry, action, asks):
    advice = summer_scab(*SPRING_COVER, *filter(None, [entry]))
    assert (advice.action, bool(advice.count_request)) == (action, asks)


def test_a_count_before_a_missed_spring_infection_could_show_proves_nothing():
    assert "lesions-may-show" in codes(summer_scab(Count(NOON + 19 * DAY, "apple-scab", 0)).reasons)


@pytest.mark.parametrize(
    ("answer", "action"), [("confirmed", "protect"), ("dismissed", "none"), (None, "none")]
)
def test_only_a_confirmed_sighting_is_a_find(answer, action):
    entries = [Count(SUMMER - 3 * DAY, "apple-scab", 0), Sighting(SUMMER - DAY, "row", "apple-scab", answer)]
    assert summer_scab(*SPRING_COVER, *entries).action == action


def test_a_clean_count_answers_the_call_to_look_once_the_symptoms_could_show():
    def advice(*counts):
        weather, stages = SEVERE + dry(24 * 16, 18, rain_mm=0), [StageEntry(NOON - DAY, "fruit-set")]
        return Stepped(site("pear-scab"), weather, counts, stages=stages).advice().action

    too_early, in_time = (Count(NOON + days * DAY, "pear-scab", 0) for days in (11, 17))
    assert [advice(), advice(too_early), advice(in_time)] == ["scout", "scout", "none"]


def test_a_resistant_apple_needs_no_summer_sprays():
    assert summer_scab(*SPRING_COVER, resistance={"apple-scab": "resistant"}).action == "none"


def test_a_ten_day_product_is_not_stretched_at_the_highest_mildew_pressure():
    where = orchard(
        "grape", "grape-powdery-mildew", products=[ProductSettings(name="Long", protects_days=10)]
    )
    sprays = [Logged(NOON + 5 * DAY, product="Long")]
    plan = Stepped(where, dry(24 * 11, 25), sprays, stages=[StageEntry(NOON, "bloom")]).assess().plan
    assert plan.deadline.date() == (NOON + 12 * DAY).date()


def test_a_model_without_skill_asks_for_scouting_until_the_disease_is_found():
    hours = day(14, 23) * 8
    actions = Counter(Stepped(site("rice-blast"), hours[:end]).advice().action for end in range(24, 192, 12))
    assert actions["scout"] and not actions.keys() & {"protect", "cure"}
    assert Stepped(site("rice-blast"), hours, [Count(NOON + 7 * DAY, "rice-blast", 2)]).advice().action in (
        "protect",
        "cure",
    )


@pytest.mark.parametrize(("source", "action"), [("measured", "cure"), ("estimated", "scout")])
def test_estimated_wetness_under_cover_orders_no_spray(source, action):
    hours = dry(4) + wet(20, 20, rh_pct=100, wetness_source=source) + dry(6)
    assert Stepped(site("cucumber-downy-mildew", setting="greenhouse"), hours).advice().action == action


def test_a_wetting_under_way_is_no_all_clear_whatever_the_forecast():
    assessment = Stepped(site("pear-scab"), dry(48) + wet(7, 22)).assess(dry(72))
    said = codes(assessment.advice["pear-scab"].reasons) | codes(assessment.outlook.reasons)
    assert "wetting-may-infect" in said and "no-infection-expected" not in said


def test_an_alert_stands_until_a_spray_has_met_its_infection():
    where = site("pear-scab", products=[BACK])
    assert len(Stepped(where, SEVERE).assess().standing_alerts) == 1
    assert Stepped(where, SEVERE, [Logged(NOON + 39 * HOUR, product="Back")]).assess().standing_alerts == ()


def test_a_grower_whose_products_only_cure_is_warned_of_an_expected_infection():
    only = ProductSettings(name="Only", protects_days=0, curative_hours=72)
    advice = Stepped(site("pear-scab", products=[only]), dry(24)).advice(RAIN_AHEAD)
    assert advice.action == "scout" and "only-curatives" in codes(advice.scouting)


@pytest.mark.parametrize("harvest", ["22 May", "23 May", "24 May", "25 May", "26 May", "27 May", "28 May"])
def test_a_cure_is_ordered_only_with_a_curative_that_is_allowed_until_its_deadline(harvest):
    back = ProductSettings(name="Back", curative_hours=72, harvest_interval_days=21)
    where = orchard("pear", "pear-scab", products=[SHIELD, back], expected_harvest=harvest)
    for spray in Stepped(where, SEVERE).assess().plan.passes:
        assert any(each.cures for each in spray.tank) == (spray.action == "cure")


def test_an_infection_that_a_bought_curative_would_reach_is_not_called_past_curing():
    said = [
        codes(Stepped(site("pear-scab", products=[SHIELD]), SEVERE + dry(h)).advice().scouting)
        for h in (0, 30)
    ]
    assert "no-curative" in said[0] and "past-curing" in said[1]


def test_picking_goes_on_until_the_last_harvest_is_entered():
    only = ProductSettings(name="Only", harvest_interval_days=14)
    where = orchard("strawberry", "strawberry-grey-mould", products=[only], expected_harvest="1 March")
    assert Stepped(where, dry(24)).assess(RAIN_AHEAD).plan.passes == []


def test_a_product_that_has_run_out_is_no_news_while_its_cover_lasts():
    where = orchard("grape", "grape-black-rot", products=[ProductSettings(name="Only", max_uses=1)])
    run = Stepped(where, dry(24), [Logged(NOON, product="Only")], stages=[StageEntry(NOON, "bloom")])
    assert run.advice().action == "none"


def test_nothing_is_ordered_for_a_time_when_the_block_may_not_be_entered():
    strong = ProductSettings(name="Strong", diseases=[], reentry_hours=100)
    run = Stepped(
        site("pear-scab", products=[SHIELD, BACK, strong]), SEVERE, [Logged(NOON, product="Strong")]
    )
    assert run.assess().plan.passes == []


def test_late_blight_under_cover_is_acted_on_where_a_sensor_reads_wet():
    run = Stepped(site("late-blight", setting="greenhouse"), dry(4) + wet(30, 16) + dry(4))
    assert run.advice().action == "cure"


@pytest.mark.parametrize(("crop", "disease"), [("cucumber", "grey-mould"), ("tomato", "early-blight")])
def test_a_high_risk_that_awaits_a_find_is_never_nothing_to_do(crop, disease):
    house = orchard(crop, disease, setting="greenhouse")
    nights = (dry(8, 20) + day(14, 20)[:16]) * 30
    hours = [replace(each, wetness_source="estimated") for each in nights]
    seen = set()
    for days in range(20, 30):
        assessment = Stepped(house, hours[: 24 * days], stages=[StageEntry(NOON, "planted")]).assess()
        seen.add((assessment.risks[disease].level, assessment.advice[disease].action))
    assert seen == {("high", "scout")}


@pytest.mark.parametrize(("crop", "disease"), [("cucumber", "grey-mould"), ("tomato", "early-blight")])
def test_under_cover_a_clean_count_answers_the_call_to_look_for_a_week(crop, disease):
    hours = [replace(each, wetness_source="estimated") for each in (dry(8, 20) + day(14, 20)[:16]) * 30]
    entries = [StageEntry(NOON, "planted"), Count(NOON + 20.5 * DAY, disease, 0)]
    house = orchard(crop, disease, setting="greenhouse")
    advice = [Stepped(house, hours[: 24 * days], stages=entries).advice() for days in (20, 21, 27, 28)]
    assert [each.action for each in advice] == ["scout", "none", "none", "scout"]
    assert advice[1].summary.code == "nothing-to-do-yet"
    assert Reason("look-again", time=NOON + 27.5 * DAY) in advice[1].reasons


def test_cover_that_ends_in_forecast_dry_weather_is_not_said_to_fall_due():
    run = Stepped(orchard("apple", "apple-scab"), dry(96), [Logged(NOON)], stages=APPLE_STAGES[:1])
    assert "next-spray-about" in codes(run.assess().plan.reasons)
    assessment = run.assess(dry(72))
    assert codes(assessment.plan.reasons) == {"no-disease-calls"}
    assert "no-infection-expected" in codes(assessment.advice["apple-scab"].reasons)


@pytest.mark.parametrize(("stages", "code"), [([], "key-stage-guessed"), (APPLE_STAGES[:1], "key-stage")])
def test_a_stage_that_is_only_guessed_is_not_stated(stages, code):
    advice = Stepped(orchard("apple", "apple-scab"), dry(24 * 3, 15), stages=stages).advice()
    assert (advice.action, advice.reasons[0].code) == ("protect", code)


def test_an_order_says_that_no_listed_product_meets_it():
    other = ProductSettings(name="Other", diseases=["anthracnose"])
    for products, is_said in [([other], True), ([], False), ([SHIELD], False)]:
        plan = Stepped(site("pear-scab", products=products), dry(24)).assess(RAIN_AHEAD).plan
        assert (plan.action, "none-listed-against" in codes(plan.reasons)) == ("protect", is_said)
