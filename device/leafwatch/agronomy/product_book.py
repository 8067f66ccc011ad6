"""The limits on a product's label, checked against a block's diary. Leafwatch knows no label of its own."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta

from leafwatch.agronomy.crops import known_crops
from leafwatch.agronomy.place import last_midwinter
from leafwatch.agronomy.products import works_against
from leafwatch.agronomy.site import Site
from leafwatch.base.reason import Reason
from leafwatch.records.diary import Diary, Product, Spray

# The products of a tank mix may be logged one after another.
SAME_PASS = timedelta(hours=2)
MOST_RUNNING = 2
# For a product that gives no `max_uses`. Labels often allow a group four sprays a season.
MOST_OF_A_GROUP = 4
# FRAC's multi-site, biological, plant defence and unclassified groups, which are not limited as groups.
_LOW_RISK_GROUPS = ("M", "BM", "P", "NC")
_NEVER_RUNNING = ("49",)
# Picking goes on until a last harvest is entered or the season ends, and this long past midwinter.
_PICKING_LASTS = timedelta(days=60)
_YEAR = timedelta(days=365)


def limits_broken(
    site: Site, diary: Diary, product: Product, at: datetime, crop: str | None = None
) -> list[Reason]:
    """The limits that a spray of `product` would break, after the diary's sprays before `at`."""
    crops = [crop] if crop else [each.name for each in site.crops]
    since = min((_season_start(site, diary, each, at) for each in crops), default=_midwinter(site, at))
    earlier = [each for each in diary.sprays if since <= each.time < at and _is_on(each.crop, crop)]
    other_passes = [each for each in earlier if at - each.time > SAME_PASS]
    broken = [*_uses(product, earlier), *_groups(site, product, _passes(other_passes))]
    if until := may_enter_from(Diary(tuple(other_passes)), at):
        broken.append(Reason("limit-reentry", until=until))
    if days := product.harvest_interval_days:
        clear_on = (at + timedelta(days=days)).astimezone(site.zone).date()
        broken += [
            Reason("limit-harvest-interval", product=product.name, crop=each, until=clear_on, harvest=harvest)
            for each in crops
            if (harvest := _harvest(site, diary, each, at)) and harvest < clear_on
        ]
    return broken


def may_enter_from(diary: Diary, now: datetime) -> datetime | None:
    """None if no re-entry interval is running."""
    sprays = (each for each in diary.until(now).sprays if each.product.reentry_hours)
    ends = (each.time + timedelta(hours=each.product.reentry_hours or 0) for each in sprays)
    return max((end for end in ends if end > now), default=None)


def may_pick_from(diary: Diary, now: datetime, crop: str | None = None) -> datetime | None:
    """None if no harvest interval is running."""
    sprays = (each for each in diary.until(now).sprays if _is_on(each.crop, crop))
    ends = (each.time + timedelta(days=each.product.harvest_interval_days or 0) for each in sprays)
    return max((end for end in ends if end > now), default=None)


def waiting_times(diary: Diary, now: datetime) -> list[Reason]:
    """When the block may be entered and picked, for as long as either must wait."""
    enter, pick = may_enter_from(diary, now), may_pick_from(diary, now)
    return [
        *([Reason("wait-to-enter", until=enter)] if enter else []),
        *([Reason("wait-to-pick", until=pick)] if pick else []),
    ]


def limited_groups(product: Product) -> list[str]:
    return [each for each in product.groups if not each.startswith(_LOW_RISK_GROUPS)]


def _uses(product: Product, earlier: Sequence[Spray]) -> Iterator[Reason]:
    used = len(_passes([each for each in earlier if _is_same(each.product, product)]))
    if product.max_uses and used >= product.max_uses:
        yield Reason("limit-uses", product=product.name, use=used + 1, most=product.max_uses)


def _groups(site: Site, product: Product, passes: Sequence[Sequence[Spray]]) -> Iterator[Reason]:
    """A label's limit on uses counts every product of its group. A spray for another disease ends no run."""
    targets = {each.name for each in site.diseases if works_against(product, each)}
    # Against bacteria there is seldom another group to turn to.
    takes_turns = not (targets and all(each.is_bacterial for each in site.diseases if each.name in targets))
    for group in limited_groups(product):
        uses, others, running = 0, False, 0
        for tank in passes:
            if of_group := [each for each in tank if group in each.product.groups]:
                uses, running = uses + 1, running + 1
                others |= not any(_is_same(each.product, product) for each in of_group)
            elif any(targets.intersection(each.diseases) for each in tank):
                running = 0
        if takes_turns and running >= (1 if group in _NEVER_RUNNING else MOST_RUNNING):
            yield Reason("limit-group-running", group=group, running=running + 1)
        most = product.max_uses or MOST_OF_A_GROUP
        if uses >= most and (others or not product.max_uses):
            yield Reason("limit-group-uses", group=group, use=uses + 1, most=most)


def _passes(sprays: Sequence[Spray]) -> list[list[Spray]]:
    passes: list[list[Spray]] = []
    for spray in sprays:
        if not passes or spray.time - passes[-1][0].time > SAME_PASS:
            passes.append([])
        passes[-1].append(spray)
    return passes


def _season_start(site: Site, diary: Diary, crop: str, at: datetime) -> datetime:
    """An annual crop's season begins when it is planted, and any other at midwinter."""
    plantings = [
        _midnight(site, each.time.astimezone(site.zone).date())
        for each in diary.stages
        if each.stage == "planted" and _is_on(each.crop, crop) and known_crops()[crop].habit == "annual"
    ]
    return max((each for each in plantings if at - _YEAR < each <= at), default=_midwinter(site, at))


def _harvest(site: Site, diary: Diary, crop: str, at: datetime) -> date | None:
    """The first day of picking that a spray at `at` could reach, as entered or as expected."""
    today, since = at.astimezone(site.zone).date(), _season_start(site, diary, crop, at)
    entered = (each.time for each in diary.stages if each.stage == "harvest" and _is_on(each.crop, crop))
    if last_harvest := next((each for each in entered if each >= since), None):
        return last_harvest.astimezone(site.zone).date() if last_harvest >= at else None
    traits = diary.traits_at(at).get(crop)
    if not (traits and traits.expected_harvest):
        return None
    month, day = map(int, traits.expected_harvest.split("-"))
    # Counted from the first of the month, so that 29 February exists in every year.
    yearly = (date(today.year + years, month, 1) + timedelta(days=day - 1) for years in (-1, 0, 1))
    began = since.astimezone(site.zone).date()
    earliest = began if known_crops()[crop].habit == "annual" else min(began, today - _PICKING_LASTS)
    return next(each for each in yearly if each >= earliest)


def _is_same(one: Product, other: Product) -> bool:
    return one.id == other.id or bool(one.authorisation and one.authorisation == other.authorisation)


def _is_on(entry_crop: str | None, crop: str | None) -> bool:
    return None in (entry_crop, crop) or entry_crop == crop


def _midwinter(site: Site, at: datetime) -> datetime:
    return _midnight(site, last_midwinter(site, at.astimezone(site.zone).date()))


def _midnight(site: Site, day: date) -> datetime:
    return datetime.combine(day, time(), site.zone)
