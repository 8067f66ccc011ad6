"""Which blocks and products in the settings go on from earlier ones, under a new name.

A name that stays is the same block or product. When one name leaves and another arrives, that may be a new
name or new ground, so the node keeps them apart until the grower has said which. Records are filed under
the name of their day, and those from a time without blocks under "".
"""

import sqlite3
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Literal, NamedTuple, get_args

from pydantic import TypeAdapter

from leafwatch.base.errors import InputError, LeafwatchError, suggest
from leafwatch.base.state import StateKey
from leafwatch.store.store import Store

Named = Literal["block", "product"]
_OF_A_BLOCK = "kind IN ('hour', 'imported', 'spray', 'old-spray', 'stage', 'count', 'scouting', 'sighting')"
_USED = {
    "block": f"SELECT DISTINCT coalesce(block, '') FROM records WHERE {_OF_A_BLOCK} AND id != 'lost'",
    "sprayed block": "SELECT DISTINCT coalesce(block, '') FROM records WHERE kind = 'spray'",
    "product": "SELECT DISTINCT json_extract(payload, '$.product.id') FROM records WHERE kind = 'spray'",
}


class Question(NamedTuple):
    """Is `name` new, or one of those that `left` the settings as it arrived?"""

    what: Named
    name: str
    left: tuple[str, ...]


@dataclass
class _Identities:
    """`names` has, for each that was ever in the settings, all the names that its records are under."""

    names: dict[str, list[str]] = field(default_factory=dict)
    present: list[str] = field(default_factory=list)
    questions: dict[str, list[str]] = field(default_factory=dict)

    def find(self, name: str) -> str | None:
        return next((each for each in self.names if each.casefold() == name.casefold()), None)


_IDENTITIES = StateKey("identities/{}", TypeAdapter(_Identities), _Identities)


def names_of(store: Store, block: str | None) -> list[str]:
    """The block's own name, and those that its records had before."""
    return store.get(_IDENTITIES.of("block")).names.get(block or "", [block or ""])


def renamed_products(store: Store) -> dict[str, str]:
    """The id that a product has in today's settings, by each that its sprays had before."""
    known = store.get(_IDENTITIES.of("product"))
    return {old: name for name in known.present for old in known.names[name] if old not in known.present}


def blocks_with_records(
    store: Store, blocks: Sequence[str | None], only_sprays: bool = False
) -> list[str | None]:
    """These, and those that have left the settings without an heir. Sprays alone are quick to search."""
    used = _used(store, "sprayed block" if only_sprays else "block")
    left = used.difference(*(names_of(store, block) for block in blocks))
    known = store.get(_IDENTITIES.of("block")).names
    latest = {old: name for name in sorted(known, key=lambda name: len(known[name])) for old in known[name]}
    return [*blocks, *(name or None for name in sorted({latest.get(each, each) for each in left}))]


def open_questions(store: Store) -> list[Question]:
    return [
        Question(what, name, tuple(left))
        for what in get_args(Named)
        for name, left in store.get(_IDENTITIES.of(what)).questions.items()
    ]


def follow_settings(store: Store, what: Named, names: Sequence[str]) -> None:
    """Takes up the names that the settings now have, and notes what must be asked about them."""
    known = store.get(_IDENTITIES.of(what))
    if known.names and known.present == list(names):
        return
    used = _used(store, what)
    # In a new file, an old one or a salvaged one, only the records tell which blocks there were.
    is_unknown = what == "block" and not known.names
    if is_unknown:
        known = _Identities({name: [name] for name in used}, sorted(used))
    staying = {name.casefold() for name in names}
    gone = [name for name in known.present if name.casefold() not in staying]
    gone += [each for name in gone for each in known.questions.get(name, ())]
    with_records = [each for each in dict.fromkeys(gone) if not used.isdisjoint(known.names.get(each, ()))]
    questions = {}
    for name in names:
        if what == "block" and name not in known.present:
            _free_name(store, known, name, used)
        same = known.find(name)
        left = with_records if same is None or is_unknown else known.questions.get(same, [])
        questions[name] = [each for each in left if each not in names]
        earlier = [] if same is None else known.names.pop(same)
        # A salvage marks lost hours under "", which is every block's unless it has records of its own.
        known.names[name] = list(dict.fromkeys([name, *earlier, *[""] * (is_unknown and "" not in used)]))
    known.present, known.questions = list(names), {name: left for name, left in questions.items() if left}
    store.put(_IDENTITIES.of(what), known)


def answer(store: Store, what: Named, name: str, was: str | None, shown: Callable[[str], str] = str) -> None:
    """Says that `name` goes on from the one that `was` in the settings, or with None that it is new."""
    known = store.get(_IDENTITIES.of(what))
    left = {each.casefold(): each for each in known.names if each not in known.present}
    if was is not None and was.casefold() not in left:
        cure = suggest(was, map(shown, left.values())) if left else "none has"
        raise InputError(f'no {what} called "{shown(was)}" has left the settings; {cure}')
    own = [each for each in known.names[name] if each.casefold() == name.casefold()]
    known.names[name] = own if was is None else [*own, *known.names[left[was.casefold()]]]
    known.questions.pop(name, None)
    store.put(_IDENTITIES.of(what), known)
    if not store.commit():
        raise LeafwatchError(store.write_error)


def _free_name(store: Store, known: _Identities, name: str, used: set[str]) -> None:
    """Files the records of a block that once had this name under another, so that no two share it."""
    others = [names for own, names in known.names.items() if own.casefold() != name.casefold()]
    if not any(name in names for names in others):
        return
    taken: Collection[str] = {each for names in known.names.values() for each in names}
    freed = next(each for number in count(1) if (each := f"{name} ({number})".strip()) not in taken)
    move = (
        "UPDATE records SET block = ?2, subject = iif(kind IN ('hour', 'imported'), ?2, subject) "
        f"WHERE coalesce(block, '') = ?1 AND ({_OF_A_BLOCK} OR kind IN ('traits', 'taken-back'))"
    )
    try:
        with store.lock:
            if store.file.role != "reader":
                store.file.write([(move, [(name, freed)])])
    except sqlite3.Error as error:
        raise InputError(f'the name "{name}" was another block\'s, and cannot be freed: {error}') from None
    used |= {freed} if name in used else set()
    known.names.pop(name, None)
    for names in others:
        names[:] = [freed if each == name else each for each in names]


def _used(store: Store, what: str) -> set[str]:
    with store.lock:
        return {name for (name,) in store.file.read(_USED[what])}
