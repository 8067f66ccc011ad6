"""Stored records as the values that the models compute on."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import datetime, timezone
from hashlib import sha256
from itertools import islice
from typing import TypeVar

from pydantic import TypeAdapter

from leafwatch.agronomy.prediction_settings import Scouting
from leafwatch.agronomy.settings import DiseaseSettings
from leafwatch.agronomy.sprays import Spray
from leafwatch.agronomy.symptoms import Infection
from leafwatch.base.errors import LeafwatchError
from leafwatch.records.alert import Alert
from leafwatch.records.hour import HOUR, Hour, Sample
from leafwatch.store.store import Record, RecordKind, Store

Entry = TypeVar("Entry", Spray, Scouting)

_RECENT_ALERTS = 60  # of one disease: more than an incubation period brings


def stored_hours(
    store: Store, days: int = 0, before: datetime | None = None, follows: bool = False
) -> list[Hour]:
    """The hours of the last `days`, or all, in order, on the clock as it now stands.

    Records keep the time that they were stamped with. If the clock has been set since, the hours before the
    jump are moved along with it here, so that a wet period is neither split nor lengthened. `before` is the
    start of the open hour, and `follows` says that it began as the last stored one ended.
    """
    hours = []
    for record in islice(store.newest_first("hour"), days * 24 or None):
        fields = record.fields
        hour = Hour.from_json(fields)
        if before and hour.start != before - HOUR and (follows or hour.start > before - HOUR):
            hour = replace(hour, start=before - HOUR)
        hours.append(hour)
        before, follows = hour.start, fields["follows_previous"]
    return hours[::-1]


def stored_alerts(store: Store, last: int | None = None, subject: str | None = None) -> list[Alert]:
    return [Alert.model_validate_json(record.payload) for record in store.records("alert", last, subject)]


def recent_infections(store: Store, diseases: Sequence[DiseaseSettings]) -> list[Infection]:
    return [
        Infection(alert, disease.symptom_labels, disease.incubation_days)
        for disease in diseases
        for alert in stored_alerts(store, _RECENT_ALERTS, disease.name)
        if alert.kind == "infection" and alert.level == "high"
    ]


def recent_statuses(store: Store, camera: str, count: int) -> list[str]:
    return [record.fields["status"] for record in store.records("photo", count, camera)]


def stored_sprays(store: Store) -> list[Spray]:
    return _entries(store, "spray", TypeAdapter(list[Spray]))


def stored_scoutings(store: Store) -> list[Scouting]:
    return _entries(store, "scouting", TypeAdapter(list[Scouting]))


def _entries(store: Store, kind: RecordKind, reader: TypeAdapter[list[Entry]]) -> list[Entry]:
    payloads = ",".join(record.payload for record in store.records(kind))
    return sorted(reader.validate_json(f"[{payloads}]"), key=lambda entry: entry.time)


def log_entry(store: Store, entry: Spray | Scouting) -> None:
    """Stores what a grower did or saw. The same entry twice is stored once."""
    store.add([entry_record(entry)])
    if not store.commit():
        raise LeafwatchError(store.write_error)


def entry_record(entry: Spray | Scouting) -> Record:
    kind: RecordKind = "spray" if isinstance(entry, Spray) else "scouting"
    fields = {
        name: float(value) if isinstance(value, int) else value for name, value in asdict(entry).items()
    }
    payload = json.dumps({**fields, "time": entry.time.astimezone(timezone.utc).isoformat()})
    return Record(f"{kind}/{sha256(payload.encode()).hexdigest()[:16]}", kind, "", None, payload)


def pack_sample(sample: Sample) -> str:
    return json.dumps([sample.time.isoformat(), sample.sensor, sample.values], separators=(",", ":"))


def stored_samples(store: Store) -> list[Sample]:
    rows = map(json.loads, store.samples())
    return [Sample(datetime.fromisoformat(time), sensor, values) for time, sensor, values in rows]
