"""Which stored records belong to a block, though the configuration's blocks have changed since.

When one block leaves and others arrive, it was renamed or split, and they go on from its records. Records
from a time without blocks are under the name "".
"""

from collections.abc import Sequence

from pydantic import TypeAdapter

from leafwatch.base.state import StateKey
from leafwatch.base.times import parse_time
from leafwatch.records.hour import unrecorded_hour_json
from leafwatch.records.record import Record
from leafwatch.store.store import Store

_NAMES = StateKey[dict[str, list[str]]]("block-names", TypeAdapter(dict[str, list[str]]), dict)


def names_of(store: Store, block: str | None) -> list[str]:
    """Its own name, and those that its records had before."""
    name, known = block or "", store.get(_NAMES)
    return known.get(name) or list(dict.fromkeys([name] if known else [name, ""]))


def follow_configuration(store: Store, blocks: Sequence[str | None]) -> None:
    old, names = store.get(_NAMES) or {"": [""]}, [block or "" for block in blocks]
    by_letters = {name.casefold(): earlier for name, earlier in old.items()}
    gone = [by_letters[name] for name in by_letters.keys() - map(str.casefold, names)]
    new = {}
    for name in names:
        earlier = by_letters.get(name.casefold(), gone[0] if len(gone) == 1 else [])
        new[name] = list(dict.fromkeys([name, *earlier]))
        if gone and not earlier:
            _begin_with_gap(store, name)
    store.put(_NAMES, new)


def blocks_with_hours(store: Store, blocks: Sequence[str | None]) -> list[str | None]:
    """These, and those that have left without an heir."""
    with store.lock:
        stored = {
            name for (name,) in store.file.read("SELECT DISTINCT subject FROM records WHERE kind = 'hour'")
        }
    left = stored.difference(*(names_of(store, block) for block in blocks))
    return [*blocks, *(name or None for name in sorted(left))]


def _begin_with_gap(store: Store, name: str) -> None:
    """Its season began under some other name, and must not pass for one that starts today."""
    if first := next(store.oldest_first("hour"), None):
        unrecorded = unrecorded_hour_json(parse_time(first.fields["time"]))
        store.add([Record(f"lost/{name}", "hour", name, unrecorded, name or None)])
