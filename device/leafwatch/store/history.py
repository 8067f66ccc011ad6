"""Stored alerts, verdicts and samples as values."""

import json
from datetime import datetime
from itertools import islice

from leafwatch.records.alert import Alert
from leafwatch.records.hour import Sample
from leafwatch.store.blocks import names_of
from leafwatch.store.store import Store


def stored_alerts(store: Store, last: int | None = None) -> list[Alert]:
    return [Alert.model_validate_json(record.payload) for record in store.records("alert", last)]


def last_alerts(store: Store, subject: str, block: str | None, count: int) -> list[Alert]:
    """Newest first."""
    names = names_of(store, block)
    records = (
        each for each in store.newest_first("alert", subjects=[subject]) if (each.block or "") in names
    )
    return [Alert.model_validate_json(record.payload) for record in islice(records, count)]


def recent_statuses(store: Store, camera: str, count: int) -> list[str]:
    return [record.fields["status"] for record in store.records("photo", count, camera)]


def pack_sample(sample: Sample) -> str:
    return json.dumps([sample.time.isoformat(), sample.sensor, sample.values], separators=(",", ":"))


def stored_samples(store: Store) -> list[Sample]:
    rows = map(json.loads, store.samples())
    return [Sample(datetime.fromisoformat(time), sensor, values) for time, sensor, values in rows]
