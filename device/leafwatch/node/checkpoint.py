"""Spares a restart, a new spray and a week's chart the replay of a whole season.

A checkpoint is a block as it stood some days ago. It is only a short cut: after any change to what it was
worked out from, it is passed over, and the block is recomputed from its stored hours.
"""

import zlib
from collections.abc import Iterator
from datetime import datetime, timedelta
from hashlib import sha256
from pickle import UnpicklingError

from pydantic import BaseModel, ConfigDict, TypeAdapter

from leafwatch.agronomy.block import MEMORY, Block, Site
from leafwatch.agronomy.snapshot import CODE_DIGEST, read_snapshot, take_snapshot
from leafwatch.agronomy.wetness import Estimator
from leafwatch.base.state import StateKey
from leafwatch.records.alert import Alert
from leafwatch.records.hour import Hour
from leafwatch.store.blocks import names_of
from leafwatch.store.entries import read_diary
from leafwatch.store.hours import dated_hours, hours_after
from leafwatch.store.schema import CHECKPOINTS
from leafwatch.store.store import Store

# Longer than an alert stays valid, a week's chart reaches back, and most sprays wait to be logged.
AGE = timedelta(days=8)
RENEWED_EVERY_H = 24
_ENTRIES_AHEAD = timedelta(days=2)  # a growth stage counts from the start of its day


class _Checkpoint(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    last: Hour
    snapshot: bytes
    digest: str


_CHECKPOINT = StateKey[_Checkpoint | None](CHECKPOINTS + "{}", TypeAdapter(_Checkpoint | None), lambda: None)


class Replay:
    """A `block`, and the stored `hours` that it has yet to be stepped through.

    `before` and `follows` are as for `stored_hours`. The hours reach back at least to `since`.
    """

    def __init__(
        self,
        store: Store,
        site: Site,
        estimator: Estimator,
        before: datetime,
        follows: bool = False,
        since: datetime | None = None,
    ) -> None:
        self._store, self._site, self._estimator = store, site, estimator
        self._before, self._follows = before, follows
        self._key = _CHECKPOINT.of(site.block or "")
        self.diary = read_diary(store, site)
        # Read before the hours, so that an import meanwhile outdates the next checkpoint.
        self._imported = store.records("imported", last=1)
        self._may_renew = True
        self.block, self.hours = self._from_checkpoint(since or before) or self._from_start()

    def alerts(self) -> Iterator[Alert]:
        """Steps the block through the hours, and renews the checkpoint on the way if that is due."""
        old_enough = sum(hour.start < self._before - AGE for hour in self.hours[:-1])
        for number, hour in enumerate(self.hours, 1):
            yield from self.block.restore(hour).alerts
            if number == old_enough >= RENEWED_EVERY_H and self._may_renew:
                snapshot = zlib.compress(take_snapshot(self.block, self._estimator), 1)
                checkpoint = _Checkpoint(last=hour, snapshot=snapshot, digest=self._digest(hour, snapshot))
                self._store.put(self._key, checkpoint)

    def _from_start(self) -> tuple[Block, list[Hour]]:
        dated = dated_hours(self._store, self._site.block, MEMORY.days, self._before, self._follows)
        # Hours that a wrong clock has moved may move again with the next boot.
        self._may_renew = not any(each.is_moved for each in dated)
        return Block(self._site, self._estimator, self.diary), [each.hour for each in dated]

    def _from_checkpoint(self, since: datetime) -> tuple[Block, list[Hour]] | None:
        saved = self._store.get(self._key)
        if not saved or saved.last.start >= since or saved.digest != self._digest(saved.last, saved.snapshot):
            return None
        try:
            block = read_snapshot(zlib.decompress(saved.snapshot), self._site, self._estimator)
        except UnpicklingError:
            return None
        hours = hours_after(self._store, self._site.block, saved.last, self._before, self._follows)
        if block.site != self._site or not hours:
            return None
        block.enter(self.diary)
        return block, hours

    def _digest(self, last: Hour, snapshot: bytes) -> str:
        """Of the snapshot, and of what it rests on besides the site and the node's own hours."""
        taken_up = self.diary.until(last.start + _ENTRIES_AHEAD)
        basis = str(self._site.zone), names_of(self._store, self._site.block), self._imported, taken_up
        return sha256(CODE_DIGEST + snapshot + repr(basis).encode()).hexdigest()
