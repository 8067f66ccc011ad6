from datetime import date, timedelta

import pytest

from leafwatch.agronomy.product_book import limits_broken, may_enter_from, may_pick_from
from leafwatch.agronomy.products import ProductSettings, product_named
from leafwatch.agronomy.settings import CropSettings
from leafwatch.records.diary import StageEntry
from leafwatch.records.hour import HOUR
from tests.blocks import Logged, diary, site
from tests.infection_weather import NOON

DAY = timedelta(days=1)
PRODUCTS = [
    ProductSettings(name="cover", group="M 04", harvest_interval_days=21, reentry_hours=48),
    ProductSettings(name="three", group=3, max_uses=3, authorisation=12345),
    ProductSettings(name="three, new pack", group="FRAC 3", max_uses=3, authorisation="12345"),
    ProductSettings(name="premix", group="7 + 3"),
    ProductSettings(name="once", group=["49"]),
    ProductSettings(name="calcium", diseases=[]),
]


def orchard(**crop):
    return site("apple-scab", products=PRODUCTS, crops=[CropSettings(name="apple", **crop)], latitude=46)


def broken(name, *entries, at=NOON, where=None):
    where = where or orchard()
    return limits_broken(where, diary(where, *entries), product_named(name, PRODUCTS), at)


def weekly(*names):
    return [Logged(NOON - 7 * DAY * weeks, product=name) for weeks, name in enumerate(reversed(names), 1)]


@pytest.mark.parametrize(
    ("before", "name", "codes"),
    [
        (["three", "cover", "three"], "three", []),
        (["three", "three", "cover", "three"], "three", ["limit-uses"]),
        (["three", "three", "cover", "three"], "three, new pack", ["limit-uses"]),
        (["three", "premix"], "three", ["limit-group-running"]),
        (["three", "calcium", "three"], "three", ["limit-group-running"]),
        (["premix", "premix", "cover", "three"], "three", ["limit-group-uses"]),
        (["premix", "cover"] * 4, "premix", ["limit-group-uses"] * 2),
        (["cover"] * 9, "cover", []),
        (["once"], "once", ["limit-group-running"]),
    ],
)
def test_uses_and_groups(before, name, codes):
    assert [each.code for each in broken(name, *weekly(*before))] == codes


def test_a_tank_mix_is_one_use_of_its_group_and_breaks_no_reentry():
    mix = [Logged(NOON - 7 * DAY, product="three"), Logged(NOON - 7 * DAY + HOUR, product="premix")]
    assert broken("three", *mix, Logged(NOON - HOUR, product="cover")) == []


def test_uses_count_from_midwinter_or_from_planting():
    used = weekly("three", "three", "cover", "three")
    assert broken("three", *used, at=NOON + 300 * DAY) == []
    house = site("early-blight", products=PRODUCTS, crops=[CropSettings(name="tomato")], latitude=46)
    assert broken("three", *used, StageEntry(NOON - 10 * DAY, "planted"), where=house) == []
    over_winter = broken(
        "three", *used, StageEntry(NOON - 40 * DAY, "planted"), where=house, at=NOON + 300 * DAY
    )
    assert [each.values["use"] for each in over_winter] == [4]


@pytest.mark.parametrize(("expected", "is_broken"), [("21 May", True), ("22 May", False), ("1 April", True)])
def test_the_harvest_interval_counts_to_the_expected_harvest(expected, is_broken):
    limits = broken("cover", where=orchard(expected_harvest=expected))
    assert [each.values["until"] for each in limits] == [date(2024, 5, 22)] * is_broken


def test_an_entered_harvest_overrules_the_expected_one():
    where = orchard(expected_harvest="10 May")
    assert broken("cover", StageEntry(NOON - DAY, "harvest"), where=where) == []
    (limit,) = broken("cover", StageEntry(NOON + 20 * DAY, "harvest"), where=where)
    assert (limit.code, limit.values["harvest"]) == ("limit-harvest-interval", date(2024, 5, 21))


def test_when_the_block_may_be_entered_and_picked():
    sprayed = diary(orchard(), Logged(NOON, product="cover"), Logged(NOON + DAY, product="three"))
    waits = [
        (may_enter_from(sprayed, NOON + days * DAY), may_pick_from(sprayed, NOON + days * DAY))
        for days in (-1, 1, 2, 21)
    ]
    assert waits == [(None, None), (NOON + 2 * DAY, NOON + 21 * DAY), (None, NOON + 21 * DAY), (None, None)]
    assert [each.code for each in broken("three", Logged(NOON - DAY, product="cover"))] == ["limit-reentry"]


@pytest.mark.parametrize(
    ("typed", "codes"), [("FRAC 3", ["3"]), ("M 04 + bm02", ["M4", "BM2"]), ("4A", ["4A"]), ("NC", ["NC"])]
)
def test_a_group_is_a_code_and_never_an_ingredient(typed, codes):
    assert ProductSettings(name="one", group=typed).group == codes
    with pytest.raises(ValueError, match="is no FRAC code"):
        ProductSettings(name="one", group=f"{typed} + Myclobutanil")
