"""Checks and stores what a grower tells the node, from the command line or the page."""

import math
from dataclasses import replace
from datetime import datetime, timedelta, timezone

from leafwatch.agronomy.prediction_settings import Scouting
from leafwatch.agronomy.sprays import Spray, is_against
from leafwatch.base.errors import InputError, suggest
from leafwatch.config.root import Config
from leafwatch.store.history import log_entry
from leafwatch.store.store import Store

LONGEST_PROTECTION_DAYS = 90


def entry_time(config: Config, now: datetime, typed: datetime | None) -> datetime:
    """`typed` is in the node's zone."""
    if typed is None:
        return now
    local = typed.replace(tzinfo=config.zone)
    if not 2000 <= local.year <= now.year + 1 or local > now + timedelta(minutes=5):
        raise InputError(f"{typed:%Y-%m-%d %H:%M} is not in the recent past; log only what has been done")
    return local.astimezone(timezone.utc)


def log_spray(config: Config, store: Store, spray: Spray) -> list[str]:
    """Returns the watched diseases that it counts against."""
    if not 0 <= (spray.protects_days or 0) <= LONGEST_PROTECTION_DAYS:
        raise InputError(f"a spray protects for 0 to {LONGEST_PROTECTION_DAYS} days")
    if len(spray.product or "") > 100:
        raise InputError("a product's name has at most 100 characters")
    try:
        (spray.product or "").encode()
    except UnicodeEncodeError:
        raise InputError("the product's name is not UTF-8 text; set the terminal to UTF-8") from None
    against = [disease.name for disease in config.watched if is_against(spray, disease)]
    if spray.disease and not against:
        raise InputError(_not_watched(spray.disease, [disease.name for disease in config.watched]))
    log_entry(store, spray)
    return against


def log_scouting(config: Config, store: Store, scouting: Scouting) -> None:
    names = [forecast.name for forecast in config.forecasts]
    name = next((each for each in names if each.casefold() == scouting.name.casefold()), None)
    if name is None:
        raise InputError(_not_watched(scouting.name, names))
    if not 0 <= scouting.severity < math.inf:
        raise InputError("a severity is a number from 0 up, on the scale that the model was trained on")
    log_entry(store, replace(scouting, name=name))


def _not_watched(name: str, known: list[str]) -> str:
    cure = suggest(name, known) if known else "add it to the configuration"
    return f'this node has no model of "{name}"; {cure}'
