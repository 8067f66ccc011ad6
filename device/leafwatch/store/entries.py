"""The entries of every block's diary.

An entry's id is KIND/OCCASION/NUMBER, and those that were logged together share their occasion. One that is
taken back stays in the database under another kind, so that it can be put back.
"""

import json
import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Generic
from uuid import uuid4

from pydantic import TypeAdapter

from leafwatch.agronomy.prediction_settings import Scouting
from leafwatch.agronomy.site import Site
from leafwatch.agronomy.sprays import settled_stages
from leafwatch.base.errors import InputError, LeafwatchError
from leafwatch.base.reason import Reason
from leafwatch.records.diary import Count, Diary, Entry, EntryT, Product, Sighting, Spray, StageEntry, Traits
from leafwatch.records.record import Record, RecordKind
from leafwatch.store.blocks import names_of, renamed_products
from leafwatch.store.store import Store

KINDS: dict[type[Entry], RecordKind] = {
    Spray: "spray",
    StageEntry: "stage",
    Count: "count",
    Scouting: "scouting",
    Sighting: "sighting",
    Traits: "traits",
}
_LABEL_FACTS = ("groups", "max_uses", "harvest_interval_days", "reentry_hours", "authorisation", "dose")
_CLASSES: dict[str, type[Entry]] = {kind: of_class for of_class, kind in KINDS.items()}


@dataclass(frozen=True)
class Filed(Generic[EntryT]):
    """An entry, and the name that its block had when it was logged."""

    block: str | None
    entry: EntryT

    def __iter__(self) -> Iterator[Any]:
        return iter((self.block, self.entry))


def read_diary(store: Store, site: Site) -> Diary:
    """What the settings did not yet say on the day of a spray is filled in, if no cover rests on it."""
    renamed, listed = renamed_products(store), {each.product.id: each.product for each in site.products}

    def as_of_today(spray: Spray) -> Spray:
        product = replace(spray.product, id=renamed.get(spray.product.id, spray.product.id))
        blanks = (name for name in _LABEL_FACTS if getattr(product, name) in (None, ()))
        today = listed.get(product.id, product)
        product = replace(product, **{name: getattr(today, name) for name in blanks})
        time = spray.time if site.date_known else spray.time_by_node or spray.time
        return replace(spray, product=product, time=time)

    sprays = map(as_of_today, block_entries(store, Spray, site.block))
    stages = settled_stages(block_entries(store, StageEntry, site.block), site)
    others = (each for kind in (Count, Sighting, Traits) for each in block_entries(store, kind, site.block))
    return Diary.of([*sprays, *stages, *others])


def block_entries(store: Store, kind: type[EntryT], block: str | None) -> list[EntryT]:
    """In the order in which they were logged, under any name that the block has had."""
    names = names_of(store, block)
    return [_entry(each) for each in store.records(KINDS[kind]) if (each.block or "") in names]


def logged_entries(store: Store, kinds: Sequence[RecordKind]) -> list[Filed[Any]]:
    """Those of every block, in the order in which they were logged."""
    query = "SELECT id, seq FROM records WHERE kind IN (SELECT value FROM json_each(?))"
    with store.lock:
        places = dict(store.file.read(query, json.dumps(kinds)))
        records = [each for kind in kinds for each in store.records(kind)]
    records.sort(key=lambda each: places.get(each.id, math.inf))
    return [Filed(each.block, _entry(each)) for each in records]


def last_occasion(store: Store, kinds: Sequence[RecordKind]) -> list[Filed[Any]]:
    every = logged_entries(store, kinds)
    return every and _logged_with(every[-1].entry.id, every)


def taken_back(store: Store, entry_id: str) -> list[Filed[Any]]:
    """That entry and those that were logged with it, if they have been taken back."""
    return _logged_with(entry_id, logged_entries(store, ["taken-back"]))


def _logged_with(entry_id: str, entries: Iterable[Filed[Any]]) -> list[Filed[Any]]:
    return [each for each in entries if occasion_of(each.entry.id) == occasion_of(entry_id)]


def occasion_of(entry_id: str) -> str:
    return "/".join(entry_id.split("/")[:2])


def add_entry(store: Store, block: str | None, entry: Entry) -> str:
    """Returns its id, which may be that of an entry to replace. On a full disk, it waits in memory."""
    record = as_record(Filed(block, entry), entry.id or f"{KINDS[type(entry)]}/{_new_occasion()}/0")
    with store.lock:
        if store.has(record.id):
            store.remove(record.id)
        store.add([record])
        store.commit()
    return record.id


def log_entries(
    store: Store, entries: Sequence[Filed[EntryT]], replaced: Iterable[str] = ()
) -> list[Filed[EntryT]]:
    """Stores all of them as one occasion, or raises. An entry that is said again replaces its twin."""
    kind, occasion = KINDS[type(entries[0].entry)], _new_occasion()
    records = [as_record(each, f"{kind}/{occasion}/{number}") for number, each in enumerate(entries)]
    with store.lock:
        said = {(each.block, each.payload) for each in records}
        twins = [each.id for each in store.records(kind) if (each.block, each.payload) in said]
        store.add(records)
        # On a full disk the node keeps them waiting, and they count already. A command cannot.
        if not store.commit() and store.file.role != "node":
            store.remove(*(each.id for each in records))
            raise LeafwatchError(Reason("not-logged", cause=store.write_error))
        with suppress(InputError):  # a twin that cannot be removed does less harm than a lost entry
            store.remove(*{*twins, *replaced})
    return [Filed(each.block, _entry(each)) for each in records]


def take_back(store: Store, entry_id: str) -> None:
    """The entry, and all that were logged with it."""
    _refile(store, entry_id, "taken-back")


def put_back(store: Store, entry_id: str) -> None:
    if taken_back(store, entry_id):
        _refile(store, entry_id, entry_id.partition("/")[0])


def remembered_products(store: Store) -> dict[str, Product]:
    """By id, each unlisted product of which the grower has said what it works against."""
    products = (_entry(each).product for each in store.records("spray"))
    return {each.id: each for each in products if each.is_answered}


def as_record(filed: Filed[Any], entry_id: str) -> Record:
    kind = type(filed.entry)
    payload = _adapter(KINDS[kind]).dump_json(filed.entry, exclude={"id"}).decode()
    return Record(entry_id, KINDS[kind], "", payload, filed.block)


def _entry(record: Record) -> Any:
    return replace(_adapter(record.id.partition("/")[0]).validate_json(record.payload), id=record.id)


def _refile(store: Store, entry_id: str, kind: str) -> None:
    kinds = json.dumps([*_CLASSES, "taken-back"])
    change = (
        "UPDATE records SET kind = ?1 WHERE (id = ?2 OR id > ?2 || '/' AND id < ?2 || '0') "
        "AND kind IN (SELECT value FROM json_each(?3))"
    )
    with store.lock:
        try:
            if not store.commit():
                raise LeafwatchError(store.write_error)
            store.file.write([(change, [(kind, occasion_of(entry_id), kinds)])])
        except sqlite3.Error as error:
            raise LeafwatchError(store.file.why_unwritten(error)) from None


def _new_occasion() -> str:
    return uuid4().hex[:16]


@cache
def _adapter(kind: str) -> TypeAdapter[Any]:
    return TypeAdapter(_CLASSES[kind])
