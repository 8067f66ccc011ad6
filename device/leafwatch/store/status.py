"""The node's last status, for the commands that run beside it or after it."""

from dataclasses import replace

from pydantic import TypeAdapter

from leafwatch.base.state import StateKey
from leafwatch.records.status import Status
from leafwatch.store.store import Store

_STATUS = StateKey[Status | None]("status", TypeAdapter(Status | None), lambda: None)


def store_status(store: Store, status: Status) -> None:
    store.put(_STATUS, replace(status, thumbnails={}, forecasts=None, recent_alerts=()))


def stored_status(store: Store) -> Status | None:
    """Up to ten minutes old while the node runs, and without thumbnails, forecasts or recent alerts."""
    return store.get(_STATUS)
