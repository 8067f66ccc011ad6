"""What a grower has logged: sprays, growth stages and scouting."""

from dataclasses import replace
from hashlib import sha256
from typing import Any, TypeVar

from pydantic import TypeAdapter

from leafwatch.agronomy.prediction_settings import Scouting
from leafwatch.agronomy.products import product_named
from leafwatch.agronomy.site import Site
from leafwatch.agronomy.sprays import make_spray, make_traits
from leafwatch.base.errors import LeafwatchError
from leafwatch.base.times import EPOCH
from leafwatch.records import diary
from leafwatch.records.record import Record, RecordKind
from leafwatch.records.spray import Spray
from leafwatch.records.stage import StageEntry
from leafwatch.store.blocks import names_of
from leafwatch.store.store import Store

Entry = Spray | StageEntry | Scouting
EntryT = TypeVar("EntryT", Spray, StageEntry, Scouting)

KINDS: dict[type, RecordKind] = {Spray: "spray", StageEntry: "stage", Scouting: "scouting"}
_ADAPTERS = {kind: TypeAdapter[Any](kind) for kind in KINDS}


def log_entry(store: Store, entry: Entry) -> None:
    """The same entry twice is stored once."""
    kind, payload = KINDS[type(entry)], _ADAPTERS[type(entry)].dump_json(entry)
    store.add([Record(f"{kind}/{sha256(payload).hexdigest()[:16]}", kind, "", payload.decode(), entry.block)])
    if not store.commit():
        raise LeafwatchError(store.write_error)


def entries_by_id(store: Store, kind: type[EntryT]) -> dict[str, EntryT]:
    """In order of their time."""
    entries = {each.id: _ADAPTERS[kind].validate_json(each.payload) for each in store.records(KINDS[kind])}
    return dict(sorted(entries.items(), key=lambda item: item[1].time))


def stored_entries(store: Store, kind: type[EntryT]) -> list[EntryT]:
    return list(entries_by_id(store, kind).values())


def block_entries(store: Store, kind: type[EntryT], block: str | None) -> list[EntryT]:
    """An entry stays with the ground that it was logged for, whatever blocks have come or gone since."""
    names = names_of(store, block)
    records = (each for each in store.records(KINDS[kind]) if (each.block or "") in names)
    entries = (replace(_ADAPTERS[kind].validate_json(each.payload), block=block) for each in records)
    return sorted(entries, key=lambda entry: entry.time)


def read_diary(store: Store, site: Site) -> diary.Diary:
    sprays = (resolved(each, site) for each in block_entries(store, Spray, site.block))
    stages = (
        diary.StageEntry(each.time, each.stage, each.crop, each.may_be_older)
        for each in block_entries(store, StageEntry, site.block)
    )
    return diary.Diary.of([*sprays, *stages, *make_traits(site, EPOCH)])


def resolved(spray: Spray, site: Site) -> diary.Spray:
    product = product_named(spray.product, site.products)
    product = product if product.is_listed else replace(product, diseases=None)
    against = [spray.disease] if spray.disease else []
    return make_spray(product, site, spray.time, against, spray.crop, spray.protects_days)
