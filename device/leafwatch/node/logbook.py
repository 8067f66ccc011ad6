"""Checks and stores what a grower tells the node, from the command line or the page."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, timezone
from difflib import get_close_matches

from leafwatch.agronomy.crops import find_crop, find_stage, plain_spelling
from leafwatch.agronomy.prediction_settings import Scouting, SeveritySettings
from leafwatch.agronomy.products import LONGEST_PROTECTION_DAYS, product_named, works_against
from leafwatch.agronomy.sprays import make_spray, make_traits
from leafwatch.base.errors import InputError, ModelError, suggest
from leafwatch.base.reason import Reason
from leafwatch.config.blocks import BlockConfig
from leafwatch.config.root import Config
from leafwatch.records.diary import Count, Product, Spray, StageEntry, Traits
from leafwatch.store.blocks import Question, answer, follow_settings, open_questions
from leafwatch.store.entries import (
    Filed,
    add_entry,
    block_entries,
    log_entries,
    remembered_products,
)
from leafwatch.store.old_sprays import convert_old_sprays
from leafwatch.store.store import Store

EVERY = "all"  # for a block, a crop, or the fungal diseases
NO_DISEASE = "none"
# One diseased leaf in so many is the 0.5 % at which sprays go on, so fewer cannot show that a field is clean.
LEAVES_THAT_SHOW_A_CLEAN_FIELD = 200
_LONGEST_TEXT = 100


@dataclass(frozen=True)
class Pass:
    """One round with the sprayer, as the grower tells it. Its `products` were in one tank.

    `against` has diseases, EVERY or NO_DISEASE. It is for the only product, or for the one that is new.
    """

    time: datetime
    products: Sequence[str] = ()
    against: Sequence[str] = ()
    blocks: Sequence[str] = ()
    crop: str | None = None
    protects_days: float | None = None
    dose: str | None = None
    bbch: int | None = None
    time_by_node: datetime | None = None


def take_up_settings(config: Config, store: Store) -> None:
    """Brings the stored names and old sprays in line with the settings. Call it before any other use."""
    follow_settings(store, "block", [block.name or "" for block in config.all_blocks])
    convert_old_sprays(store, config.sites)
    follow_settings(store, "product", [each.product.id for each in config.products])


def log_traits(config: Config, store: Store, now: datetime) -> None:
    """Enters what the settings say about each crop, if that has changed."""
    for site in config.sites:
        stored = block_entries(store, Traits, site.block)
        for traits in make_traits(site, now):
            last = next((each for each in reversed(stored) if each.crop == traits.crop), None)
            if last and last.time > now:  # a wrong clock dated it
                add_entry(store, site.block, replace(traits, id=last.id))
            elif last is None or replace(last, time=now, id="") != traits:
                add_entry(store, site.block, traits)


def questions(config: Config, store: Store) -> dict[Question, Reason]:
    """A node without blocks goes by its id."""

    def as_reason(question: Question) -> Reason:
        name, *left = (each or config.node.id for each in (question.name, *question.left))
        if question.what == "block":
            return Reason("is-block-renamed", name=name, left=left)
        return Reason("is-product-renamed", name=name, left=left)

    return {each: as_reason(each) for each in open_questions(store)}


def log_answer(config: Config, store: Store, typed: str, was: str | None, is_product: bool = False) -> None:
    """Says that the block or product `typed` had the name `was`, or with None that it is new."""
    blocks = {(each.name or config.node.id).casefold(): each.name or "" for each in config.all_blocks}
    products = [each.product.id for each in config.products]
    if typed.casefold() in blocks and not is_product:
        was = "" if was == config.node.id else was
        answer(store, "block", blocks[typed.casefold()], was, lambda name: name or config.node.id)
    elif plain_spelling(typed) in products:
        answer(store, "product", plain_spelling(typed), was and plain_spelling(was))
    else:
        raise InputError(f'no block or product is called "{typed}"; {suggest(typed, [*blocks, *products])}')


def entry_time(config: Config, now: datetime | None, typed: date | None) -> datetime:
    """`typed` is in the node's zone. A bare date is noon, or a spray would cover the night before it.

    `now` is None when the clock is known to be wrong.
    """
    if typed is None:
        if now is None:
            raise InputError("the node's clock is wrong, so give the date and time")
        return now
    if not isinstance(typed, datetime):
        typed = datetime.combine(typed, time(12))
        if now and typed.date() == (local_now := now.astimezone(config.zone)).date() and local_now.hour < 12:
            return now
    local = typed.replace(tzinfo=config.zone)
    if not 2000 <= local.year < 2100 or (now and local > now + timedelta(minutes=5)):
        raise InputError(Reason("not-recent", time=f"{typed:%Y-%m-%d %H:%M}"))
    return local.astimezone(timezone.utc)


def known_products(config: Config, store: Store) -> dict[str, Product]:
    """By id: the listed ones, and those of which the grower has said what they work against."""
    listed = {each.product.id: each.product for each in config.products}
    return listed | {
        key: Product(key, each.name, diseases=each.diseases, is_answered=True)
        for key, each in remembered_products(store).items()
        if key not in listed
    }


def new_products(config: Config, store: Store, names: Sequence[str]) -> list[str]:
    known = known_products(config, store)
    return [name for name in names if plain_spelling(name) not in known]


def near_name(config: Config, store: Store, typed: str) -> str | None:
    """The known product for whose name a new one may be a slip of the keys."""
    known = known_products(config, store)
    near = get_close_matches(plain_spelling(typed), known, n=1, cutoff=0.75)
    return known[near[0]].name if near else None


def with_near_name(config: Config, store: Store, typed: str) -> str:
    near = near_name(config, store, typed)
    return f'"{typed}" (did you mean {near}?)' if near else f'"{typed}"'


def log_spray(config: Config, store: Store, told: Pass) -> list[Filed[Spray]]:
    """Stores a spray of each product in each block, or none at all."""
    _check_numbers_and_texts(config, told)
    tank = _tank(config, store, told)
    blocks = _blocks_named(config, told.blocks)
    crop = _crop_named(blocks, told.crop)

    def sprays_in(block: BlockConfig) -> list[Spray]:
        return [_spray(block, told, product, against, crop) for product, against in tank]

    sprayed = [block for block in blocks if crop is None or crop in _crops([block])]
    if EVERY not in map(str.lower, told.blocks):
        if told.blocks and (without := [str(each.name) for each in blocks if each not in sprayed]):
            raise InputError(Reason("not-watched-in", name=crop, blocks=", ".join(without)))
        # A spray that is taken for more ground than it covered would hide an infection.
        if not (told.blocks or told.crop):
            is_named = any(against for _, against in tank)
            covered = [block for block in sprayed if any(each.diseases for each in sprays_in(block))]
            sprayed = covered if is_named and covered else sprayed
            _require_one("block", [block.name for block in sprayed])
            _require_one("crop", [] if is_named else _crops(blocks))
    entries, replaced = [], []
    for block in sprayed:
        stored = block_entries(store, Spray, block.name)
        for spray in sprays_in(block):
            twins = [each for each in stored if _without_targets(each) == _without_targets(spray)]
            diseases = dict.fromkeys(name for each in (*twins, spray) for name in each.diseases)
            entries.append(Filed(block.name, replace(spray, diseases=tuple(diseases))))
            replaced += [each.id for each in twins]
    return log_entries(store, entries, replaced)


def _check_numbers_and_texts(config: Config, told: Pass) -> None:
    if not 0 <= (told.protects_days or 0) <= LONGEST_PROTECTION_DAYS:
        raise InputError(Reason("protection-out-of-range", most=LONGEST_PROTECTION_DAYS))
    if not 0 <= (told.bbch or 0) <= 99:
        raise InputError("a BBCH stage is a number from 0 to 99")
    if len(told.products) > 1 and (told.dose or told.protects_days is not None):
        raise InputError("a dose or days are for one product; log that one by itself, with the same time")
    for text in (*told.products, told.dose or ""):
        if len(text) > _LONGEST_TEXT:
            raise InputError(f"a product's name or dose has at most {_LONGEST_TEXT} characters")
        if text.encode(errors="replace").decode() != text:
            raise InputError("the product's name or dose is not UTF-8 text; set the terminal to UTF-8")
    words = [name.lower() for name in told.against]
    if NO_DISEASE in words and len(words) > 1:
        raise InputError("a product works against some diseases or against none, but not both")
    for name in (name for name in told.against if name.lower() not in (EVERY, NO_DISEASE)):
        if not any(each.is_named(name) for each in config.watched):
            raise InputError(_not_watched(name, [each.name for each in config.watched]))


def _tank(config: Config, store: Store, told: Pass) -> list[tuple[Product, list[str]]]:
    """Each product, with the diseases that it was said to be against."""
    known, words = known_products(config, store), [name.lower() for name in told.against]
    typed = {plain_spelling(name): name for name in told.products}
    products = [known.get(key) or product_named(name, ()) for key, name in typed.items()] or [Product()]
    named = [name for name in told.against if name.lower() not in (EVERY, NO_DISEASE)]
    meant = products if len(products) == 1 else [each for each in products if each.id not in known]
    if words and len(meant) > 1:
        raise InputError("several of these products are new here; log each by itself, with the same time")
    if words and not meant:
        raise InputError("each product of a tank mix covers its own diseases, so name none with it")

    def as_told(product: Product) -> tuple[Product, list[str]]:
        if not (words and product in meant):
            return product, []
        if NO_DISEASE in words:
            return replace(product, diseases=(), is_answered=bool(product.id) and not product.is_listed), []
        whole = product if product.is_listed else Product()
        against = named + [
            each.name for each in config.watched if EVERY in words and works_against(whole, each)
        ]
        if product.id and not product.is_listed:
            product = replace(product, diseases=tuple(against) if named else None, is_answered=True)
        return product, against if named else []

    return [as_told(product) for product in products]


def _spray(block: BlockConfig, told: Pass, product: Product, against: list[str], crop: str | None) -> Spray:
    product = replace(product, dose=told.dose or product.dose)
    spray = make_spray(product, block.site, told.time, against, crop, told.protects_days)
    # For the record, it is on the block's only crop, or on the one whose diseases alone were named.
    hosts = {host for each in block.site.diseases if each.name in spray.diseases for host in each.crops}
    crops = hosts if against and hosts and not told.crop else set(_crops([block]))
    only = crop or (crops.pop() if len(crops) == 1 else None)
    return replace(spray, crop=only, bbch=told.bbch, time_by_node=told.time_by_node)


def _without_targets(spray: Spray) -> Spray:
    """The same product at the same time is one spray, though it is logged again with another disease."""
    product = replace(spray.product, diseases=None, is_answered=False)
    return replace(spray, id="", diseases=(), product=product, time_by_node=None)


def log_stage(
    config: Config,
    store: Store,
    now: datetime | None,
    began: date | None,
    typed: str,
    crop: str | None,
    block: str | None,
) -> StageEntry:
    """`typed` is the stage in any of its names."""
    when = entry_time(config, now, began)
    blocks = _blocks_named(config, [block] if block else [])
    if not _crops(blocks):
        raise InputError("no crop is watched there; add [[crops]] to the configuration")
    if not crop:
        _require_one("crop", _crops(blocks))
    crop = _crop_named(blocks, crop or _crops(blocks)[0])
    blocks = [each for each in blocks if crop is None or crop in _crops([each])]
    if not block:
        _require_one("block", [each.name for each in blocks])
    entry = StageEntry(when, find_stage(typed, crop), crop, began is None)
    log_entries(store, [Filed(each.name, entry) for each in blocks])
    return entry


def share_of_leaves(found: float, seen: float) -> float:
    if not (found % 1 == seen % 1 == 0 and 0 <= found <= seen and seen):
        raise InputError("give the diseased leaves and then all that you looked at, as whole numbers")
    return round(100 * found / seen, 3)


def log_count(
    config: Config, store: Store, count: Count, typed_blocks: Sequence[str], leaves_seen: float | None = None
) -> list[Filed[Count]]:
    """The count's disease may be typed in any of its names."""
    if not 0 <= (count.leaves_pct or 0) <= 100:
        raise InputError("a share of leaves is a number from 0 to 100 %")
    blocks = _blocks_named(config, typed_blocks)
    found = [(b, each) for b in blocks for each in b.site.diseases if each.is_named(count.disease)]
    known = next((each for each in config.watched if each.is_named(count.disease)), None)
    if known is None:
        names = [name for block in blocks for name in block.risk_names]
        raise InputError(_not_watched(count.disease, list(dict.fromkeys(names))))
    if not typed_blocks:
        _require_one("block", [block.name for block, _ in found])
    without = [str(each.name) for each in blocks if all(each is not block for block, _ in found)]
    if without and typed_blocks and EVERY not in map(str.lower, typed_blocks):
        raise InputError(Reason("not-watched-in", name=known.title, blocks=", ".join(without)))
    is_in_field = any(block.site.setting == "field" for block, _ in found)
    if is_in_field and count.leaves_pct == 0 and (leaves_seen or math.inf) < LEAVES_THAT_SHOW_A_CLEAN_FIELD:
        raise InputError(Reason("too-few-leaves", seen=leaves_seen, least=LEAVES_THAT_SHOW_A_CLEAN_FIELD))
    return log_entries(store, [Filed(block.name, replace(count, disease=each.name)) for block, each in found])


def log_scouting(
    config: Config,
    store: Store,
    scouting: Scouting,
    typed_blocks: Sequence[str],
    check_severity: Callable[[str, float], None],
) -> None:
    """`check_severity` raises InputError for a number that is not on a model's scale."""
    blocks = _blocks_named(config, typed_blocks)
    models = [(b, each) for b in blocks for each in b.predicted if isinstance(each, SeveritySettings)]
    named = [(block, each) for block, each in models if each.name.casefold() == scouting.name.casefold()]
    if not any(
        each.name.casefold() == scouting.name.casefold()
        for each in config.predicted
        if isinstance(each, SeveritySettings)
    ):
        raise InputError(_not_watched(scouting.name, [each.name for _, each in models]))
    if not typed_blocks:
        _require_one("block", [block.name for block, _ in named])
    elif EVERY not in map(str.lower, typed_blocks) and len(named) < len(blocks):
        without = [str(each.name) for each in blocks if all(each is not block for block, _ in named)]
        raise InputError(Reason("not-watched-in", name=scouting.name, blocks=", ".join(without)))
    if not 0 <= scouting.severity < math.inf:
        raise InputError("a severity is a number from 0 up, on the scale that the model was trained on")
    settings = named[0][1]
    with suppress(ModelError):  # what was seen is worth keeping until the model is mended
        check_severity(config.model_in_service(settings.model), scouting.severity)
    log_entries(store, [Filed(block.name, replace(scouting, name=settings.name)) for block, _ in named])


def chosen_blocks(config: Config, typed: str | None) -> Sequence[BlockConfig]:
    if not typed:
        _require_one("block", [block.name for block in config.blocks])
    return _blocks_named(config, [typed] if typed else [])


def _blocks_named(config: Config, typed: Sequence[str]) -> Sequence[BlockConfig]:
    """With no name, or EVERY, all of them."""
    by_name = {(block.name or "").casefold(): block for block in config.all_blocks}
    for name in (name for name in typed if name.casefold() not in (*by_name, EVERY)):
        names = [block.name for block in config.blocks]
        raise InputError(
            f'no block is called "{name}"; {suggest(name, names) if names else "this node has none"}'
        )
    wanted = {name.casefold() for name in typed}
    return [by_name[name] for name in by_name if name in wanted or not wanted <= by_name.keys() or not wanted]


def _crops(blocks: Sequence[BlockConfig]) -> list[str]:
    return list(
        dict.fromkeys(crop for block in blocks for each in block.site.diseases for crop in each.crops)
    )


def _crop_named(blocks: Sequence[BlockConfig], typed: str | None) -> str | None:
    if not typed or typed.lower() == EVERY:
        return None
    if (crop := find_crop(typed)) not in _crops(blocks):
        raise InputError(
            Reason("crop-not-there", crop=crop, crops=_crops(blocks))
            if _crops(blocks)
            else "no crop is watched there; add [[crops]] to the configuration"
        )
    return crop


def _require_one(what: str, names: Sequence[str | None]) -> None:
    if len(choices := list(dict.fromkeys(filter(None, names)))) > 1:
        raise InputError(f'name the {what} (--{what}): {", ".join(choices)}, or "{EVERY}"')


def _not_watched(name: str, known: list[str]) -> str:
    cure = suggest(name, known) if known else "add it to the configuration"
    return f'this node has no model of "{name}"; {cure}'
