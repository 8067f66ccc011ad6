"""Simulated growers. One carries out the plan with the listed products, and never sprays in rain."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from leafwatch.agronomy.block import Block
from leafwatch.agronomy.products import LONGEST_CURE_H, product_named, works_against
from leafwatch.agronomy.site import Site
from leafwatch.agronomy.sprays import make_spray
from leafwatch.base.times import DAY, next_local_hour
from leafwatch.notices.settings import DEFAULTS
from leafwatch.records.diary import Diary, Product, Spray
from leafwatch.records.hour import HOUR, Hour
from leafwatch.records.infection import Infection
from leafwatch.records.plan import Plan, SprayPass


def next_pass(plan: Plan | None, site: Site) -> SprayPass | None:
    """With no fungicide listed at all, the grower has one that lasts a week."""
    passes = plan.passes if plan else ()
    has_none = all(each.diseases == [] for each in site.products)
    return next((each for each in passes if has_none or each.tank[0].product), None)


def is_time_for(spray: SprayPass, plan: Plan, site: Site, last_hour: Hour) -> bool:
    """It is in the window. Without one, a cure is at once, an overdue spray on dry leaves, others last."""
    now = last_hour.start + HOUR
    if (last_hour.rain_mm and site.setting == "field") or (plan.enter_from and now < plan.enter_from):
        return False
    if spray.window_start:
        return spray.window_start <= now
    if spray.action == "cure" or spray.deadline is None:
        return spray.action == "cure" or not last_hour.wet
    is_last_hour = now.astimezone(site.zone).hour == DEFAULTS.waking_hours[-1]
    next_chance = HOUR + (next_local_hour(now, DEFAULTS.waking_hours[0], site.zone) if is_last_hour else now)
    is_rain_expected = any(need.infection for need in spray.needs)
    return spray.deadline < next_chance or (is_rain_expected and spray.deadline < now + 24 * HOUR)


def carry_out(spray: SprayPass, site: Site, now: datetime) -> list[Spray]:
    if spray.tank[0].product:
        return [make_spray(product_named(each.product, site.products), site, now) for each in spray.tank]
    # The product that the plan takes a grower to have, until one is listed.
    usual = Product(curative_hours=LONGEST_CURE_H * (spray.action == "cure"))
    fungal = [each.name for each in site.diseases if not each.is_bacterial]
    return [make_spray(usual, site, now, [*fungal, *(each.disease for each in spray.needs)])]


def by_the_calendar(site: Site, hours: Sequence[Hour], diary: Diary) -> tuple[int, list[Infection]]:
    """The passes and infections of a grower who sprays weekly while any disease is watched.

    Each disease gets the listed protectant that lasts longest, whatever its label allows. `hours` are judged.
    """
    listed = sorted((each.product for each in site.products), key=lambda each: -each.protects_days)
    own = (next((each for each in listed if works_against(each, disease)), None) for disease in site.diseases)
    tank = list(dict.fromkeys(filter(None, own))) or [Product()]
    block, passes, due = Block(site, None, replace(diary, sprays=())), 0, hours[0].start
    for hour in hours:
        block.restore(hour)
        now = hour.start + HOUR
        if (
            now >= due - HOUR
            and now.astimezone(site.zone).hour == DEFAULTS.waking_hours[0]
            and block.is_in_season
        ):
            block.enter(block.diary.plus(*(make_spray(each, site, now) for each in tank)))
            passes, due = passes + 1, now + 7 * DAY
    return passes, block.infections()
