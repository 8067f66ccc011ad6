"""Writes what waits, and reports a disk that is full or a database that was damaged."""

from contextlib import suppress
from datetime import datetime

from leafwatch.base.errors import InputError
from leafwatch.base.job import Job
from leafwatch.base.reason import Reason
from leafwatch.base.times import EPOCH, parse_time
from leafwatch.node.services import Services
from leafwatch.store.salvage import Salvage

# A power cut loses at most this much of the open hour's samples. Every commit wears the card.
COMMIT_EVERY_S = 600


class StorageJob(Job):
    name = "storage"
    faults = ("storage", "database")

    def __init__(self, node: Services) -> None:
        self._node = node
        self._repairs_told = 0

    def step(self) -> float:
        node, store = self._node, self._node.store
        with store.lock:
            node.status.update()
            node.journal.save()
        problem = store.write_error
        node.faults.report("storage", problem, since=self._last_stored() if problem else None)
        if any(key.endswith("/software") for key in node.status.current.faults):
            store.check()  # a garbled record shows as an exception in whoever reads it
        untold = store.file.set_aside[self._repairs_told :]
        self._repairs_told += len(untold)
        node.faults.report("database", _describe(untold[-1]) if untold else None)
        return COMMIT_EVERY_S

    def _last_stored(self) -> datetime | None:
        """A read-only disk forgets the fault, but after a restart this gives its alert the same id."""
        query = "SELECT json_extract(payload, '$.time') FROM records ORDER BY seq DESC LIMIT 1"
        with self._node.store.lock, suppress(InputError):
            rows = self._node.store.file.read(query)
            return min(parse_time(rows[0][0]), self._node.timeline.now()) if rows else EPOCH
        return None


def _describe(salvage: Salvage) -> Reason:
    return Reason(
        "database-salvaged" if salvage.had_room else "database-not-salvaged", kept_as=salvage.kept_as.name
    )
