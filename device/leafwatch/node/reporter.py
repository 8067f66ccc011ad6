"""The workers' one way to the store and the broker: store, then send."""

import logging
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime, timedelta

from pydantic import BaseModel

from leafwatch.base.clock import Clock
from leafwatch.base.errors import InputError
from leafwatch.config.root import Config
from leafwatch.mqtt.topics import node_topic
from leafwatch.node.faults import Fault, Faults
from leafwatch.node.timeline import Timeline
from leafwatch.records.alert import Alert, Risk
from leafwatch.records.messages import RecentAlerts, Stamped, Summary
from leafwatch.sinks.mqtt.publisher import Publisher
from leafwatch.store.photos import PhotoArchive
from leafwatch.store.store import Record, Store

RECENT_ALERTS = 20

log = logging.getLogger(__name__)


class Reporter:
    """Safe to share between threads. `readings`, `risks` and `summary` hold what was last published."""

    def __init__(self, config: Config, store: Store, clock: Clock) -> None:
        self.config = config
        self.store = store
        self.photos = PhotoArchive(config.node.data_dir, config.node.photo_quota_mb)
        self.publisher = Publisher(config.node.id, config.mqtt, store) if config.mqtt else None
        last_stamp = store.state("last_stamp")
        self.timeline = Timeline(clock, last_stamp and datetime.fromisoformat(last_stamp))
        self.faults = Faults(config.node.id, self._faults_of_present_parts())
        self.is_stopping = False
        self.readings: dict[str, Stamped] = {}
        self.risks: dict[str, Risk] = {}
        self.summary = Summary(
            time=self.now(), time_trusted=False, wet=None, wetness_source="unknown", verdicts={}, faults={}
        )
        self._summarise_faults()

    def now(self) -> datetime:
        return self.timeline.now().replace(microsecond=0)

    def save(
        self, records: Iterable[Record] = (), alerts: Iterable[Alert] = (), state: Mapping[str, object] = {}
    ) -> None:
        """All in one transaction. Records and alerts whose id is known are dropped."""
        with self.store.lock:
            records = [*records, *map(self._as_record, alerts)]
            new = self.store.add(records, {**state, "last_stamp": self.now().isoformat()})
            # Photos are what fills a card, and the first thing to give up.
            if not self.store.commit():
                self.photos.make_room()
                self.store.commit()
        if self.publisher and new:
            self.publisher.wake()
        for record in new:
            if record.kind == "alert":
                log.warning("Alert: %s", record.fields["message"])
        if any(record.kind == "alert" for record in new):
            self.publish_recent_alerts()

    def publish_recent_alerts(self) -> None:
        with self.store.lock, suppress(InputError):
            records = self.store.records("alert", last=RECENT_ALERTS)
            alerts = [Alert.model_validate({**record.fields, "evidence": {}}) for record in records]
            self._retain("recent", RecentAlerts(alerts=alerts))

    def publish_reading(self, sensor: str, message: Stamped) -> None:
        self.readings[sensor] = message
        if self.publisher:
            topic = node_topic(self.config.node.id, f"sensor/{sensor}")
            self.publisher.send_live(topic, message.model_dump_json(exclude_none=True))

    def publish_risks(self, risks: Mapping[str, Risk]) -> None:
        self.risks = {**self.risks, **risks}
        for name, risk in risks.items():
            self._retain(f"risk/{name}", risk)

    def summarise(self, **changes: object) -> None:
        with self.store.lock:
            stamp = {"time": self.now(), "time_trusted": self.timeline.is_trusted}
            self.summary = self.summary.model_copy(update={**changes, **stamp})
            self._retain("summary", self.summary)

    def failed(self, part: str, message: str, patience: timedelta = timedelta()) -> None:
        """Raises a fault alert once `part` has done nothing but fail for `patience`."""
        if self.is_stopping:
            return  # cut short by the stop, which is no fault
        with self.store.lock:
            is_new = part not in self.faults.open
            alert = self.faults.failed(part, self.now(), message, patience)
            if is_new and not alert:
                log.warning("%s", message)
            self._keep_faults(alert)

    def worked(self, part: str) -> None:
        with self.store.lock:
            if part in self.faults.open:
                self._keep_faults(self.faults.worked(part, self.now()))

    def report(self, part: str, problem: str | None, patience: timedelta = timedelta()) -> None:
        if problem:
            self.failed(part, problem, patience)
        else:
            self.worked(part)

    def _keep_faults(self, alert: Alert | None) -> None:
        faults = {part: fault.model_dump(mode="json") for part, fault in self.faults.open.items()}
        self.store.add(state={"faults": faults})
        if alert:
            self.save(alerts=[alert])
            self._summarise_faults()

    def _summarise_faults(self) -> None:
        self.summarise(faults={part: each.message for part, each in self.faults.open.items() if each.alerted})

    def _faults_of_present_parts(self) -> dict[str, Fault]:
        """The fault of a part that has left the configuration would otherwise never end."""
        config = self.config
        names = {
            "sensor": [sensor.name for sensor in config.sensors],
            "camera": [camera.name for camera in config.cameras],
            "risk": config.risk_names,
        }
        faults = {}
        for part, fault in self.store.state("faults", {}).items():
            kind, _, rest = part.partition("/")
            if kind not in names or rest.partition("/")[0] in names[kind]:
                faults[part] = Fault.model_validate(fault)
        return faults

    def _as_record(self, alert: Alert) -> Record:
        marked = alert.model_copy(update={"time_trusted": self.timeline.is_trusted})
        return Record(alert.id, "alert", alert.subject, "alert", marked.model_dump_json())

    def _retain(self, subtopic: str, message: BaseModel) -> None:
        if self.publisher:
            self.publisher.retain({node_topic(self.config.node.id, subtopic): message.model_dump_json()})
