"""Puts the needs of a block's diseases into one pass, and fills its tank from the grower's products."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from leafwatch.agronomy.needs import JOINS_WITHIN, Case, is_due
from leafwatch.agronomy.product_book import limited_groups
from leafwatch.base.reason import Reason
from leafwatch.records.diary import Diary, Product
from leafwatch.records.plan import Application, Need, SprayPass


def plan_passes(
    cases: Mapping[str, Case], needs: Sequence[Need], diary: Diary, now: datetime, enter_from: datetime | None
) -> list[SprayPass]:
    """The most pressing first. A need that no listed product meets must not hurry those that one does."""
    groups = ([need for need in needs if bool(cases[need.disease].listed) == kind] for kind in (True, False))
    passes = filter(None, (_next_pass(cases, group, diary, now, enter_from) for group in groups))
    return sorted(passes, key=lambda each: each.deadline or now)


def _next_pass(
    cases: Mapping[str, Case], needs: Sequence[Need], diary: Diary, now: datetime, enter_from: datetime | None
) -> SprayPass | None:
    def latest(need: Need) -> datetime:
        return need.deadline or now

    due = [each for each in needs if is_due(each, now)]
    if not due:
        return None
    first = min(due, key=latest)
    joining = [
        each.model_copy(update={"joins": True})
        for each in needs
        if each not in due and (each.joins or latest(each) - latest(first) <= JOINS_WITHIN)
    ]
    in_pass = sorted(due, key=latest) + joining
    windows = [(each.window_start, each.window_end) for each in due if each.window_start and each.window_end]
    start, end = min(windows, default=(None, None))
    if start and end:
        start, end = max(start, enter_from or start), min(end, first.deadline or end)
        start, end = (start, end) if start < end else (None, None)
    tank = _fill_tank(cases, in_pass, diary)
    reasons = [*(_application_reason(each, cases) for each in tank), *_groups_twice(tank, cases)]
    # Or a grower logs the copper that is at hand, and cannot tell why the order stands.
    unlisted = [cases[name].disease.title for each in tank if not each.product for name in each.diseases]
    if unlisted and cases[first.disease].has_products:
        reasons.append(Reason("none-listed-against", diseases=unlisted))
    if joined := [each.title for each in joining if each.disease not in {need.disease for need in due}]:
        reasons.append(Reason("joins-the-pass", diseases=joined))
    if start and end:
        reasons.append(Reason("dry-until" if start <= now else "dry-between", start=start, end=end))
    elif cases[first.disease].has_forecast:
        reasons.append(Reason("no-dry-spell"))
    if enter_from:
        reasons.append(Reason("wait-to-enter", until=enter_from))
    return SprayPass(
        action="cure" if any(each.action == "cure" for each in due) else "protect",
        deadline=first.deadline,
        window_start=start,
        window_end=end,
        needs=in_pass,
        tank=tank,
        summary=Reason("spray-before", deadline=first.deadline) if first.deadline else Reason("spray-now"),
        reasons=reasons,
    )


def _fill_tank(cases: Mapping[str, Case], needs: Sequence[Need], diary: Diary) -> list[Application]:
    """As few products as will do. Curatives are saved for curing, and the others take turns."""
    last_use = {spray.product.id: spray.time.timestamp() for spray in diary.sprays}
    cures = [each for each in needs if each.action == "cure"]
    # A curative goes out with a protectant, against resistance and for the days that follow.
    protections = [
        *(each for each in needs if each.action == "protect"),
        *(each.model_copy(update={"action": "protect"}) for each in cures),
    ]
    tank: dict[Product | None, list[str]] = {}
    curatives: set[Product | None] = set()
    choices = [
        {each.disease: cases[each.disease].usable(each) for each in group} for group in (cures, protections)
    ]
    for usable, is_cure in zip(choices, (True, False), strict=True):
        while unmet := [name for name, products in usable.items() if products]:
            best = max(
                (product for name in unmet for product in usable[name]),
                key=lambda product: (
                    not _doubles_a_group(product, tank),
                    -sum(_leaves_only_its_group(product, left) for each in choices for left in each.values()),
                    not product.curative_hours,
                    sum(product in usable[name] for name in unmet),
                    product in tank,
                    product.protects_days,
                    -last_use.get(product.id, 0),
                ),
            )
            met = [name for name in unmet if best in usable[name]]
            tank.setdefault(best, []).extend(met)
            curatives |= {best} if is_cure else set()
            for name in met:
                del usable[name]
        if unlisted := [name for name in usable if not cases[name].listed]:
            tank.setdefault(None, []).extend(unlisted)
            curatives |= {None} if is_cure else set()
    return [
        Application(
            product=each.name if each else None, diseases=[*dict.fromkeys(names)], cures=each in curatives
        )
        for each, names in tank.items()
    ]


def _doubles_a_group(product: Product, tank: Iterable[Product | None]) -> bool:
    return any(each and each != product and set(each.groups) & set(product.groups) for each in tank)


def _leaves_only_its_group(product: Product, choices: Sequence[Product]) -> bool:
    """Whether any of these choices would then be a second product of one single-site group."""
    groups = set(limited_groups(product))
    return bool(choices) and all(each != product and groups.intersection(each.groups) for each in choices)


def _groups_twice(tank: Sequence[Application], cases: Mapping[str, Case]) -> list[Reason]:
    """Where nothing else is listed, the mix stands: a pass of its own would be one more use of the group."""
    listed = {each.name: each for case in cases.values() for each in case.listed}
    names: dict[str, list[str]] = {}
    for name in filter(None, (each.product for each in tank)):
        for group in limited_groups(listed[name]):
            names.setdefault(group, []).append(name)
    return [Reason("group-twice", products=each, group=group) for group, each in names.items() if each[1:]]


def _application_reason(application: Application, cases: Mapping[str, Case]) -> Reason:
    titles = [cases[name].disease.title for name in application.diseases]
    if application.product is None:
        return Reason("use-any-curative" if application.cures else "use-any-protectant", diseases=titles)
    return Reason(
        "use-to-cure" if application.cures else "use-to-protect", product=application.product, diseases=titles
    )
