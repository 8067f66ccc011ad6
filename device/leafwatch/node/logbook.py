"""Checks and stores what a grower tells the node, from the command line or the page."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time, timedelta, timezone

from leafwatch.agronomy.crops import find_crop, find_stage
from leafwatch.agronomy.prediction_settings import ForecastSettings, Scouting
from leafwatch.agronomy.products import LONGEST_PROTECTION_DAYS, names_disease
from leafwatch.agronomy.sprays import make_spray
from leafwatch.base.errors import InputError, ModelError, suggest
from leafwatch.config.blocks import BlockConfig
from leafwatch.config.root import Config
from leafwatch.records.diary import Product
from leafwatch.records.spray import Spray
from leafwatch.records.stage import StageEntry
from leafwatch.store.entries import log_entry, resolved
from leafwatch.store.store import Store

EVERY = "all"  # for a block or a crop


def entry_time(config: Config, now: datetime, typed: date | None) -> datetime:
    """`typed` is in the node's zone. A bare date is noon, or a spray would cover the night before it."""
    if typed is None:
        return now
    if not isinstance(typed, datetime):
        local_now, typed = now.astimezone(config.zone), datetime.combine(typed, time(12))
        if typed.date() == local_now.date() and local_now.hour < 12:
            return now
    local = typed.replace(tzinfo=config.zone)
    if not 2000 <= local.year <= now.year + 1 or local > now + timedelta(minutes=5):
        raise InputError(f"{typed:%Y-%m-%d %H:%M} is not in the recent past; log only what has been done")
    return local.astimezone(timezone.utc)


def log_spray(config: Config, store: Store, *sprays: Spray) -> list[str]:
    """Stores all of them or none, and returns the watched diseases that they count against."""
    checked = [_checked(config, spray) for spray in sprays]
    for spray, blocks in checked:
        for block in blocks:
            log_entry(store, replace(spray, block=block.name))
    return list(
        dict.fromkeys(
            name
            for spray, blocks in checked
            for block in blocks
            for name in resolved(spray, block.site).diseases
        )
    )


def _checked(config: Config, spray: Spray) -> tuple[Spray, Sequence[BlockConfig]]:
    """A spray taken for more ground than it covered would hide an infection, so its place is asked for."""
    if not 0 <= (spray.protects_days or 0) <= LONGEST_PROTECTION_DAYS:
        raise InputError(f"a spray protects for 0 to {LONGEST_PROTECTION_DAYS} days")
    if len(spray.product or "") > 100:
        raise InputError("a product's name has at most 100 characters")
    try:
        (spray.product or "").encode()
    except UnicodeEncodeError:
        raise InputError("the product's name is not UTF-8 text; set the terminal to UTF-8") from None
    is_placed = bool(spray.block or spray.crop)
    blocks = _blocks_named(config, spray.block)
    spray = replace(spray, block=None, crop=_crop_named(blocks, spray.crop))
    names = [spray.disease] if spray.disease else [each.name for each in config.watched]
    covered = [
        each for each in blocks if make_spray(Product(), each.site, spray.time, names, spray.crop).diseases
    ]
    watched = [each for block in blocks for each in block.site.diseases]
    if spray.disease and not any(names_disease(spray.disease, each) for each in watched):
        raise InputError(_not_watched(spray.disease, [each.name for each in watched]))
    if spray.crop and not covered:
        raise InputError(
            f"{spray.crop} has no such disease to itself here, so a spray on it alone cannot count; "
            f'log it for the crop "{EVERY}" once all are sprayed, or give each crop a block'
        )
    if not is_placed:
        _require_one("block", [block.name for block in covered])
        _require_one("crop", [] if spray.disease else _crops(blocks))
    return spray, covered or blocks


def log_stage(
    config: Config,
    store: Store,
    now: datetime,
    began: date | None,
    typed: str,
    crop: str | None,
    block: str | None,
) -> StageEntry:
    """`typed` is the stage in any of its names."""
    when = entry_time(config, now, began)
    blocks = _blocks_named(config, block)
    if not _crops(blocks):
        raise InputError("no crop is watched there; add [[crops]] to the configuration")
    if not crop:
        _require_one("crop", _crops(blocks))
    crop = _crop_named(blocks, crop or _crops(blocks)[0])
    names = [each.name for each in blocks if crop is None or crop in _crops([each])]
    if not block:
        _require_one("block", names)
    entries = [StageEntry(when, find_stage(typed, crop), crop, name, began is None) for name in names]
    for entry in entries:
        log_entry(store, entry)
    return entries[0]


def log_scouting(
    config: Config, store: Store, scouting: Scouting, check_severity: Callable[[str, float], None]
) -> None:
    """`check_severity` raises InputError for a number that is not on a model's scale."""
    blocks = _blocks_named(config, scouting.block)
    forecasts = [(b, each) for b in blocks for each in b.predicted if isinstance(each, ForecastSettings)]
    named = [(block, each) for block, each in forecasts if each.name.casefold() == scouting.name.casefold()]
    if not named:
        raise InputError(_not_watched(scouting.name, [each.name for _, each in forecasts]))
    if not scouting.block:
        _require_one("block", [block.name for block, _ in named])
    if not 0 <= scouting.severity < math.inf:
        raise InputError("a severity is a number from 0 up, on the scale that the model was trained on")
    forecast = named[0][1]
    with suppress(ModelError):  # what was seen is worth keeping until the model is mended
        check_severity(config.model_in_service(forecast.model), scouting.severity)
    for block, _ in named:
        log_entry(store, replace(scouting, name=forecast.name, block=block.name))


def chosen_blocks(config: Config, typed: str | None) -> Sequence[BlockConfig]:
    if not typed:
        _require_one("block", [block.name for block in config.blocks])
    return _blocks_named(config, typed)


def _blocks_named(config: Config, typed: str | None) -> Sequence[BlockConfig]:
    named = [
        block for block in config.all_blocks if typed and (block.name or "").casefold() == typed.casefold()
    ]
    if typed and not named and typed.lower() != EVERY:
        names = [block.name for block in config.blocks]
        raise InputError(
            f'no block is called "{typed}"; {suggest(typed, names) if names else "this node has none"}'
        )
    return named or config.all_blocks


def _crops(blocks: Sequence[BlockConfig]) -> list[str]:
    return list(
        dict.fromkeys(crop for block in blocks for each in block.site.diseases for crop in each.crops)
    )


def _crop_named(blocks: Sequence[BlockConfig], typed: str | None) -> str | None:
    if not typed or typed.lower() == EVERY:
        return None
    if (crop := find_crop(typed)) not in _crops(blocks):
        raise InputError(f"{crop} is not watched there; choose from {', '.join(_crops(blocks)) or 'no crop'}")
    return crop


def _require_one(what: str, names: Sequence[str | None]) -> None:
    if len(choices := list(dict.fromkeys(filter(None, names)))) > 1:
        raise InputError(f'name the {what} (--{what}): {", ".join(choices)}, or "{EVERY}"')


def _not_watched(name: str, known: list[str]) -> str:
    cure = suggest(name, known) if known else "add it to the configuration"
    return f'this node has no model of "{name}"; {cure}'
