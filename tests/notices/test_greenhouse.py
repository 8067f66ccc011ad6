import random
from dataclasses import replace
from datetime import timedelta

import pytest

from leafwatch.agronomy.wetness import rule_estimator
from leafwatch.notices.settings import DEFAULTS, NoticeSettings
from leafwatch.records.diary import Count, StageEntry
from leafwatch.records.forecast import Forecast
from leafwatch.records.hour import HOUR, Sample
from leafwatch.replay.run import BlockReplay, replay_blocks
from leafwatch.text.wording import Wording
from tests.blocks import diary
from tests.greenhouse import DRY, PLANTED, hours, house, night
from tests.infection_weather import NOON

DAY = timedelta(days=1)
COOL_AND_DRY, SATURATED = night(60, cools_c=0.5), night(97, cools_c=0.5)


def notices(days, *sites, entries=PLANTED, settings=DEFAULTS, forecasts=()):
    record = hours(days)
    samples = [Sample(each.start, "air", values) for each, values in zip(record, days, strict=True)]
    blocks = [
        BlockReplay(each, rule_estimator("greenhouse"), record, samples, diary(each, *entries), forecasts)
        for each in sites or [house()]
    ]
    return replay_blocks(blocks, len(record), Wording(), settings=settings).notices


def days_of(told):
    return [(each.time.date() - NOON.date()).days for each in told]


def test_a_humid_house_hears_weekly_and_then_once_that_it_has_mended():
    told = notices(night(88) * 11 + DRY * 25)
    assert days_of(told) == [3, 10, 17]
    assert ["greenhouse=" in each.topics and each.topics[0] for each in told] == [
        *["/climate=too-humid"] * 2,
        "/climate=dry",
    ]


def test_just_under_the_limit_it_hears_once():
    assert [each.actions for each in notices(night(84) * 20)] == [["climate"]]


def test_a_question_rides_along_with_the_first_report_and_is_asked_once():
    assert ["answer" in each.actions for each in notices(night(88) * 12, entries=[])] == [True, False]


def test_compartments_share_their_weekly_notice():
    assert days_of(notices(night(88) * 12, house("east"), house("west"))) == [3, 10]


def test_compartments_share_paragraphs_and_nothing_is_said_twice():
    (notice,) = notices(night(88) * 4, house("east", "tomato"), house("west", "cucumber"), entries=[])
    climate, scouting, questions = (each.splitlines() for each in notice.message.split("\n\n"))
    assert notice.title == "east and west: Dry the house: it is humid for too long, and 2 more things"
    assert climate[0].startswith("east and west: Vent and heat at dusk") and len(climate) == 2
    assert [line.partition(":")[0] for line in scouting[:3]] == ["east", "west", "east and west"]
    assert [line.partition(":")[0] for line in questions] == ["east", "west", "east and west"]
    assert notice.message.count("Grey mould: Check") == 1


def test_the_title_is_of_the_compartment_that_needs_something_done():
    blocks = [
        BlockReplay(each, rule_estimator("greenhouse"), hours(days), [], diary(each, *PLANTED))
        for each, days in [(house("east"), night(88) * 3 + DRY * 8), (house("west"), night(88) * 11)]
    ]
    last = replay_blocks(blocks, 11 * 24, Wording()).notices[-1]
    assert last.title.startswith("west: Dry the house") and "east: The air kept" in last.message


def test_an_empty_compartment_says_nothing():
    wake = NoticeSettings(wake_for_condensation=True)
    assert notices(night(97) * 10, entries=[StageEntry(NOON - DAY, "empty")], settings=wake) == []


@pytest.mark.parametrize(("is_heated", "most"), [(True, 1), (False, 2)])
@pytest.mark.parametrize("crop", ["cucumber", "tomato"])
def test_any_climate_keeps_to_the_weekly_limit_and_orders_no_spray(crop, is_heated, most):
    choose = random.Random(3).choice
    days = [hour for _ in range(20) for hour in night(choose([70, 84, 88, 92, 98])) * choose([1, 2, 5])]
    told = notices(days, house(crop=crop, heated=is_heated), entries=[])
    assert max(sum(0 <= day - start < 7 for day in days_of(told)) for start in days_of(told)) == most
    assert {each.time.hour for each in told} <= set(DEFAULTS.morning)
    assert {action for each in told for action in each.actions} == {"climate", "scout", "answer"}
    assert all("climate" in each.actions for each in told if "scout" in each.actions)


def test_a_tunnel_hears_of_its_first_saturated_night_next_morning():
    (notice,) = notices(COOL_AND_DRY * 5 + SATURATED + COOL_AND_DRY)
    assert days_of([notice]) == [6]
    assert "/climate/dew=" in notice.topics


def test_a_measured_infection_is_told_next_morning_though_the_week_has_had_its_notice():
    days = night(88, leaf_wet_fraction=0) * 4 + night(97, 17, 7, leaf_wet_fraction=1) + DRY
    first, second, *_ = notices(days)
    assert days_of([first, second]) == [3, 5]
    assert {"protect", "climate"} <= set(second.actions) or {"cure", "climate"} <= set(second.actions)


def test_a_find_leads_to_a_spray_that_names_the_climate_too():
    (notice, *_) = notices(DRY * 4, entries=[*PLANTED, Count(NOON + DAY, "grey-mould", None)])
    assert notice.actions == ["protect", "climate"]


def test_a_notice_does_not_ask_to_look_for_what_was_just_counted():
    counts = [Count(NOON + 2 * DAY, each.name, 0) for each in house().diseases]
    told = [notices(night(88) * 4, entries=[*PLANTED, *each])[0] for each in ([], counts)]
    assert [each.actions for each in told] == [["climate", "scout"], ["climate"]]


def test_only_a_grower_who_asks_is_woken_by_dew_and_the_morning_can_move():
    assert [each.time.hour for each in notices(night(97, 23) * 2)] == [7]
    settings = NoticeSettings(wake_for_condensation=True, quiet_until=9)
    assert [each.time.hour for each in notices(night(97, 23) * 2, settings=settings)] == [23, 9, 23]


@pytest.mark.parametrize(("day", "is_warned"), [(COOL_AND_DRY, True), (DRY, False)])
def test_only_an_unheated_house_hears_in_the_afternoon_of_a_night_that_will_condense(day, is_warned):
    outside = hours(day * 5 + SATURATED)
    runs = [Forecast(each.start, tuple(outside[at:])) for at, each in list(enumerate(outside))[::24]]
    told = notices(day * 6, forecasts=runs)
    assert [(each.time, each.actions) for each in told] == [(NOON + 123 * HOUR, ["climate"])] * is_warned


def test_the_forecast_is_corrected_by_how_much_damper_the_house_has_been():
    inside, outside = night(88, cools_c=0.5), hours(night(78, cools_c=0.5) * 4 + night(88, cools_c=0.5))
    runs = [Forecast(each.start, tuple(outside[at:])) for at, each in list(enumerate(outside))[::24]]
    assert notices(inside * 5, forecasts=runs)[-1].time == NOON + 99 * HOUR
    same = [replace(run, hours=tuple(hours(inside * 5))) for run in runs]
    assert not any(each.urgent for each in notices(inside * 5, forecasts=same))
